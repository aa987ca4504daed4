"""A consumer's batches as a PyTorch dataset."""

import functools
import sys
import threading
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import IterableDataset, get_worker_info

from headrace import _call_stack
from headrace._ahead import Lookahead
from headrace._errors import BadInput
from headrace._item import Item, Use
from headrace._store import Store
from headrace._transport._background import Runner
from headrace._transport._commands import Wanted
from headrace._values import _cuda
from headrace._values._padding import Length, Pad
from headrace._values._side_stream import SideStream
from headrace._values._to_torch import Fill

__all__ = ["Dataset", "Item"]


class Dataset(IterableDataset[Item]):  # type: ignore[misc,unused-ignore]
    """Yields an `Item` for each of a consumer's batches, while a thread prepares the next.

    An item is the dict of `batch.torch(device, fill=fill, pad=pad, length=length)`. It also has the batch's `ids`,
    `keys`, `groups`, `versions`, `step`, `ack` and `minibatches`. Copies to a GPU run on a stream of their own, and an
    item is ready for the stream that is current when the loop asks for it.

    A batch is acked when the loop asks for the next, even if `islice` then ends it, or takes a snapshot after reading
    the item. The one prepared is checked, and replaced if any of it has gone stale or been dropped or cleared.
    A `break` or an exception gives back both.
    Iterate over it directly, or through `DataLoader(dataset, batch_size=None)`.
    `rank`, `replica` and `partition` are `take`'s. An empty share is yielded too, so that every rank makes every step.
    """

    def __init__(
        self,
        store: Store,
        consumer: str,
        device: torch.device | str | int | None = None,
        *,
        rank: int | None = None,
        replica: int | None = None,
        partition: str | None = None,
        fill: Fill = None,
        pad: Pad = None,
        length: Length = None,
    ) -> None:
        self._wanted = Wanted(rank, replica, partition=partition)
        store._check_take(consumer, self._wanted)
        self._store = store
        self._consumer = consumer
        self._device = device
        self._conversion: dict[str, Any] = {"fill": fill, "pad": pad, "length": length}

    def __iter__(self) -> Iterator[Item]:
        if get_worker_info() is not None:
            raise BadInput(
                "headrace.torch.Dataset cannot run in a DataLoader's worker processes: they fetch ahead of the "
                "trainer, and so would ack batches that were never trained on. Use num_workers=0; the dataset "
                "prepares the next batch in a thread of its own"
            )
        return self._batches(_cuda.resolve(self._device))  # Here, and not on the other thread.

    def _batches(self, device: torch.device) -> Iterator[Item]:
        attachment = self._store._attachment()
        runner = Runner(attachment.nudge)
        ahead = Lookahead[Item](runner.submit, lambda item: item._use.batch)
        has_had_end = False

        def prepare() -> Item | None:
            nonlocal has_had_end
            item = self._prepare(device, confirms=has_had_end)
            has_had_end |= item is None
            copies.end_batch()
            return item

        def count_this_step(thread: threading.Thread) -> None:
            if use is not None and threading.current_thread() is thread and not _call_stack.is_interrupted():
                use.count_as_trained()

        helper = runner.submit(attachment.seat)
        use: Use | None = None
        before_snapshot = functools.partial(count_this_step, threading.current_thread())
        attachment.before_snapshot.append(before_snapshot)
        try:
            if threading.current_thread() is not threading.main_thread():
                attachment.delegate(helper.result())
            # It pins the store's memory, which must not count against a batch's `ack_timeout`.
            copies = runner.submit(lambda: SideStream(device, attachment.uploader)).result()
            while True:
                # A worker that holds a batch is not kept waiting for others' to come back, so its end is not final.
                if (item := ahead.renewed()) is None:
                    ahead.begin(prepare)
                    if (item := ahead.result()) is None:
                        return
                use, asked_at = item._use, _call_stack.position()
                copies.hand_over(dict.values(item))
                ahead.begin(prepare)
                use.batch._hold.is_seen = True
                try:
                    yield item
                except GeneratorExit:
                    if _call_stack.is_asking_again(sys._getframe().f_back, asked_at):
                        use.count_as_trained()
                    raise
                use.batch._finish()
        finally:
            attachment.before_snapshot.remove(before_snapshot)
            runner.close()
            ahead.cancel()
            if use is not None:
                use.batch.release()

    def _prepare(self, device: torch.device, *, confirms: bool) -> Item | None:
        batch = self._store._take(self._consumer, self._wanted, None, confirms)
        if batch is None:
            return None
        try:
            return Item(batch.torch(device, **self._conversion), batch, Use(batch))
        except BaseException:
            batch.release()
            raise
