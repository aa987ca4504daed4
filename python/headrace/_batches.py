"""Loops over batches, in which asking for the next acks the last, and leaving early releases it."""

from collections.abc import Awaitable, Callable, Generator

from typing_extensions import Self

from headrace._batch import Batch


def iterate(take: Callable[[], Batch | None], partition: bytes | None = None) -> Generator[Batch, None, None]:
    """With a partition, which is empty for any, each ack asks for the next batch too."""
    batch = None
    try:
        while (batch := batch or take()) is not None:
            batch._hold.is_seen = True
            yield batch
            batch = batch._finish(partition) if partition is not None and batch._may_bring_next() else batch._finish()
    finally:
        if batch is not None:
            batch.release()


class AsyncBatches:
    """Not a generator, which would release its batch only when the event loop got round to closing it."""

    def __init__(self, take: Callable[[], Awaitable[Batch | None]]) -> None:
        self._take = take
        self._batch: Batch | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Batch:
        try:
            if self._batch is not None and self._batch._hold.is_lent():
                await self._batch.aack()
        finally:
            self._release()
        self._batch = await self._take()
        if self._batch is None:
            raise StopAsyncIteration
        return self._batch

    async def aclose(self) -> None:
        self._release()

    def __del__(self) -> None:
        self._release()

    def _release(self) -> None:
        batch, self._batch = self._batch, None
        if batch is not None:
            batch.release()
