"""Shows which Windows module a frame is in, and lists the modules."""

from itertools import takewhile
from typing import Iterable, Set

import gdb
from gdb.FrameDecorator import FrameDecorator

from .calls import CurrentState, module_at
from .engine import ENGINE
from .messages import CheckBacktrace, WindowsModule
from .missing_variables import WithMissingVariables
from .queries import output_of
from .scripting import for_gdb


class _Named(FrameDecorator):
    def __init__(self, base: FrameDecorator, name: str) -> None:
        super().__init__(base)
        self._name = name

    def function(self) -> str:
        return self._name


class ModuleFilter:
    """Puts the module before the function of each Windows frame that has no line, as WinDbg does."""

    name = "symres"
    priority = 50
    enabled = True

    def __init__(self, current_state: CurrentState) -> None:
        self._current_state = current_state
        self._seen: Set[WindowsModule] = set()

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterable[FrameDecorator]:
        state = self._current_state()
        decorated = map(self._decorate, takewhile(self._is_real, frames))
        if state is None or not state.lacks_memory:
            return decorated
        note_missing_symbols()  # Any of a dump's frames may be a guess.
        return map(WithMissingVariables, decorated)

    def _is_real(self, decorator: FrameDecorator) -> bool:
        """The engine ends a dump's stack with a caller at address zero, since an unwinder has no other way."""
        state, frame = self._current_state(), decorator.inferior_frame()
        if state is None or not state.lacks_memory:
            return True
        callee = frame.newer()
        return callee is None or callee.type() == gdb.SIGTRAMP_FRAME or frame.pc() != 0

    def _decorate(self, decorator: FrameDecorator) -> FrameDecorator:
        frame = decorator.inferior_frame()
        try:
            if frame.type() not in (gdb.NORMAL_FRAME, gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
                return decorator
            has_line, name = frame.find_sal().symtab is not None, frame.name()
            module = None if has_line else module_at(self._current_state(), frame.pc())
        except gdb.error:  # The outermost frame may have no program counter.
            return decorator
        if module is None or (name or "").startswith("<"):
            # Once any filter is on, GDB would add each function's parameter types to its name.
            is_plain = type(decorator).__module__ == FrameDecorator.__module__
            if is_plain and name is None and not has_line:
                return _Named(decorator, "??")
            return _Named(decorator, name) if name and is_plain and has_line else decorator
        if module not in self._seen:
            self._seen.add(module)
            note_missing_symbols()
        return _Named(decorator, for_gdb(module.name) + (f"!{name}" if name else f"+{frame.pc() - module.begin:#x}"))


def note_missing_symbols() -> None:
    """Has the engine say, once for each module on the stack, what symbols it lacks."""
    if not ENGINE.is_busy():
        ENGINE.run(CheckBacktrace(), lambda _: None, lambda text: gdb.write(for_gdb(text), gdb.STDERR))


def hook_shared_library_list() -> None:
    """Makes `info sharedlibrary` go on to list the modules that GDB does not take for libraries."""
    try:
        output_of("help info hookpost-sharedlibrary")
    except gdb.error:  # The user has no such hook.
        gdb.execute("define info hookpost-sharedlibrary\npython symres.loader.LOADER.list_modules()\nend")
