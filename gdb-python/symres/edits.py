"""Changes the memory and registers of the selected thread."""

from typing import NamedTuple, Optional

import gdb
import gdb.unwinder

from . import messages


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class _NoCallers(gdb.unwinder.Unwinder):
    """Gives every frame the same identity, which ends the stack."""

    def __call__(self, frame: gdb.PendingFrame) -> Optional[gdb.UnwindInfo]:
        one = gdb.Value(1).cast(frame.read_register("sp").type)
        info = frame.create_unwind_info(FrameId(one, one))
        for name in ("pc", "sp", "rbp" if one.type.sizeof == 8 else "ebp"):
            info.add_saved_register(name, one)
        return info


def edit(query: messages.EditQuery) -> messages.Edited:
    for address, data in query.memory:
        gdb.selected_inferior().write_memory(address, data)
    # GDB unwinds before each change, and would fail on a mixture of old and new registers.
    unwinder = _NoCallers("symres edits")
    gdb.frame_unwinders.insert(0, unwinder)
    try:
        gdb.invalidate_cached_frames()
        for name, value in query.registers:
            gdb.newest_frame().select()
            lane = ".v2_int64[0]" if name.startswith("xmm") else ""
            gdb.execute(f"with language c -- set var ${name}{lane} = {value:#x}", to_string=True)
    finally:
        gdb.frame_unwinders.remove(unwinder)
        gdb.invalidate_cached_frames()
    return messages.Edited()
