"""Follows the tables of an object of MSVC's ABI, to its most derived class and to its virtual bases."""

import contextlib
import json
from typing import Any, Iterator, List, Optional, Set, Tuple, Union

import gdb

from .engine import ENGINE
from .messages import RunCommand
from .queries import address_of, pointer_to

_TABLE_POINTERS = ("__vfptr", "__vbptr")


def _bases_of(kind: gdb.Type) -> List[gdb.Field]:
    return [field for field in kind.fields() if field.is_base_class]


def _base_part(value: gdb.Value, base: gdb.Field) -> gdb.Value:
    """Returns a base of an object. It is read anew, since a virtual one may lie outside the bytes that GDB has."""
    part = value[base]
    return gdb.Value(int(pointer_to(part))).cast(part.type.pointer()).dereference()


def _has_member(kind: gdb.Type, name: str) -> bool:
    """Whether a class or one of its bases has the member."""
    return any(
        _has_member(field.type, name) if field.is_base_class and field.type is not None else field.name == name
        for field in kind.strip_typedefs().fields()
    )


def _table_pointer(value: gdb.Value) -> Optional[gdb.Value]:
    """Returns a pointer to a table of virtual functions from the object or one of its bases."""
    kind = value.type.strip_typedefs()
    if any(field.name == "__vfptr" for field in kind.fields()):
        return value["__vfptr"]
    pointers = (_table_pointer(_base_part(value, base)) for base in _bases_of(kind))
    return next((pointer for pointer in pointers if pointer is not None), None)


def _class_named(name: str, module: str) -> gdb.Type:
    """Looks a class up in the module that made the object, since another may use the name for something else."""
    for objfile in gdb.objfiles():
        stem, dot, extension = module.rpartition(".")
        file = (objfile.filename or "").rpartition("/")[2]
        if not (file.startswith(stem + dot) and file.endswith(dot + extension)):
            continue
        symbol = objfile.lookup_global_symbol(name, gdb.SYMBOL_STRUCT_DOMAIN)
        if symbol is not None and symbol.type is not None:
            return symbol.type
    raise gdb.error(f"the object is a {name}, but GDB has no such type from {module}")


def most_derived(value: gdb.Value) -> gdb.Value:
    """Returns the whole object that `value` is a part of. It raises gdb.error if that cannot be told."""
    is_object = value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT and value.address is not None
    pointer = _table_pointer(value) if is_object else None
    if pointer is None:
        raise gdb.error("the value is not an object with a table of virtual functions")
    output: List[str] = []
    diagnostics: List[str] = []
    request = RunCommand(("object", "--json", hex(address_of(pointer_to(pointer)))))
    if ENGINE.is_busy() or not ENGINE.run(request, output.append, diagnostics.append):
        raise gdb.error("".join(diagnostics).strip())
    answer = json.loads("".join(output))
    kind = _class_named(answer["class"], answer["module"])
    if answer["start"] is not None:
        return gdb.Value(int(answer["start"], 16)).cast(kind.pointer()).dereference()
    if _count_bases(kind, value.type.strip_typedefs().unqualified().name) != 1:
        raise gdb.error(f"the object is a {answer['class']}, but without RTTI its start is not known")
    return pointer_to(value).cast(kind.pointer()).dereference()


def _count_bases(kind: gdb.Type, name: Optional[str]) -> int:
    """Counts the parts of a class that have this name. One in a virtual base counts twice, as it has no fixed place."""
    if kind.strip_typedefs().name == name:
        return 1
    return sum(
        _count_bases(base.type, name) * (1 if getattr(base, "bitpos", None) is not None else 2)
        for base in _bases_of(kind.strip_typedefs())
        if base.type is not None
    )


class _ObjectPrinter:
    """Lists the members of an object and its bases side by side, since a base would be taken for the whole again."""

    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    def to_string(self) -> str:
        return f"({self._value.type.strip_typedefs().name})"

    def children(self) -> Iterator[Tuple[str, Any]]:
        return self._members(self._value, "", set())

    def _members(self, part: gdb.Value, prefix: str, seen: Set[Tuple[str, int]]) -> Iterator[Tuple[str, Any]]:
        for field in part.type.strip_typedefs().fields():
            if field.is_base_class:
                base = _base_part(part, field)
                name = base.type.strip_typedefs().name or ""
                if (name, int(pointer_to(base))) not in seen:
                    seen.add((name, int(pointer_to(base))))
                    yield from self._members(base, f"{name}::", seen)
            elif hasattr(field, "bitpos") and field.name not in _TABLE_POINTERS:
                yield prefix + (field.name or "<anonymous>"), part[field]


class _VirtualBasePrinter:
    """Prints a class as GDB would, which reads a virtual base of MSVC's from beyond the end of the object."""

    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    def children(self) -> Iterator[Tuple[str, Any]]:
        for field in self._value.type.strip_typedefs().fields():
            if field.is_base_class:
                try:
                    yield f"<{field.name}>", _base_part(self._value, field)
                except gdb.error:
                    yield f"<{field.name}>", "<invalid address>"
            elif hasattr(field, "bitpos") and field.name != "__vbptr":
                yield field.name or "<anonymous>", self._value[field]


def class_printer(value: gdb.Value, kind: gdb.Type) -> Union[_ObjectPrinter, _VirtualBasePrinter, None]:
    """Returns a printer for a value of the class `kind`, if GDB's own printing will not do."""
    if gdb.parameter("print object") and _has_member(kind, "__vfptr"):
        with contextlib.suppress(gdb.error):
            return _ObjectPrinter(most_derived(value))
    return _VirtualBasePrinter(value) if _has_member(kind, "__vbptr") else None


class ObjectFunction(gdb.Function):
    """$_object(POINTER) - a pointer to a base class, cast to the class of the object that it points to.
Usage: $_object(POINTER)

It is for code that MSVC's ABI lays out. Example: print $_object(shape)->radius"""

    def __init__(self) -> None:
        super().__init__("_object")

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        if len(arguments) != 1:
            raise gdb.GdbError("$_object takes one pointer")
        value = arguments[0]
        try:
            if value.type.strip_typedefs().code != gdb.TYPE_CODE_STRUCT:
                value = value.referenced_value()
            return pointer_to(most_derived(value))
        except gdb.error as error:
            raise gdb.GdbError(str(error))
