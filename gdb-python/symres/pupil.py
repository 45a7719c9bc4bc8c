"""What one inferior has been given of the engine's lessons: files, breakpoints and settings."""

import os
import re
from typing import Callable, Dict, List, NamedTuple, Optional, Set, Tuple

import gdb

from .channel import Message
from .questions import output_of


class File(NamedTuple):
    path: str
    slide: int
    probe: int


class Lesson:
    """The twin of cli/teaching/lesson.hpp."""

    def __init__(self, fields: Message) -> None:
        self._items = [list(map(os.fsdecode, fields[at:at + 4])) for at in range(0, len(fields), 4)]
        self.is_starting = bool(self._all("starting"))
        self.has_both_widths = bool(self._all("both-widths"))
        self.files = [File(path, int(slide), int(probe)) for path, slide, probe in self._all("file")]
        self.watches = {int(address) for address, _, _ in self._all("watch")}
        self.assisted = [(int(begin), int(end)) for begin, end, _ in self._all("assist")]
        self.stack_switch = next((int(address) for address, _, _ in self._all("stack-switch")), None)
        self.source_paths = [(source, local) for source, local, _ in self._all("source")]
        self.passed_signals = {name for name, _, _ in self._all("pass")}
        self.exception = next(((text, int(pc)) for text, pc, _ in self._all("exception")), None)

    def _all(self, kind: str) -> List[List[str]]:
        return [item[1:] for item in self._items if item[0] == kind]


def quoted(path: str) -> str:
    """As one word of a command. Nothing can quote a line end."""
    if re.search(r"[\x00-\x1f\x7f]", path):
        raise gdb.error(f"GDB cannot be told of a path with control characters: {path!a}")
    return '"' + re.sub(r'([\\"])', r"\\\1", path) + '"'


def warn(text: str) -> None:
    gdb.write(f"symres: warning: {text}\n", gdb.STDERR)


class _WatchPoint(gdb.Breakpoint):
    def __init__(self, address: int, on_hit: Callable[[], bool]) -> None:
        self._on_hit = on_hit
        try:
            super().__init__(f"*{address:#x}", internal=True)
        except gdb.error:
            # During an exec, GDB also tries to insert the user's breakpoints where the old program was.
            if not self.is_valid():
                raise
        self.silent = True

    def stop(self) -> bool:
        return self._on_hit()


# These belong to GDB rather than to an inferior.
_source_paths: Set[Tuple[str, str]] = set()
_passed_signals: Dict[str, str] = {}  # With the actions that bring back how each was handled


class Pupil:
    def __init__(self, on_watch: Callable[[], bool]) -> None:
        self.lesson = Lesson([])
        self._on_watch = on_watch
        self._files: Dict[File, bool] = {}  # Whether GDB took it
        self._probes: Set[int] = set()
        self._watch_points: Dict[int, _WatchPoint] = {}
        self._held: List[gdb.Breakpoint] = []
        self._steps_in_place = False

    def has_file_at(self, address: int) -> bool:
        return address in self._probes

    def learn(self, lesson: Lesson, may_delete: bool) -> None:
        """GDB may not delete a breakpoint while it asks one whether to stop."""
        self.lesson = lesson
        if lesson.is_starting:
            self._hold_main()
        self._set_watch_points(lesson.watches, may_delete)
        pass_signals(lesson.passed_signals)
        self._step_in_place(lesson.has_both_widths)
        # A rule for a folder inside another has to come first.
        for rule in sorted(set(lesson.source_paths) - _source_paths, reverse=True):
            _source_paths.add(rule)
            output_of(f"set substitute-path {quoted(rule[0])} {quoted(rule[1])}")
        wanted = set(lesson.files)
        self._probes = {file.probe for file in wanted}
        for file in [file for file in self._files if file not in wanted]:
            if self._files.pop(file):
                _attempt(lambda: f"remove-symbol-file {self._name_for_removal(file)}", None)
        for file in lesson.files:
            if file not in self._files:
                self._files[file] = _attempt(lambda: f"add-symbol-file {quoted(file.path)} -o {file.slide:#x}", file)
        if not lesson.is_starting:
            self._release_main()

    def _step_in_place(self, wanted: bool) -> None:
        """To pass a breakpoint, GDB would run a copy of the instruction where 32-bit code cannot reach."""
        if wanted != self._steps_in_place and (not wanted or gdb.parameter("displaced-stepping") is None):
            output_of(f"set displaced-stepping {'off' if wanted else 'auto'}")
            self._steps_in_place = wanted

    def _hold_main(self) -> None:
        for point in gdb.breakpoints():
            if point.enabled and re.fullmatch(r"(-\w+ )*main", point.location or ""):
                point.enabled = False
                self._held.append(point)

    def _release_main(self) -> None:
        while self._held:
            point = self._held.pop()
            if point.is_valid():
                point.enabled = True

    def _name_for_removal(self, file: File) -> str:
        """By address, GDB 13 finds a library's separate debug file instead, and crashes. A companion has none."""
        if any(other.path == file.path for other in self._files):
            is_split = any(known.owner and known.owner.filename == file.path for known in gdb.objfiles())
            if not is_split:
                return f"-a {file.probe:#x}"
        return quoted(os.path.realpath(file.path))

    def remove_watch_points(self) -> None:
        self._set_watch_points(set(), may_delete=True)
        self._release_main()

    def _set_watch_points(self, addresses: Set[int], may_delete: bool) -> None:
        for address, point in list(self._watch_points.items()):
            if may_delete and address not in addresses:
                self._watch_points.pop(address).delete()
            elif point.enabled != (address in addresses):
                point.enabled = address in addresses
        for address in addresses - self._watch_points.keys():
            self._watch_points[address] = _WatchPoint(address, self._on_watch)


def pass_signals(names: Set[str]) -> None:
    for name in _passed_signals.keys() - names:
        output_of(f"handle {name} {_passed_signals.pop(name)}")
    for name in names - _passed_signals.keys():
        states = output_of(f"info signals {name}").splitlines()[1].split()[1:4]
        actions = zip(states, ("stop", "print", "pass"))
        _passed_signals[name] = " ".join(action if state == "Yes" else f"no{action}" for state, action in actions)
        output_of(f"handle {name} nostop noprint pass")


def _attempt(command: Callable[[], str], about: Optional[File]) -> bool:
    try:
        output_of(command())
    except (gdb.error, UnicodeError) as error:
        if about is not None:
            warn(f"GDB did not take the symbols of {os.path.basename(about.path)!a}: {error}")
        return False
    return True
