"""Gives GDB's threads the names that the engine has for them."""

from typing import Dict, Sequence

import gdb

from .messages import ThreadName

_given: Dict[int, str] = {}  # By GDB's global number of the thread


def id_of(thread: gdb.InferiorThread) -> int:
    pid, lwp, tid = thread.ptid
    return lwp or tid or pid


def foreign_name_of(thread: gdb.InferiorThread) -> str:
    """Returns a thread's name, unless that came from the engine."""
    try:
        name = thread.name or ""
    except UnicodeError:  # The kernel cuts names at 15 bytes, even inside a character.
        return ""
    return "" if name == _given.get(thread.global_num) else name


def name_threads(names: Sequence[ThreadName]) -> None:
    """Names the selected inferior's threads, except those that the user has named."""
    by_id = {each.thread_id: each for each in names}
    charset = gdb.host_charset()
    for thread in gdb.selected_inferior().threads() if names else ():
        wanted = by_id.get(id_of(thread))
        if wanted is not None and foreign_name_of(thread) in ("", wanted.native_name):
            thread.name = _given[thread.global_num] = wanted.name.encode(charset, "backslashreplace").decode(charset)
