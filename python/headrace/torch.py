"""A consumer's batches as a PyTorch dataset."""

import threading
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import IterableDataset, get_worker_info

from headrace._batch import Batch
from headrace._errors import BadInput
from headrace._store import Store
from headrace._transport._background import Errand, Runner, tidy
from headrace._transport._commands import Wanted
from headrace._values import _cuda
from headrace._values._to_torch import Fill

__all__ = ["Dataset"]

_Prepared = tuple[Batch, dict[str, Any]] | None


class Dataset(IterableDataset[dict[str, Any]]):  # type: ignore[misc,unused-ignore]
    """Yields `batch.torch(device, fill=fill)` for each of a consumer's batches, while a thread prepares the next.

    A batch is acked when the next is asked for, so only after the step that used it. The one prepared is then checked,
    and replaced if any of it has gone stale or been dropped or cleared. Leaving the loop early gives back both.
    Iterate over it directly, or through `DataLoader(dataset, batch_size=None)`.
    `rank` and `partition` are `take`'s. An empty share is yielded too, so that every rank makes every step.
    """

    def __init__(
        self,
        store: Store,
        consumer: str,
        device: torch.device | str | int | None = None,
        *,
        rank: int | None = None,
        partition: str | None = None,
        fill: Fill = None,
    ) -> None:
        store._check_take(consumer, Wanted(rank, partition=partition))
        self._store = store
        self._consumer = consumer
        self._device = device
        self._fill = fill
        self._rank = rank
        self._partition = partition

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if get_worker_info() is not None:
            raise BadInput(
                "headrace.torch.Dataset cannot run in a DataLoader's worker processes: they fetch ahead of the "
                "trainer, and so would ack batches that were never trained on. Use num_workers=0; the dataset "
                "prepares the next batch in a thread of its own"
            )
        return self._batches(_cuda.resolve(self._device))  # Here, and not on the other thread.

    def _batches(self, device: torch.device) -> Iterator[dict[str, Any]]:
        attachment = self._store._attachment()
        runner = Runner(attachment.nudge)

        has_had_end = False

        def look_ahead() -> Errand[_Prepared]:
            return runner.submit(lambda: self._prepare(device, confirms=has_had_end))

        helper = runner.submit(attachment.seat)
        batch, ahead = None, look_ahead()
        try:
            if threading.current_thread() is not threading.main_thread():
                attachment.delegate(helper.result())
            while True:
                # A worker that holds a batch is not kept waiting for others' to come back, so its end is not final.
                if batch is not None and ((early := ahead.result()) is None or not early[0]._renew()):
                    has_had_end |= early is None
                    ahead = look_ahead()
                if (prepared := ahead.result()) is None:
                    return
                batch, tensors = prepared
                ahead = look_ahead()
                batch._hold.is_seen = True
                yield tensors
                batch._finish()
        finally:
            ahead.abort()
            runner.close()
            tidy(lambda: _give_back(ahead))
            if batch is not None:
                batch.release()

    def _prepare(self, device: torch.device, *, confirms: bool) -> _Prepared:
        batch = self._store._take(self._consumer, Wanted(self._rank, partition=self._partition), None, confirms)
        if batch is None:
            return None
        try:
            return batch, batch.torch(device, fill=self._fill)
        except BaseException:
            batch.release()
            raise


def _give_back(ahead: Errand[_Prepared]) -> None:
    if ahead.has_succeeded() and (unused := ahead.result()) is not None:
        unused[0].release()
