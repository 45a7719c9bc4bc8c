"""Installs the pretty-printers for the types of Windows programs."""

from typing import Any

import gdb

from .dynamic_types import class_printer
from .libstdcxx import LibstdcxxMethods, libstdcxx_printer
from .msvc_stl import stl_printer


class _Printers:
    """Has the attributes by which `info pretty-printer` lists a printer, and `disable pretty-printer` finds it."""

    name = "symres"
    enabled = True

    def __call__(self, value: gdb.Value) -> Any:
        kind = value.type.strip_typedefs()
        try:
            if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
                kind = kind.target().strip_typedefs()
                value = value.referenced_value() if kind.code == gdb.TYPE_CODE_STRUCT else value
            if kind.code != gdb.TYPE_CODE_STRUCT:
                return None
            return libstdcxx_printer(value, kind) or stl_printer(value, kind) or class_printer(value, kind)
        except gdb.error:
            return None  # The type has another layout, or the value cannot be read. GDB shows it raw.


_PRINTERS = _Printers()


def install_printers() -> None:
    """Puts the printers before all others, since libstdc++'s take any type of the right name for their own."""
    for objfile in gdb.objfiles()[:1]:
        if _PRINTERS not in objfile.pretty_printers:
            objfile.pretty_printers.insert(0, _PRINTERS)
            objfile.xmethods.append(LibstdcxxMethods())
