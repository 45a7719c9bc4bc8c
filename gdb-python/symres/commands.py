"""The `symres` command and its subcommands, which the engine describes and runs."""

import functools
import os
from typing import List, Optional, Union

import gdb

from .breakpoints import SiteFunction
from .description import DESCRIPTION
from .dynamic_types import ObjectFunction
from .loader import LOADER
from .messages import CommandDescription
from .scripting import LastErrorFunction, SymresFunction, TebFunction, for_gdb
from .settings import add_setting


def _run(words: List[str], from_tty: bool) -> None:
    diagnostics: List[str] = []
    terminal = from_tty and os.isatty(1)
    succeeded = LOADER.run(words, lambda text: gdb.write(for_gdb(text)), diagnostics.append, terminal)
    message = for_gdb("".join(diagnostics))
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
    def __init__(self, command: CommandDescription) -> None:
        self.__doc__ = command.help
        self._command = command
        super().__init__(f"symres {command.name}", gdb.COMMAND_DATA)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        _run([self._command.name, *gdb.string_to_argv(argument)], from_tty)

    def complete(self, text: str, word: Optional[str]) -> Union[int, List[str]]:
        *earlier, current = text.split(" ")
        if current.startswith("-"):
            # GDB replaces only `word`, which starts after the last dash.
            kept = len(current) - len(word or "")
            return [option[kept:] for option in self._command.options if option.startswith(current)]
        if earlier and earlier[-1] in self._command.path_options:
            return int(gdb.COMPLETE_FILENAME)
        if self._command.operand_words:
            return [choice for choice in self._command.operand_words if choice.startswith(current)]
        return int(gdb.COMPLETE_EXPRESSION if self._command.takes_expressions else gdb.COMPLETE_FILENAME)


@functools.lru_cache(maxsize=None)  # The package, an init file and `symres gdb` may all ask for it.
def register() -> None:
    """Adds the commands to GDB. The engine starts only when one of them is used, or Wine is debugged."""
    _Prefix(DESCRIPTION.help)
    for command in DESCRIPTION.commands:
        _Subcommand(command)
    for setting in DESCRIPTION.settings:
        add_setting(setting.name, setting.summary, list(setting.choices))
    LOADER.connect()
    SymresFunction()
    ObjectFunction()
    SiteFunction()
    TebFunction()
    LastErrorFunction()
