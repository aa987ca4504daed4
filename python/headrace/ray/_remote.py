"""An attachment to a store on another machine.

`Store` and `Batch` run unchanged over it, and so check their arguments and prepare their columns here. Only the parts
that touch shared memory are replaced, each by one that has the same methods and asks the proxy.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from headrace import _core
from headrace._errors import BadInput, Error, HostLost
from headrace._transport import _background
from headrace._transport._attachment import Attachment
from headrace._transport._files import StoreFiles
from headrace._transport._reader import Reader
from headrace._values import _checks
from headrace.ray import _wire
from headrace.ray._address import Address
from headrace.ray._agent import ENDED, Constants, Held
from headrace.ray._link import Call, link_to


class Line:
    """One handle's calls."""

    def __init__(self, node_id: str) -> None:
        self.link = link_to(node_id)
        self.is_closed = False
        self._handle = next(self.link.handles)

    def require_open(self) -> None:
        if self.is_closed:
            raise BadInput("the store is closed")

    def start(self, operation: str, *arguments: Any, parts: Sequence[Any] = ()) -> Call:
        self.require_open()
        return Call(self.link, self._handle, operation, arguments, parts)

    def ask(self, operation: str, *arguments: Any, parts: Sequence[Any] = ()) -> Any:
        return self.start(operation, *arguments, parts=parts).result()

    def insist(self, operation: str, *arguments: Any) -> Any:
        """For tidying up, which a cancelled task does too. None if the proxy has gone, and with it every batch."""
        try:
            call = self.start(operation, *arguments)
            call.answer.exception()
            return call.result()
        except Error:
            return None

    def close(self, reason: str | None) -> None:
        if not self.is_closed:
            self.is_closed = True
            self.link.linger()
            with contextlib.suppress(Error):  # The proxy has gone, and the host has seen its clients out.
                Call(self.link, self._handle, "close", (reason,)).result()


class RemoteAttachment(Attachment):
    def __init__(self, address: Address, timeout_s: float) -> None:
        try:
            constants = self._attach(address, timeout_s)
        except HostLost:  # A proxy that has died since the process last used it is only found out by this call.
            constants = self._attach(address, timeout_s)
        super().__init__(cast(StoreFiles, RemoteFiles(self._line, address.directory)))
        self._admit(constants.description, RemoteReader)
        self._adopt(0)
        # Another store may have taken the name since the address was made, with consumers of its own.
        self.known_consumers = address.consumers if constants.is_as_addressed else {}

    def _attach(self, address: Address, timeout_s: float) -> Constants:
        self._line = Line(address.node_id)
        try:
            return cast(Constants, self._line.ask("attach", dataclasses.replace(address, consumers={}), timeout_s))
        except BaseException:
            self._line.close(None)
            raise

    def _connect(self) -> _core.Connection:
        return self._adopt(self._line.ask("connect"))

    def _adopt(self, number: int) -> _core.Connection:
        connection = cast(_core.Connection, RemoteConnection(self._line, number))
        self._connections.append(connection)
        return connection


class RemoteFiles:
    def __init__(self, line: Line, directory: Path) -> None:
        self._read = functools.partial(line.ask, "read")
        self.directory = directory
        self.slab = SimpleNamespace(extent=lambda: (0, 0), detach=lambda: None)
        self.locks = SimpleNamespace(is_removed=functools.partial(self._read, "locks.is_removed"))

    def __getattr__(self, method: str) -> Any:
        return functools.partial(self._read, method)


class RemoteReader(Reader):
    def column(self, hold: _core.Hold, index: int) -> Any:
        return cast(RemoteHold, hold).column(index)


class RemoteConnection:
    def __init__(self, line: Line, number: int) -> None:
        self.line = line
        self._number = number

    def call(self, command: bytes, timeout: float | None = None) -> Any:
        return self.finish(self.start(command, timeout), command)

    def start(self, command: bytes, timeout: float | None) -> Call:
        return self.line.start("call", self._number, command, _seconds(timeout))

    def finish(self, call: Call, command: bytes) -> Any:
        answer = call.result()
        return RemoteHold(self, command, call.number, answer) if isinstance(answer, Held) else answer

    def write(self, opening: bytes, columns: list[Any], sample: int, timeout: float | None) -> Any:
        heads, parts = _wire.split(columns)
        return self.line.ask("write", self._number, (opening, heads, sample, _seconds(timeout)), parts=parts)

    def nudge(self) -> None:
        self.line.link.nudge()

    def settle(self) -> None:
        """The proxy does, before each read."""

    def stop(self) -> None:
        """The proxy does, at the hang-up."""

    def hang_up(self, reason: str | None) -> None:
        self.line.close(reason)


class RemoteHold:
    def __init__(self, connection: RemoteConnection, command: bytes, number: int, held: Held) -> None:
        self.is_seen = False
        self._line = connection.line
        self._number = number
        self._is_lent = held.is_lent
        self._columns: list[Any] | None = held.columns
        self.connection = connection
        self.command = command
        self.manifest = held.manifest
        self.rows = held.rows
        self.column_count = len(held.columns)

    def is_lent(self) -> bool:
        return self._is_lent

    def column(self, index: int) -> Any:
        self._line.require_open()
        if (columns := self._columns) is None:
            raise BadInput(ENDED)
        return _wire.inbound(columns[index])

    def ack(self, columns: list[Any], *arguments: Any) -> None:
        heads, parts = _wire.split(columns)
        was_lent, self._is_lent = self._is_lent, False
        try:
            self._line.ask("ack", self._number, (heads, *arguments), parts=parts)
        except Error:
            self._is_lent = was_lent
            raise
        except BaseException:
            self._is_lent = bool(self._line.insist("is_lent", self._number))
            raise
        self._columns = None

    def release(self) -> None:
        if self._is_lent:
            self._is_lent, self._columns = False, None
            _background.tidy(lambda: self._line.insist("release", self._number, self.is_seen))

    def __del__(self) -> None:
        """A batch that never reached the user goes back. This may run on one of Ray's threads, and must not wait."""
        if self._is_lent and not self.is_seen:
            with contextlib.suppress(Error):
                self._line.start("release", self._number, False).answer_unread()


def _seconds(timeout: float | None) -> float | None:
    return None if timeout is None else _checks.seconds("a timeout", timeout)
