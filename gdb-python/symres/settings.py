"""Adds `set symres NAME VALUE`. The engine describes the settings, and gets their values with each command."""

from typing import Callable, Dict, List, Tuple

import gdb

from .messages import Setting

_PARAMETERS: Dict[str, gdb.Parameter] = {}

# These are called after a setting has changed.
LISTENERS: List[Callable[[], None]] = []


class _Prefix(gdb.Command):
    """Settings of symres, which debugs Windows programs under Wine."""

    def __init__(self, verb: str) -> None:
        super().__init__(f"{verb} symres", gdb.COMMAND_DATA, gdb.COMPLETE_NONE, True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"symres has no such setting; it has {', '.join(_PARAMETERS)}")
        for name in _PARAMETERS:
            gdb.write(f"symres {name} is {value_of(name) or 'empty'}\n")


class _Setting(gdb.Parameter):
    def __init__(self, name: str, summary: str, choices: List[str]) -> None:
        self.set_doc = f"Set {summary}."
        self.show_doc = f"Show {summary}."
        self.__doc__ = f"One of: {', '.join(choices)}." if choices else ""
        self._name = name
        if choices:
            super().__init__(f"symres {name}", gdb.COMMAND_DATA, gdb.PARAM_ENUM, choices)
        else:
            super().__init__(f"symres {name}", gdb.COMMAND_DATA, gdb.PARAM_STRING_NOESCAPE)
        self.value = choices[0] if choices else ""

    def get_set_string(self) -> str:
        for listener in LISTENERS:
            listener()
        return ""

    def get_show_string(self, value: str) -> str:
        return f"symres {self._name} is {value or 'empty'}"


def add_setting(name: str, summary: str, choices: List[str]) -> None:
    if not _PARAMETERS:
        _Prefix("set")
        _Prefix("show")
    _PARAMETERS[name] = _Setting(name, summary, choices)


def value_of(name: str) -> str:
    return _PARAMETERS[name].value or ""


def all_settings() -> Tuple[Setting, ...]:
    return tuple(Setting(name, value_of(name)) for name in _PARAMETERS)
