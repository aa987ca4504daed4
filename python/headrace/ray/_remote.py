"""An attachment to a store on another machine.

`Store` and `Batch` run unchanged over it, and so check their arguments and prepare their columns here. Only the parts
that touch shared memory are replaced, each by one that has the same methods and asks the proxy.
"""

import contextlib
import functools
import weakref
from collections.abc import Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from headrace import _core
from headrace._errors import BadInput, Error, HostLost
from headrace._transport import _background
from headrace._transport._attachment import Attachment
from headrace._transport._files import StoreFiles
from headrace._values import _checks
from headrace.ray import _wire
from headrace.ray._address import Address
from headrace.ray._agent import ENDED, Admission, Held
from headrace.ray._link import Call, link_to

_SETTLE_S = 10.0


class Line:
    """One handle's calls."""

    def __init__(self, node_id: str) -> None:
        self.link = link_to(node_id)
        self.is_closed = False
        self._handle = next(self.link.handles)
        self._unsettled: set[Future[Any]] = set()

    def require_open(self) -> None:
        if self.is_closed:
            raise BadInput("the store is closed")

    def new_call(self) -> Call:
        """Calls overtake each other, so this first waits for any that were only told."""
        self.require_open()
        if self._unsettled:
            wait(list(self._unsettled), _SETTLE_S)
        return Call(self.link, self._handle)

    def start(self, operation: str, *arguments: Any, parts: Sequence[Any] = ()) -> Call:
        return self.new_call().send(operation, arguments, parts)

    def tell(self, operation: str, *arguments: Any) -> None:
        """For a finalizer, which may run on one of Ray's threads, and must not wait."""
        with contextlib.suppress(Error):
            self.require_open()
            call = Call(self.link, self._handle).send(operation, arguments)
            self._unsettled.add(call.answer)
            call.answer.add_done_callback(self._unsettled.discard)
            call.answer_unread()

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
                Call(self.link, self._handle).send("close", (reason,)).result()


class RemoteAttachment(Attachment):
    def __init__(self, address: Address, timeout_s: float) -> None:
        try:
            admission = self._attach(address, timeout_s)
        except HostLost:  # A proxy that has died since the process last used it is only found out by this call.
            admission = self._attach(address, timeout_s)
        super().__init__(cast(StoreFiles, RemoteFiles(self._line, address.directory)))
        self._admit(admission.description, admission.rewinds)
        self._adopt(0)

    def stats(self) -> dict[str, Any]:
        return cast("dict[str, Any]", self._line.ask("stats"))

    def _attach(self, address: Address, timeout_s: float) -> Admission:
        self._line = Line(address.node_id)
        try:
            return cast(Admission, self._line.ask("attach", address, timeout_s))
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
        self.slab = SimpleNamespace(extent=lambda: (0, 0, 0), detach=lambda: None)
        self.locks = SimpleNamespace(is_removed=functools.partial(self._read, "locks.is_removed"))

    def __getattr__(self, method: str) -> Any:
        return functools.partial(self._read, method)


class RemoteConnection:
    is_failing = False

    def __init__(self, line: Line, number: int) -> None:
        self.line = line
        self.holds: set[weakref.ref[RemoteHold]] = set()
        self._number = number

    def call(self, command: bytes, timeout: float | None = None) -> Any:
        call = self.line.new_call()
        try:
            self.send(call, command, timeout)
            return self.finish(call, command)
        except Error:
            raise
        except BaseException:
            call.cancel()  # Ctrl-C may have come after the answer.
            raise

    def send(self, call: Call, command: bytes, timeout: float | None) -> None:
        call.send("call", (self._number, command, _seconds(timeout)))

    def finish(self, call: Call, command: bytes) -> Any:
        answer = call.result()
        return RemoteHold(self, command, call.number, answer) if isinstance(answer, Held) else answer

    def write(self, opening: bytes, columns: list[Any], sample: int, timeout: float | None) -> Any:
        heads, parts = _wire.split(columns)
        return self.line.ask("write", self._number, (opening, heads, sample, _seconds(timeout)), parts=parts)

    def holds_batch(self, forgotten: list[bytes] | None) -> bool:
        holds = filter(None, (hold() for hold in list(self.holds)))
        return any(hold.is_lent() and (forgotten is None or forgotten is hold.forgotten) for hold in holds)

    def nudge(self) -> None:
        self.line.link.nudge()

    def settle(self) -> None:
        """The proxy does, before it reads the counters."""

    def stop(self) -> None:
        """The proxy does, at the hang-up."""

    def hang_up(self, reason: str | None) -> None:
        self.line.close(reason)


class RemoteHold:
    _is_lent = False  # If Ctrl-C cuts `__init__` short, the call is cancelled.

    def __init__(self, connection: RemoteConnection, command: bytes, number: int, held: Held) -> None:
        self.is_seen = False
        self._line = connection.line
        self._number = number
        self._has_ended = False
        self.forgotten: list[bytes] = []
        self._columns: list[Any] | None = held.columns
        self.connection = connection
        self.command = command
        self.manifest = held.manifest
        self.rows = held.rows
        self.column_count = len(held.columns)
        self._is_lent = held.is_lent

    def is_lent(self) -> bool:
        return self._is_lent

    def has_ended(self) -> bool:
        return self._has_ended

    def loan(self, forgotten: list[bytes]) -> "RemoteLoan":
        self.forgotten = forgotten
        self.connection.holds.add(weakref.ref(self, self.connection.holds.discard))
        return RemoteLoan(self)

    def array(self, _index: int) -> None:
        """The reader makes it of `values`."""

    def values(self, index: int, _unit_bytes: int) -> Any:
        self._line.require_open()
        if (columns := self._columns) is None:
            raise BadInput(ENDED)
        return memoryview(columns[index]).toreadonly()

    def ack(self, columns: list[Any], flags: int, options: bytes, fields_after: bytes, _then_take: bytes = b"") -> None:
        """It never brings the next batch, which a loop fetches ahead instead."""
        heads, parts = _wire.split(columns)
        was_lent, self._is_lent = self._is_lent, False
        try:
            self._line.ask("ack", self._number, (heads, flags, options, fields_after), parts=parts)
        except Error:
            self._is_lent = was_lent
            raise
        except BaseException:
            self._is_lent = bool(self._line.insist("is_lent", self._number))
            self._has_ended = not self._is_lent
            raise
        self._columns, self._has_ended = None, True

    def release(self) -> None:
        if self._is_lent:
            self._is_lent, self._columns = False, None
            _background.tidy(self._release)

    def abandon(self) -> None:
        if self._is_lent:
            self._is_lent, self._columns = False, None
            has_failed = self.is_seen and self.connection.is_failing
            self._line.tell("release", self._number, has_failed)
            if self.is_seen and not has_failed:
                self.forgotten.append(self.manifest)
            self._has_ended = True

    __del__ = abandon

    def _release(self) -> None:
        try:
            self._line.insist("release", self._number, self.is_seen)
        finally:
            self._has_ended = True


class RemoteLoan(NamedTuple):
    hold: RemoteHold

    def __del__(self) -> None:
        self.hold.abandon()


def _seconds(timeout: float | None) -> float | None:
    return None if timeout is None else _checks.seconds("a timeout", timeout)
