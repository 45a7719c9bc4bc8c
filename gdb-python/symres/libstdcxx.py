"""Offers libstdc++'s own printers and xmethods for MinGW code. GDB loads them only with libstdc++.so."""

import functools
import glob
import importlib
import sys
from typing import Any, Callable, List, Optional

import gdb
import gdb.xmethod


class _Registry:
    """Stands in for an objfile, and collects what libstdc++ registers."""

    def __init__(self) -> None:
        self.filename = "MinGW"
        self.pretty_printers: List[Callable[[gdb.Value], Any]] = []
        self.type_printers: List[Any] = []
        self.xmethods: List[Any] = []


@functools.lru_cache(maxsize=None)
def _registry() -> _Registry:
    registry = _Registry()
    folders = sorted(glob.glob("/usr/share/gcc*/python"), reverse=True)
    sys.path.extend(folder for folder in folders if folder not in sys.path)
    try:
        importlib.import_module("libstdcxx.v6").register_libstdcxx_printers(registry)
    except ImportError:
        gdb.write("symres: note: libstdc++'s printers are not installed, so its containers print raw\n", gdb.STDERR)
    return registry


def _has_m_member(kind: gdb.Type) -> bool:
    """MSVC's library has classes of the same names, whose members are spelt otherwise."""
    return any(
        (field.name or "").startswith("_M_") or bool(field.is_base_class and field.type and _has_m_member(field.type))
        for field in kind.strip_typedefs().fields()
    )


def _is_libstdcxx_class(kind: gdb.Type) -> bool:
    return (kind.name or "").startswith(("std::", "__gnu_cxx::")) and _has_m_member(kind)


def libstdcxx_printer(value: gdb.Value, kind: gdb.Type) -> Any:
    printers = _registry().pretty_printers if _is_libstdcxx_class(kind) else []
    try:
        found = next(filter(None, (printer(value) for printer in printers)), None)
        next(iter(getattr(found, "children", tuple)()), None)
    except (AttributeError, ValueError, RuntimeError):
        return None  # A PDB lacks the template arguments that some printers need, so the class prints raw.
    return found


class LibstdcxxMethods(gdb.xmethod.XMethodMatcher):
    """Evaluates methods such as `size` and `operator[]` without a call, so they work even if they were inlined."""

    def __init__(self) -> None:
        super().__init__("symres")

    def match(self, kind: gdb.Type, method: str) -> Optional[Any]:
        matchers = _registry().xmethods if _is_libstdcxx_class(kind) else []
        return next(filter(None, (matcher.match(kind, method) for matcher in matchers)), None)
