"""Lets GDB's own backtrace cross Wine's transitions, by asking the engine where CFI cannot tell."""

from typing import Callable, Dict, List, NamedTuple, Optional, Tuple

import gdb
import gdb.unwinder

from .channel import Message
from .engine import ENGINE
from .pupil import Lesson
from .questions import address_of, register_words


class _FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class _Step(NamedTuple):
    cfa: int
    function: int
    caller: Dict[str, int]


class WineUnwinder(gdb.unwinder.Unwinder):
    def __init__(self, current_lesson: Callable[[], Optional[Lesson]]) -> None:
        super().__init__("symres")
        self._current_lesson = current_lesson
        # By a frame's pc and sp; None where GDB needs no help.
        self._steps: Dict[Tuple[int, int], Optional[_Step]] = {}
        for event in (gdb.events.cont, gdb.events.memory_changed, gdb.events.register_changed):
            event.connect(lambda _: self._steps.clear())
        gdb.events.new_objfile.connect(lambda _: self._steps.clear())

    def __call__(self, frame: gdb.PendingFrame) -> Optional[gdb.UnwindInfo]:
        lesson = self._current_lesson()
        if lesson is None or not lesson.assisted:
            return None
        try:
            return self._unwind(frame, lesson)
        except gdb.error:
            return None  # A register is lost, and GDB will say so itself.

    def _unwind(self, frame: gdb.PendingFrame, lesson: Lesson) -> Optional[gdb.UnwindInfo]:
        stack_pointer = frame.read_register("sp")
        wide = stack_pointer.type.sizeof == 8
        key = pc, _ = address_of(frame.read_register("pc")), address_of(stack_pointer)
        if key not in self._steps and any(begin <= pc <= end for begin, end in lesson.assisted):
            self._ask(frame, key, wide, lesson.stack_switch)
        step = self._steps.get(key)
        if step is None:
            return None
        word = stack_pointer.type
        info = frame.create_unwind_info(_FrameId(gdb.Value(step.cfa).cast(word), gdb.Value(step.function).cast(word)))
        for name, value in step.caller.items():
            info.add_saved_register(name, gdb.Value(value).cast(word))
        if wide:
            info.add_saved_register("gs_base", frame.read_register("gs_base"))
        return info

    def _ask(self, frame: gdb.PendingFrame, key: Tuple[int, int], wide: bool, switch: Optional[int]) -> None:
        if ENGINE.is_busy():
            ENGINE.afterwards = gdb.invalidate_cached_frames  # What GDB finds without us must not last.
            return

        def describe(arguments: Message) -> Message:
            return [b"0", b"", register_words(frame.read_register, [name.decode() for name in arguments[1:]])]

        self._steps[key] = None
        output: List[str] = []
        words = ["unwind", "64" if wide else "32", str(frame.level())]
        ENGINE.run(words, output.append, lambda _: None, answers={b"threads": describe})
        for line in "".join(output).splitlines():
            pc, sp, *rest = line.split()
            caller = {name: int(value) for name, value in (word.split("=") for word in rest[2:])}
            step = _Step(int(rest[0]), int(rest[1]), caller) if rest else None
            self._steps[int(pc), int(sp)] = self._by_way_of_switch(step, wide, switch) if step else None

    def _by_way_of_switch(self, step: _Step, wide: bool, switch: Optional[int]) -> _Step:
        """GDB accepts a caller on a lower stack only after a frame in the stack-switch function."""
        pc_name, sp_name = ("rip", "rsp") if wide else ("eip", "esp")
        caller_sp = step.caller.get(sp_name, step.cfa)
        if switch is None or caller_sp >= step.cfa:
            return step
        self._steps[switch + 1, caller_sp] = _Step(caller_sp, switch, step.caller)
        return step._replace(caller={**step.caller, pc_name: switch + 1})
