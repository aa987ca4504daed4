"""Reaches a store over the network."""

import os
import time
from pathlib import Path
from typing import Any

from headrace import _core
from headrace._errors import BadInput, Error, HostLost, Timeout
from headrace._layout import Network
from headrace._network import _snapshots
from headrace._network._dialogue import Dialogue, NotTheStore, dial
from headrace._network._link import DIAL_S, Link
from headrace._network._reading import Reading
from headrace._transport import _commands, _watch
from headrace._transport._attachment import Attachment
from headrace._transport._entrance import Entrance
from headrace._transport._stats import stats_of
from headrace._transport._wire import Decoder, encode_int
from headrace._values import _spec_text

_POLL_S = 0.1
_KNOCK_S = 0.5
_STATS, _META = encode_int(Network.STATS), encode_int(Network.META)


class RemoteRoute:
    """What a local client reads from the files, this asks through a monitor: a connection that is no client.

    With `has_paths`, snapshots are files of the store's machine.
    """

    slab: _core.Slab | None = None

    def __init__(self, entrance: Entrance, timeout_s: float, *, has_paths: bool) -> None:
        self._entrance, self._has_paths = entrance, has_paths
        with Dialogue(entrance, timeout_s) as dialogue:
            spec = _spec_text.decode(
                Decoder(dialogue.hello(os.urandom(Network.ID_BYTES), flags=Network.MONITOR)).text()
            )
            self._grace_s = spec["grace"]
            self._monitors_link = link = Link(entrance, self._grace_s, is_monitor=True)
            link.adopt(dialogue)
        self._monitor = _core.Connection.over(link.line, link)

    def connect(self) -> _core.Connection:
        try:
            link = Link(self._entrance, self._grace_s)
        except OSError as error:
            raise Error(f"cannot make a client of the store at {self._entrance.address}: {error.strerror}") from error
        return _core.Connection.over(link.line, link)

    def word(self, offset: int) -> int:
        return Decoder(self._monitor.call(encode_int(Network.WORD) + encode_int(offset))).int64()

    def is_host_alive(self) -> bool:
        return Reading(self._monitor.call(_STATS)).is_served()

    def is_removed(self) -> bool:
        """A gateway whose store has gone stays for those who are in, and listens no more."""
        try:
            dial(self._entrance.address, _KNOCK_S).close()
        except OSError as error:
            return isinstance(error, ConnectionRefusedError) and self._monitors_link.is_established()
        return False

    def entrance(self) -> Entrance:
        return self._entrance

    def stats(self) -> dict[str, Any]:
        reading = Reading(self._monitor.call(_STATS))
        return stats_of(reading, reading.partitions)

    def meta(self) -> bytes:
        return bytes(Decoder(self._monitor.call(_META)).data())

    def snapshot(self, connection: _core.Connection, path: Path, meta: bytes) -> None:
        if self._has_paths:
            connection.call(_commands.snapshot(bytes(path), meta))
        else:
            connection.settle()
            _snapshots.save(self._entrance, self._grace_s, path, meta)

    def restore(self, connection: _core.Connection, path: Path) -> None:
        if self._has_paths:
            connection.call(_commands.restore(bytes(path)))
        else:
            _snapshots.restore(self._entrance, self._grace_s, path)

    def close(self) -> None:
        self._monitor.stop()
        self._monitor.hang_up(None)


def attach_at(entrance: Entrance, timeout_s: float, *, has_paths: bool) -> Attachment:
    """Waits for the store to listen, and to have a host."""
    deadline = time.monotonic() + timeout_s
    while True:
        state = f"the store at {entrance.address} has no host that answers"
        patience_s = min(max(deadline - time.monotonic(), _watch.ANSWER_S), DIAL_S)
        try:
            attachment = Attachment(RemoteRoute(entrance, patience_s, has_paths=has_paths))
        except NotTheStore as error:
            raise BadInput(str(error)) from None
        except (OSError, HostLost) as error:
            state = f"there is no store at {entrance.address} ({getattr(error, 'strerror', None) or error})"
        else:
            if attachment.is_admitted(max(0, deadline - time.monotonic())):
                return attachment
        if time.monotonic() >= deadline:
            raise Timeout(f"{state}, after {timeout_s} s")
        time.sleep(_POLL_S)
