"""Reaches a store through shared memory."""

import errno
import time
from pathlib import Path
from typing import Any

from headrace import _core
from headrace._errors import Error, HostLost, StoreFull, Timeout
from headrace._layout import Limits
from headrace._transport import _commands
from headrace._transport._attachment import Attachment
from headrace._transport._entrance import Entrance
from headrace._transport._files import OlderFiles, StoreFiles
from headrace._transport._stats import partitions_in, stats_of
from headrace._transport._watch import Watch

_POLL_S = 0.01


class LocalRoute:
    def __init__(self, files: StoreFiles) -> None:
        self.slab: _core.Slab | None = files.slab
        self._files = files
        self._watch = Watch(files)

    def connect(self) -> _core.Connection:
        files = self._files
        if self.is_removed():
            raise HostLost(f"the store {files.directory} has gone")
        try:
            return _core.Connection(files.descriptor, files.control, files.slab, self._watch)
        except OSError as error:
            if error.errno == errno.EUSERS:
                raise Error(f"the store has {Limits.CLIENTS} clients, which is the limit; each thread is one") from None
            kind = StoreFull if error.errno == errno.ENOSPC else Error
            raise kind(f"cannot make a client's file in {files.directory}: {error.strerror}") from error

    def word(self, offset: int) -> int:
        return self._files.word(offset)

    def is_host_alive(self) -> bool:
        return self._files.is_host_alive()

    def is_removed(self) -> bool:
        return self._files.locks.is_removed()

    def entrance(self) -> Entrance | None:
        return self._files.entrance()

    def stats(self) -> dict[str, Any]:
        return stats_of(self._files, partitions_in(self._files))

    def meta(self) -> bytes:
        return self._files.meta()

    def snapshot(self, connection: _core.Connection, path: Path, meta: bytes) -> None:
        connection.call(_commands.snapshot(bytes(path), meta))

    def restore(self, connection: _core.Connection, path: Path) -> None:
        connection.call(_commands.restore(bytes(path)))

    def close(self) -> None:
        """The slab goes before the clients do, since the host may reuse their pages as soon as they have."""
        self._files.slab.detach()


def attach_to(directory: Path, timeout_s: float) -> Attachment:
    """Waits for the store to have a host."""
    deadline = time.monotonic() + timeout_s
    while True:
        state = f"there is no store at {directory}"
        try:
            files = StoreFiles(directory)
        except FileNotFoundError:
            pass
        except OlderFiles as error:
            state = f"{error}; no host of this release has resumed the store"
        except OSError as error:
            raise Error(f"cannot open the store {directory}: {error.strerror}") from error
        else:
            if files.is_host_alive():
                attachment = Attachment(LocalRoute(files))
                if attachment.is_admitted(max(0, deadline - time.monotonic())):
                    return attachment
            state = f"the store {directory} has no host that answers"
        if time.monotonic() >= deadline:
            raise Timeout(f"{state}, after {timeout_s} s")
        time.sleep(_POLL_S)
