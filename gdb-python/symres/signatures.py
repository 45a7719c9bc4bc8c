"""Describes GDB's types and functions to the engine, as far as calling conventions depend on them."""

from typing import Iterator, Optional

import gdb

from .messages import ScalarPart, Signature, ValueShape

_LARGEST_WITH_PARTS = 16
_RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
_INTEGERS = (
    gdb.TYPE_CODE_INT,
    gdb.TYPE_CODE_BOOL,
    gdb.TYPE_CODE_CHAR,
    gdb.TYPE_CODE_ENUM,
    gdb.TYPE_CODE_PTR,
    gdb.TYPE_CODE_REF,
    gdb.TYPE_CODE_RVALUE_REF,
    gdb.TYPE_CODE_MEMBERPTR,
)


def _parts_of(kind: gdb.Type, offset: int) -> Iterator[Optional[ScalarPart]]:
    """Yields each number and pointer in a type, and None for anything else."""
    kind = kind.strip_typedefs()
    if kind.code in _RECORDS:
        for field in kind.fields():
            position = getattr(field, "bitpos", None)
            if position is None or field.type is None:
                continue  # It is static, or a virtual base.
            if field.bitsize:
                yield from (ScalarPart(offset + bit // 8, 1) for bit in (position, position + field.bitsize - 1))
            else:
                yield from _parts_of(field.type, offset + position // 8)
    elif kind.code == gdb.TYPE_CODE_ARRAY and "vector_size" not in str(kind):
        for start in range(0, kind.sizeof, kind.target().sizeof or 1):
            yield from _parts_of(kind.target(), offset + start)
    elif kind.code == gdb.TYPE_CODE_FLT or kind.code in _INTEGERS:
        yield ScalarPart(offset, kind.sizeof, kind.code == gdb.TYPE_CODE_FLT)
    else:
        yield None


def shape_of(kind: gdb.Type) -> ValueShape:
    kind = kind.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_VOID:
        return ValueShape()
    is_record = kind.code in _RECORDS
    parts = list(_parts_of(kind, 0)) if kind.sizeof <= _LARGEST_WITH_PARTS else []
    # MSVC's vectors are unions.
    is_vector = (kind.name or "").startswith(("__m128", "__m256", "__m512"))
    is_exotic = None in parts or is_vector or kind.sizeof == 0 or not (is_record or parts)
    return ValueShape(kind.sizeof, is_record, is_exotic, tuple(part for part in parts if part is not None))


def signature_at(address: int) -> Signature:
    """Returns the signature of the function that starts at an address. It raises ValueError if that is not known."""
    block = gdb.current_progspace().block_for_pc(address)
    while block is not None and block.superblock is not None and not block.superblock.is_static:
        block = block.superblock
    function = block.function if block is not None else None
    if block is None or function is None or function.type is None or int(function.value().address or 0) != address:
        raise ValueError("no function with debug information starts there")
    arguments = (symbol.name for symbol in block if symbol.is_argument)
    return Signature(
        shape_of(function.type.target()),
        tuple(shape_of(field.type) for field in function.type.fields() if field.type is not None),
        has_this=next(arguments, "") == "this",
        is_variadic=str(function.type).endswith("...)"),
    )
