"""What a proxy does for one handle. Each operation gets the number of its call, which also names any batch it takes."""

import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._errors import BadInput
from headrace._transport._attachment import Attachment, attach_to
from headrace._transport._description import Description
from headrace.ray import _wire
from headrace.ray._address import Address

ENDED = "this batch has been acked or released; get its fields before that, and they stay valid"


class Admission(NamedTuple):
    """What a handle needs at once."""

    description: Description
    rewinds: int


class Held(NamedTuple):
    """The answer to a take, a get or a latest. Each column is its bytes, which only the handle decodes."""

    manifest: bytes
    rows: int
    is_lent: bool
    columns: list[NDArray[np.uint8]]


class Agent:
    """It has a client of the store for each of the handle's threads, so that the host sees the workers as they are."""

    def __init__(self) -> None:
        self._attachment: Attachment
        self._connections: dict[int, _core.Connection] = {}
        self._batches: dict[int, _core.Hold] = {}

    def attach(self, _: int, address: Address, timeout_s: float) -> Admission:
        self._attachment = attach_to(address.directory, timeout_s)
        self._connections[0] = self._attachment._connections[0]
        return Admission(self._attachment.description, self._attachment.publisher.rewinds_at_first)

    def connect(self, number: int) -> int:
        self._connections[number] = self._attachment._connect()
        return number

    def read(self, _: int, method: str, *arguments: Any) -> Any:
        return operator.attrgetter(method)(self._attachment.files)(*arguments)

    def stats(self, _: int) -> dict[str, Any]:
        return self._attachment.stats()

    def call(self, number: int, connection: int, command: bytes, timeout: float | None) -> Any:
        hold = self._connections[connection].call(command, timeout)
        if not isinstance(hold, _core.Hold):
            return hold
        reader = self._attachment.reader
        columns = [np.frombuffer(reader.bytes_of(hold, index), np.uint8) for index in range(hold.column_count)]
        if hold.is_lent():
            self._batches[number] = hold
        else:  # The answer is remembered until the next call, and must keep no pages.
            columns = [column.copy() for column in columns]
        return Held(hold.manifest, hold.rows, hold.is_lent(), columns)

    def write(self, _: int, connection: int, arguments: tuple[Any, ...], *parts: Any) -> bytes:
        opening, heads, sample, timeout = arguments
        return self._connections[connection].write(opening, _wire.assemble(heads, parts), sample, timeout)

    def ack(self, _: int, batch: int, arguments: tuple[Any, ...], *parts: Any) -> None:
        hold = self._batches.get(batch)
        if hold is None:
            raise BadInput(ENDED)
        heads, *rest = arguments
        hold.is_seen = True
        hold.ack(_wire.assemble(heads, parts), *rest)
        self._batches.pop(batch, None)

    def release(self, _: int, batch: int, is_seen: bool) -> None:
        if (hold := self._batches.pop(batch, None)) is not None:
            hold.is_seen = is_seen
            hold.release()

    def is_lent(self, _: int, batch: int) -> bool:
        hold = self._batches.get(batch)
        return hold is not None and hold.is_lent()

    def close(self, _: int, reason: str | None) -> None:
        if self._connections:
            self._attachment.close(reason)

    def nudge(self) -> None:
        if self._connections:
            self._attachment.nudge()
