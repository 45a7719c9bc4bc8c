"""Frames the messages between an adapter and its engine, as core/protocol/channel.hpp does."""

import struct
from typing import List, Optional

SILENCE_LIMIT_SECONDS = 5.0

Message = List[bytes]

_NUMBER = struct.Struct("<I")


def encode(message: Message) -> bytes:
    fields = b"".join(_NUMBER.pack(len(field)) + field for field in message)
    return _NUMBER.pack(len(message)) + fields


class MessageReader:
    def __init__(self) -> None:
        self._pending = b""

    def feed(self, data: bytes) -> None:
        self._pending += data

    def take(self) -> Optional[Message]:
        """Returns the next message, or None until all of it has been fed."""
        data = self._pending
        if len(data) < _NUMBER.size:
            return None
        message: Message = []
        position = _NUMBER.size
        for _ in range(_NUMBER.unpack_from(data)[0]):
            start = position + _NUMBER.size
            if start > len(data):
                return None
            position = start + _NUMBER.unpack_from(data, position)[0]
            if position > len(data):
                return None
            message.append(data[start:position])
        self._pending = data[position:]
        return message
