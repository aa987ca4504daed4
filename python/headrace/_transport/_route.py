"""All that differs between a store on this machine and one on another."""

from pathlib import Path
from typing import Any, Protocol

from headrace import _core
from headrace._transport._entrance import Entrance


class Route(Protocol):
    # None if values come over a network.
    slab: _core.Slab | None

    def connect(self) -> _core.Connection:
        """A new client."""

    def word(self, offset: int) -> int:
        """Of the catalog."""

    def is_host_alive(self) -> bool: ...

    def is_removed(self) -> bool:
        """If so, it has no new clients."""

    def entrance(self) -> Entrance | None:
        """None unless the store listens."""

    def stats(self) -> dict[str, Any]: ...

    def meta(self) -> bytes: ...

    def snapshot(self, connection: _core.Connection, path: Path, meta: bytes) -> None: ...

    def restore(self, connection: _core.Connection, path: Path) -> None: ...

    def close(self) -> None:
        """Comes before the clients hang up."""
