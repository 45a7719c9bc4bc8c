"""Keeps GDB's symbols in step with a Wine process. In any other process it does nothing."""

import os
import re
from typing import Dict, List, Optional

import gdb
import gdb.unwinder

from .channel import Message
from .engine import ENGINE, Writer
from .pupil import Lesson, Pupil, pass_signals, quoted, warn
from .questions import output_of
from .scripting import for_gdb
from .settings import LISTENERS, value_of
from .unwinder import WineUnwinder

_LOADER_NAME = re.compile(r"wine(64)?|wine.*-preloader.*")
_DEEPEST_FAULT = 200  # Frames between a watch point and the fault


def _is_loader(path: Optional[str]) -> bool:
    return bool(_LOADER_NAME.fullmatch(os.path.basename(path or "")))


def _has_wine_mapped(inferior: gdb.Inferior) -> bool:
    try:
        if inferior.connection is not None and inferior.connection.type == "native":
            with open(f"/proc/{inferior.pid}/maps", "rb") as maps:
                return b"/ntdll.so" in maps.read()
        return "/ntdll.so" in output_of("info proc mappings")
    except (OSError, gdb.error, UnicodeError):
        return False


class _Process:
    """One run of an inferior."""

    def __init__(self, inferior: gdb.Inferior, pupil: Pupil) -> None:
        self.pid = inferior.pid
        self.pupil = pupil
        self.is_wine = _has_wine_mapped(inferior)
        self.is_taught = False
        self.has_given_up = False
        self.has_ended = False
        self.has_loader_as_program = False


class Loader:
    def __init__(self) -> None:
        self._processes: Dict[int, _Process] = {}
        self._unwinder: Optional[WineUnwinder] = None
        self._working = False

    def connect(self) -> None:
        gdb.events.new_objfile.connect(self._on_new_file)
        gdb.events.stop.connect(self._on_stop)
        gdb.events.exited.connect(self._on_exit)
        # Opening a core announces nothing else.
        gdb.events.before_prompt.connect(lambda: self._sync_if_untaught())
        LISTENERS.append(self._on_setting)
        self._sync_if_untaught()

    def run(self, words: List[str], write: Writer, complain: Writer, terminal: bool) -> bool:
        """Runs any of the user's commands; `load` brings a lesson."""
        process = self._current() if words[0] == "load" else None
        if process is None:
            succeeded = ENGINE.run(words, write, complain, terminal)
            self._sync()  # It may have downloaded symbols.
            return succeeded
        process.is_wine, process.has_given_up = True, False
        return self._take_lesson(process, words, write, complain)

    def _current(self) -> Optional[_Process]:
        inferior = gdb.selected_inferior()
        known = self._processes.get(inferior.num)
        if known is not None and (known.has_ended or known.pid != inferior.pid):
            self._forget(inferior.num)
        if inferior.pid != 0 and inferior.num not in self._processes:
            self._processes[inferior.num] = _Process(inferior, Pupil(self._on_watch))
        return self._processes.get(inferior.num)

    def _current_lesson(self) -> Optional[Lesson]:
        process = self._processes.get(gdb.selected_inferior().num)
        return process.pupil.lesson if process and not process.has_ended else None

    def _take_lesson(self, process: _Process, words: List[str], write: Writer, complain: Writer) -> bool:
        lessons: List[Message] = []

        def has_modules_at(addresses: Message) -> Message:
            return [b"1" if _has_own_module(int(at), process.pupil) else b"0" for at in addresses]

        self._working = True
        # Unless it gets through, Ctrl-C or a failure stands until `symres load`.
        process.is_taught = process.has_given_up = True
        try:
            answers = {b"modules-at": has_modules_at}
            succeeded = ENGINE.run(words, write, complain, answers=answers, learn=lessons.append)
            if self._unwinder is None:
                self._unwinder = WineUnwinder(self._current_lesson)
                gdb.unwinder.register_unwinder(None, self._unwinder, replace=True)
            for fields in lessons:
                process.pupil.learn(Lesson(fields), may_delete=words[-1] != "at-watch-point")
            if process.pupil.lesson.watches:
                _prepare_next_run(process)
            process.has_given_up = not succeeded
            return succeeded
        finally:
            self._working = False

    def _sync(self, at_watch_point: bool = False) -> Optional[Lesson]:
        if self._working or ENGINE.is_busy() or value_of("auto-load") == "off":
            return None
        process = self._current()
        if process is None or process.has_given_up:
            return None
        process.is_wine = process.is_wine or _is_loader(gdb.selected_inferior().progspace.filename)
        if not process.is_wine:
            return None
        try:
            words = ["sync", "at-watch-point"] if at_watch_point else ["sync"]
            if self._take_lesson(process, words, lambda _: None, lambda text: gdb.write(for_gdb(text), gdb.STDERR)):
                return process.pupil.lesson
        except KeyboardInterrupt:
            pass
        warn("symbols are no longer loaded for this process; `symres load` resumes that")
        return None

    def _sync_if_untaught(self) -> None:
        process = self._current()
        if process is not None and not process.is_taught:
            self._sync()

    def _on_new_file(self, event: gdb.NewObjFileEvent) -> None:
        process = self._current()
        if process is not None and os.path.basename(event.new_objfile.filename or "") == "ntdll.so":
            process.is_wine = True
        self._sync()

    def _on_setting(self) -> None:
        process = self._current()
        if process is not None and value_of("auto-load") == "off":
            process.pupil.remove_watch_points()
            pass_signals(set())
        self._sync()

    def _on_watch(self) -> bool:
        lesson = self._sync(at_watch_point=True)
        return lesson is not None and lesson.exception is not None

    def _on_stop(self, _: gdb.StopEvent) -> None:
        lesson = self._current_lesson()
        exception = lesson.exception if lesson else None
        self._sync()
        if exception is not None:
            _show_fault(*exception)

    def _on_exit(self, event: gdb.ExitedEvent) -> None:
        """GDB crashes if its symbols change now, so they go at the next event."""
        process = self._processes.get(event.inferior.num)
        if process is not None:
            process.has_ended = True
            process.pupil.remove_watch_points()

    def _forget(self, number: int) -> None:
        process = self._processes.pop(number)
        working, self._working = self._working, True
        try:
            if process.is_taught:
                process.pupil.learn(Lesson([]), may_delete=True)
        finally:
            self._working = working


def _prepare_next_run(process: _Process) -> None:
    """After Wine's exec, `run` would start the preloader, which cannot do without the loader."""
    inferior = gdb.selected_inferior()
    folder, name = os.path.split(inferior.progspace.filename or "")
    loader = os.path.join(folder, name.partition("-preloader")[0])
    if "-preloader" in name and not process.pupil.lesson.is_starting and not process.has_loader_as_program:
        process.has_loader_as_program = True
        if not inferior.was_attached and os.path.isfile(loader) and loader.isprintable():
            output_of(f"exec-file {quoted(loader)}")


def _has_own_module(address: int, pupil: Pupil) -> bool:
    if gdb.solib_name(address) is not None:
        return True
    return not pupil.has_file_at(address) and " in section " in output_of(f"info symbol {address:#x}")


def _show_fault(description: str, pc: int) -> None:
    gdb.write(f"\n{description}\n")
    frame: Optional[gdb.Frame] = gdb.newest_frame()
    for _ in range(_DEEPEST_FAULT):
        if frame is None:
            break
        if int(frame.pc()) == pc:
            frame.select()
            break
        frame = frame.older()
    gdb.execute("frame")


LOADER = Loader()
