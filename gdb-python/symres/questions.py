"""Answers the engine's questions about the selected inferior."""

import os
import re
from typing import Callable, List, Mapping

import gdb

from .channel import Message

# Ways to answer questions that take the place of the usual ones, for one command.
Answers = Mapping[bytes, Callable[[Message], Message]]


def address_of(value: gdb.Value) -> int:
    """A function or an array stands for its address, as in C."""
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_METHOD, gdb.TYPE_CODE_ARRAY) and value.address is not None:
        return address_of(value.address)
    # A negative int in a 32-bit process is an address above 2 GiB.
    return int(value) & ((1 << (8 * min(kind.sizeof, 8))) - 1)


def output_of(command: str) -> str:
    return gdb.execute(command, to_string=True) or ""


def _target() -> Message:
    inferior = gdb.selected_inferior()
    connection = inferior.connection
    if connection is None or inferior.pid == 0:
        program = inferior.progspace.filename
        return [b"program", b"0", os.fsencode(program), b"0"] if program else [b"none", b"0", b"", b"0"]
    pid = b"%d" % inferior.pid
    selected = gdb.selected_thread()
    thread = b"%d" % (_id_of(selected) if selected else 0)
    if connection.type == "core":
        core = re.search(r"core dump file:\s+`(.*)',\s+file type", output_of("info target"))
        if core:
            return [b"core", pid, os.fsencode(core.group(1)), thread]
    return [b"local" if connection.type == "native" else b"remote", pid, b"", thread]


def _id_of(thread: gdb.InferiorThread) -> int:
    pid, lwp, tid = thread.ptid
    return lwp or tid or pid


def register_words(read: Callable[[str], gdb.Value], names: List[str]) -> bytes:
    words = []
    for name in names:
        try:
            words.append(f"{name}={address_of(read(name))}")
        except (gdb.error, ValueError):
            pass  # Of the other width, or not available
    return " ".join(words).encode()


def _registers_of(thread: gdb.InferiorThread, names: List[str]) -> bytes:
    thread.switch()
    try:
        return register_words(gdb.newest_frame().read_register, names)
    except gdb.error:
        return b""  # It is running. One that a breakpoint has not yet decided about only claims to be.


def _threads(everyone: bool, names: List[str]) -> Message:
    selected = gdb.selected_thread()
    if selected is None:
        raise ValueError("no thread is selected")
    frame = gdb.selected_frame() if selected.is_stopped() else None
    others = sorted(gdb.selected_inferior().threads(), key=lambda thread: thread.num) if everyone else []
    answer: Message = []
    try:
        for thread in [selected, *(other for other in others if other.num != selected.num)]:
            answer += [b"%d" % _id_of(thread), _name_of(thread), _registers_of(thread, names)]
    finally:
        selected.switch()
        if frame is not None and frame.is_valid():
            frame.select()
    return answer


def _name_of(thread: gdb.InferiorThread) -> bytes:
    try:
        return os.fsencode(thread.name or "")
    except UnicodeError:  # The kernel cuts names at 15 bytes, even inside a character.
        return b""


def _program_counter() -> Message:
    frame = gdb.selected_frame()
    callee = frame.newer()
    while callee is not None and callee.type() == gdb.INLINE_FRAME:
        callee = callee.newer()
    is_caller = callee is not None and callee.type() not in (gdb.SIGTRAMP_FRAME, gdb.DUMMY_FRAME)
    return [b"%d" % int(frame.pc()), b"1" if is_caller else b"0"]


def _answer(what: bytes, arguments: Message) -> Message:
    if what == b"target":
        return _target()
    if what == b"read":
        return [bytes(gdb.selected_inferior().read_memory(int(arguments[0]), int(arguments[1])))]
    if what == b"evaluate":
        return [b"%d" % address_of(gdb.parse_and_eval(os.fsdecode(arguments[0])))]
    if what == b"pc":
        return _program_counter()
    if what == b"threads":
        return _threads(arguments[0] == b"1", [name.decode() for name in arguments[1:]])
    if what == b"mappings":
        return [os.fsencode(output_of("info proc mappings"))]
    raise ValueError("GDB cannot tell")


def answer_question(question: Message, answers: Answers) -> Message:
    what, *arguments = question
    try:
        return [b"answer", *(answers[what](arguments) if what in answers else _answer(what, arguments))]
    except (gdb.error, ValueError, OverflowError) as error:
        return [b"refuse", str(error).encode("utf-8", "backslashreplace")]
