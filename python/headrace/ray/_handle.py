"""A `Store` that attaches through shared memory where it can, and through Ray elsewhere."""

import atexit
import functools
import threading
from collections.abc import AsyncIterator, Iterator
from typing import Any, cast

from headrace import _exits, _lifetime, _tasks
from headrace._batch import Batch
from headrace._host._child import Host
from headrace._store import Store
from headrace._transport import _background
from headrace._transport._attachment import Attachment
from headrace.ray import _ahead
from headrace.ray._address import Address
from headrace.ray._keeper import Owner
from headrace.ray._remote import RemoteAttachment

_created: set["_Lifetime"] = set()


class _Lifetime(_lifetime.Lifetime):
    def __init__(self, address: Address, owner: Owner | None) -> None:
        super().__init__(address.directory, cast(Host | None, owner))
        self._address = address
        if owner is not None:
            _created.add(self)

    def close(self, error: BaseException | None, *, drain: bool = True) -> None:
        _background.tidy(functools.partial(super().close, error, drain=drain))
        _created.discard(self)

    def _open(self, timeout_s: float) -> Attachment:
        if self._address.is_within_reach():
            return super()._open(timeout_s)
        return RemoteAttachment(self._address, timeout_s)

    def _finalize(self) -> None:
        """A handle may be collected on one of Ray's own threads, which must not wait for an answer from Ray."""
        if isinstance(self.attachment, RemoteAttachment):
            threading.Thread(target=self.close, args=[None], name="headrace-close", daemon=True).start()
        else:
            super()._finalize()


@atexit.register
def _close_before_ray_does() -> None:
    """Ray's own hook, which was registered first and so runs later, would make a clean exit look like a death."""
    error = _exits.fatal_error()
    for lifetime in sorted(_lifetime._lifetimes, key=_created.__contains__):
        if lifetime in _created or isinstance(lifetime.attachment, RemoteAttachment):
            lifetime.close(error)


class Handle(Store):
    def __init__(self, address: Address, owner: Owner | None = None) -> None:
        super().__init__(_Lifetime(address, owner))
        self._address = address

    def batches(self, consumer: str, **options: Any) -> Iterator[Batch]:
        plain = super().batches(consumer, **options)
        return _ahead.iterate(lambda: self.take(consumer, **options)) if self._fetches_ahead(consumer) else plain

    def abatches(self, consumer: str, **options: Any) -> AsyncIterator[Batch]:
        plain = super().abatches(consumer, **options)
        if not self._fetches_ahead(consumer):
            return plain
        attachment = self._attachment()
        team = _tasks.team_of(attachment, consumer, options.get("rank"), options.get("replica"))
        return _ahead.AsyncBatches(lambda: self.atake(consumer, **options), attachment, team, options.get("partition"))

    def __reduce__(self) -> tuple[Any, ...]:
        return Handle, (self._address,)

    def __repr__(self) -> str:
        return f"<Store {self._address.directory} on the Ray node {self._address.node_id[:8]}>"

    def _fetches_ahead(self, consumer: str) -> bool:
        attachment = self._attachment()
        return isinstance(attachment, RemoteAttachment) and _ahead.suits(attachment.stage(consumer).consumer)
