"""What the host has told this process of its store. A type may have widened since, and is still good to write with."""

from collections.abc import Iterable
from typing import Any

from headrace import _core
from headrace._layout import TYPES, VARIES
from headrace._transport import _commands
from headrace._transport._lineup import Lineup
from headrace._transport._wire import Decoder
from headrace._values._spec import Field


class Description:
    """Made from a reply to DESCRIBE. `spec` has the arguments of `create`.

    A `serial` is that of the store's lineup, read before the host was asked.
    """

    def __init__(self, reply: Decoder, serial: int) -> None:
        self.ids: dict[str, int] = {}
        self.types: dict[int, Field] = {}
        self.lineup = Lineup.decode(serial, self._read_fields(reply))
        self.spec: dict[str, Any] = self.lineup.spec

    def type_of(self, name: str) -> Field | None:
        """None if it had none when the host was last asked."""
        return self.types.get(self.ids[name]) if name in self.ids else None

    def fields(self) -> dict[str, Field]:
        """Those that had a type when the host was last asked."""
        return {name: field for name in list(self.ids) if (field := self.type_of(name)) is not None}

    def learn(self, names: Iterable[str], connection: _core.Connection) -> None:
        """Asks the host, unless the types of all these fields are known, and are no longer open."""
        if any(field is None or field.dtype == "null" for field in map(self.type_of, names)):
            self.refresh(connection)

    def forget(self, field_id: int) -> None:
        self.types.pop(field_id, None)

    def refresh(self, connection: _core.Connection) -> None:
        self._read_fields(Decoder(connection.call(_commands.DESCRIBE)))

    def refresh_lineup(self, connection: _core.Connection, serial: int) -> None:
        self.lineup = Lineup.decode(serial, self._read_fields(Decoder(connection.call(_commands.DESCRIBE))))

    def _read_fields(self, rest: Decoder) -> Decoder:
        """Threads may do so in any order. Returns the rest of the reply."""
        for field_id in range(rest.int32()):
            self.ids[rest.text()] = field_id
            if code := rest.int32():
                shape = rest.int32s(rest.int32())
                self.types[field_id] = Field(TYPES[code - 1], [None if size == VARIES else size for size in shape])
        return rest
