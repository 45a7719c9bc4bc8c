"""The `symres` command and its subcommands, which the engine describes and runs."""

import functools
import os
from typing import List, Optional, Union

import gdb

from .channel import MessageReader
from .engine import DATA_FOLDER
from .loader import LOADER
from .scripting import SymresFunction, for_gdb
from .settings import add_setting


def _run(words: List[str], from_tty: bool) -> None:
    complaints: List[str] = []
    terminal = from_tty and os.isatty(1) and bool(gdb.parameter("style enabled"))
    succeeded = LOADER.run(words, lambda text: gdb.write(for_gdb(text)), complaints.append, terminal)
    message = for_gdb("".join(complaints))
    if not succeeded:
        raise gdb.GdbError(message.rstrip("\n") or "symres: the command failed")
    gdb.write(message, gdb.STDERR)


class _Prefix(gdb.Command):
    def __init__(self, help_text: str) -> None:
        self.__doc__ = help_text
        super().__init__("symres", gdb.COMMAND_DATA, gdb.COMPLETE_NONE, True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        _run(gdb.string_to_argv(argument) or ["--help"], from_tty)


class _Subcommand(gdb.Command):
    def __init__(self, name: str, help_text: str, options: List[str]) -> None:
        self.__doc__ = help_text
        self._name = name
        self._options = options
        super().__init__(f"symres {name}", gdb.COMMAND_DATA)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        _run([self._name, *gdb.string_to_argv(argument)], from_tty)

    def complete(self, text: str, word: Optional[str]) -> Union[int, List[str]]:
        *earlier, current = text.split(" ")
        if current.startswith("-"):
            # GDB replaces only `word`, which starts after the last dash.
            kept = len(current) - len(word or "")
            return [option[kept:] for option in self._options if option.startswith(current)]
        if self._name == "setup":
            return [name for name in ("gdb", "lldb") if name.startswith(current)]
        after_path_option = bool(earlier) and earlier[-1] in (
            "-e", "--exe", "-c", "--core", "-s", "--symbols", "--sysroot", "--prefix", "--wine"
        )
        takes_names = self._name in ("addr", "sym") and not after_path_option
        return int(gdb.COMPLETE_EXPRESSION if takes_names else gdb.COMPLETE_FILENAME)


@functools.lru_cache(maxsize=None)  # The package, an init file and `symres gdb` may all ask for it.
def register() -> None:
    """Adds the commands to GDB. The engine starts only when one of them is used, or Wine is debugged."""
    descriptions = MessageReader()
    descriptions.feed((DATA_FOLDER / "commands").read_bytes())
    _Prefix((descriptions.take() or [b""])[0].decode())
    while item := descriptions.take():
        kind, name, summary, *rest = (field.decode() for field in item)
        if kind == "setting":
            add_setting(name, summary, rest[0].split())
        else:
            _Subcommand(name, rest[0], rest[1].split())
    LOADER.connect()
    SymresFunction()
