"""Prints the containers and smart pointers of MSVC's standard library, as Visual Studio 2015 and later lay them out.

A variable may not be constructed yet. Each printer checks what it can, and stops where the links disagree.
"""

from typing import Any, Callable, Dict, Iterable, Iterator, Optional, Tuple

import gdb

from .queries import pointer_to

_Children = Iterator[Tuple[str, Any]]
_MOST_ELEMENTS = 1 << 32
_ENCODINGS = {2: "UTF-16LE", 4: "UTF-32LE"}


class _Text:
    def __init__(self, text: Any, hint: Optional[str] = None) -> None:
        self._text = text
        self._hint = hint

    def to_string(self) -> Any:
        return self._text

    def display_hint(self) -> Optional[str]:
        return self._hint


class _Container(_Text):
    def __init__(self, text: str, children: Callable[[], _Children], hint: Optional[str] = None) -> None:
        super().__init__(text, hint)
        self._children = children

    def children(self) -> _Children:
        try:
            yield from self._children()
        except gdb.MemoryError as error:
            yield from _numbered([f"<{error}>"] * (2 if self._hint == "map" else 1))


def _numbered(values: Iterable[Any]) -> _Children:
    return ((f"[{number}]", value) for number, value in enumerate(values))


def _invalid(name: str) -> _Text:
    return _Text(f"<invalid {name}>")


def _state_of(value: gdb.Value) -> gdb.Value:
    """Returns the member that is stored in a pair with the allocator."""
    return value["_Mypair"]["_Myval2"]


def _characters(first: gdb.Value, length: int) -> _Text:
    encoding = _ENCODINGS.get(first.type.strip_typedefs().target().sizeof)
    text = first.lazy_string(encoding, length) if encoding else first.lazy_string(length=length)
    return _Text(text, "string")


def _string(name: str, value: gdb.Value) -> _Text:
    state = _state_of(value)
    length, capacity, buffer = int(state["_Mysize"]), int(state["_Myres"]), state["_Bx"]["_Buf"]
    inline_capacity = buffer.type.strip_typedefs().range()[1]
    if not length <= capacity < _MOST_ELEMENTS or capacity < inline_capacity:
        return _invalid(name)
    if capacity > inline_capacity:
        return _characters(state["_Bx"]["_Ptr"], length) if int(state["_Bx"]["_Ptr"]) else _invalid(name)
    return _characters(pointer_to(buffer[0]), length)


def _string_view(name: str, value: gdb.Value) -> _Text:
    length = int(value["_Mysize"])
    return _characters(value["_Mydata"], length) if length < _MOST_ELEMENTS else _invalid(name)


def _vector(name: str, value: gdb.Value) -> _Text:
    if (value.type.strip_typedefs().name or "").startswith("std::vector<bool,"):
        return _bit_vector(name, value)
    state = _state_of(value)
    first = state["_Myfirst"]
    stride = first.type.strip_typedefs().target().strip_typedefs().sizeof or 1
    length, rest = divmod(int(state["_Mylast"]) - int(first), stride)
    capacity = (int(state["_Myend"]) - int(first)) // stride
    if rest or not 0 <= length <= capacity < _MOST_ELEMENTS:
        return _invalid(name)
    title = f"{name} of length {length}, capacity {capacity}"
    return _Container(title, lambda: _numbered(first[index] for index in range(length)), "array")


def _bit_vector(name: str, value: gdb.Value) -> _Text:
    state = _state_of(value["_Myvec"])
    words, length = state["_Myfirst"], int(value["_Mysize"])
    if not 0 <= length <= (int(state["_Mylast"]) - int(words)) * 8 < _MOST_ELEMENTS:
        return _invalid(name)

    def bits() -> _Children:
        return _numbered(bool(int(words[index // 32]) >> index % 32 & 1) for index in range(length))

    return _Container(f"{name}<bool> of length {length}", bits, "array")


def _list_elements(state: gdb.Value) -> Iterator[gdb.Value]:
    node = state["_Myhead"]
    for _ in range(int(state["_Mysize"])):
        previous, node = node, node["_Next"]
        if node["_Prev"] != previous or node == state["_Myhead"]:
            raise gdb.MemoryError("the links are damaged")
        yield node["_Myval"]


def _tree_elements(state: gdb.Value) -> Iterator[gdb.Value]:
    """Walks the tree in order. The head's parent is the root, and every leaf leads to the head."""
    head = state["_Myhead"]
    path = []
    parent, node = head, head["_Parent"]
    for _ in range(int(state["_Mysize"])):
        while node != head:
            if node["_Parent"] != parent:
                raise gdb.MemoryError("the links are damaged")
            path.append(node)
            parent, node = node, node["_Left"]
        if not path:
            raise gdb.MemoryError("the links are damaged")
        parent = path.pop()
        yield parent["_Myval"]
        node = parent["_Right"]


def _nodes(name: str, state: gdb.Value, walk: Callable[[gdb.Value], Iterator[gdb.Value]]) -> _Text:
    length = int(state["_Mysize"])
    if length >= _MOST_ELEMENTS or not int(state["_Myhead"]):
        return _invalid(name)
    title = f"{name} with {length} element{'' if length == 1 else 's'}"
    if not name.endswith("map"):
        return _Container(title, lambda: _numbered(walk(state)), "array")
    halves = ("first", "second")
    return _Container(title, lambda: _numbered(pair[half] for pair in walk(state) for half in halves), "map")


def _list(name: str, value: gdb.Value) -> _Text:
    return _nodes(name, _state_of(value), _list_elements)


def _hash_table(name: str, value: gdb.Value) -> _Text:
    return _list(name, value["_List"])


def _tree(name: str, value: gdb.Value) -> _Text:
    return _nodes(name, _state_of(value)["_Myval2"], _tree_elements)


def _pointer(title: str, pointer: gdb.Value) -> _Text:
    """Shows what the pointer owns, too. GDB's `print max-depth` ends a cycle of owners."""

    def children() -> _Children:
        yield "get()", pointer
        kind = pointer.type.strip_typedefs()
        has_target = kind.code == gdb.TYPE_CODE_PTR and kind.target().strip_typedefs().code != gdb.TYPE_CODE_VOID
        if has_target and int(pointer):
            yield "*get()", pointer.dereference()

    return _Container(title, children)


def _unique_pointer(name: str, value: gdb.Value) -> _Text:
    return _pointer(name, _state_of(value))


def _shared_pointer(name: str, value: gdb.Value) -> _Text:
    counts, pointer = value["_Rep"], value["_Ptr"]
    if not int(counts):
        return _pointer(f"{name} (empty)", pointer)
    uses = int(counts["_Uses"])
    # All strong references together count as one weak one.
    title = f"{name} (use count {uses}, weak count {int(counts['_Weaks']) - bool(uses)})"
    if name == "std::weak_ptr":
        return _Container(title, lambda: iter([("get()", pointer)]))
    return _pointer(title, pointer)


def _optional(name: str, value: gdb.Value) -> _Text:
    if not value["_Has_value"]:
        return _Text(f"{name} [no contained value]")
    contained = value["_Value"]
    return _Container(name, lambda: iter([("[contained value]", contained)]))


_PRINTERS: Dict[str, Callable[[str, gdb.Value], _Text]] = {
    "std::basic_string": _string,
    "std::basic_string_view": _string_view,
    "std::vector": _vector,
    "std::list": _list,
    **{f"std::{name}": _tree for name in ("map", "multimap", "set", "multiset")},
    **{f"std::unordered_{name}": _hash_table for name in ("map", "multimap", "set", "multiset")},
    "std::unique_ptr": _unique_pointer,
    "std::shared_ptr": _shared_pointer,
    "std::weak_ptr": _shared_pointer,
    "std::optional": _optional,
}


def stl_printer(value: gdb.Value, kind: gdb.Type) -> Optional[_Text]:
    """Returns a printer for a value of the class `kind`. It raises gdb.error for another library's layout."""
    name = (kind.name or "").partition("<")[0]
    return _PRINTERS[name](name, value) if name in _PRINTERS and (kind.name or "").endswith(">") else None
