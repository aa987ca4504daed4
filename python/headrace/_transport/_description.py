"""What the host has told this process of its store. A type may have widened since, and is still good to write with."""

import io
import struct
from collections.abc import Iterable
from typing import Any

from headrace import _core
from headrace._layout import TYPES, VARIES
from headrace._transport import _commands
from headrace._values import _spec_text
from headrace._values._spec import Field


class Description:
    """Made from a reply to DESCRIBE. `spec` has the arguments of `create`."""

    def __init__(self, reply: bytes) -> None:
        self.ids: dict[str, int] = {}
        self.types: dict[int, Field] = {}
        self.spec: dict[str, Any] = _spec_text.decode(_text(self._read_fields(reply)))

    def type_of(self, name: str) -> Field | None:
        """None if it had none when the host was last asked."""
        return self.types.get(self.ids[name]) if name in self.ids else None

    def learn(self, names: Iterable[str], connection: _core.Connection) -> None:
        """Asks the host, unless the types of all these fields are known, and are no longer open."""
        if any(field is None or field.dtype == "null" for field in map(self.type_of, names)):
            self.refresh(connection)

    def forget(self, field_id: int) -> None:
        self.types.pop(field_id, None)

    def refresh(self, connection: _core.Connection) -> None:
        self._read_fields(connection.call(_commands.DESCRIBE))

    def _read_fields(self, reply: bytes) -> io.BytesIO:
        """Threads may do so in any order. Returns the rest of the reply."""
        rest = io.BytesIO(reply)
        for field_id in range(_int(rest)):
            self.ids[_text(rest)] = field_id
            if code := _int(rest):
                shape = [_int(rest) for _ in range(_int(rest))]
                self.types[field_id] = Field(TYPES[code - 1], [None if size == VARIES else size for size in shape])
        return rest


def _int(stream: io.BytesIO) -> int:
    return int(struct.unpack("<i", stream.read(4))[0])


def _text(stream: io.BytesIO) -> str:
    return stream.read(_int(stream)).decode()
