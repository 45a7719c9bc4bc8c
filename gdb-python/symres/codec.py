"""Turns the records of messages.py into messages and back, as core/protocol/codec.hpp does."""

import functools
import os
from typing import Any, Callable, Dict, List, NamedTuple, Tuple, get_args, get_origin

from . import messages
from .channel import Message, MessageReader, encode

Record = Tuple[Any, ...]


class _Field(NamedTuple):
    name: str
    is_list: bool
    read: Callable[[bytes], Any]


def to_message(record: Record) -> Message:
    message = [type(record).__name__.encode()]
    for (name, field), value in zip(_fields_of(type(record)).items(), record):
        for item in value if field.is_list else () if value is None else (value,):
            message += (name, _to_bytes(item))
    return message


def from_message(message: Message) -> Record:
    """Returns a message's record. Raises ValueError for a type or a field that this adapter does not know."""
    try:
        record_type = getattr(messages, message[0].decode())
        fields = _fields_of(record_type)
        values: Dict[str, Any] = {}
        lists: Dict[str, List[Any]] = {}
        for name, data in zip(message[1::2], message[2::2]):
            field = fields[name]
            if field.is_list:
                lists.setdefault(field.name, []).append(field.read(data))
            else:
                values[field.name] = field.read(data)
    except (AttributeError, KeyError) as error:
        raise ValueError(f"unknown message: {error}") from None
    record: Record = record_type(**values, **{name: tuple(items) for name, items in lists.items()})
    return record


# Most of a state is the same at every stop, and records cannot change, so they are decoded only once.
@functools.lru_cache(maxsize=4096)
def decode(data: bytes) -> Record:
    reader = MessageReader()
    reader.feed(data)
    return from_message(reader.take() or [b""])


def _to_bytes(value: Any) -> bytes:
    if isinstance(value, (str, bytes)):
        return os.fsencode(value)
    return b"%d" % value if isinstance(value, int) else encode(to_message(value))


@functools.lru_cache(maxsize=None)
def _fields_of(record_type: Any) -> Dict[bytes, _Field]:
    readers: Dict[Any, Callable[[bytes], Any]] = {int: int, bytes: bytes, str: os.fsdecode, bool: b"1".__eq__}
    fields = {}
    for name, annotation in getattr(record_type, "__annotations__", {}).items():
        item_type = (get_args(annotation) or [annotation])[0]
        fields[name.encode()] = _Field(name, get_origin(annotation) is tuple, readers.get(item_type, decode))
    return fields
