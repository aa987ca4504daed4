"""Loops over a remote store's batches, in which the next crosses the network during the work on this one.

Only a batch that is ready is fetched ahead, so none is taken from a worker that waits, and the end of the stream is
left for the worker's own take to find. The host checks it again as it is handed over. One that is not used goes back
unseen, and does not count as a delivery.
A loop that is left early ends that fetch first, which might else be lent the very batch that the loop gives back.
"""

import contextlib
import struct
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import cast

from headrace import _batches
from headrace._batch import Batch, give_back
from headrace._errors import Error
from headrace._layout import Command
from headrace._tasks import Team, Worker, running_task
from headrace._transport import _aio, _background
from headrace._transport._attachment import Attachment
from headrace._values._spec import Consumer
from headrace.ray._link import Call
from headrace.ray._remote import RemoteHold

# Past this, a step gains little by the overlap, and keeps a batch from workers that could start on it.
LONGEST_STEP_S = 5.0

_HEAD = struct.Struct("<i")


def suits(consumer: Consumer) -> bool:
    """An early take could let a batch go stale, run down its clock, use up a try, change the draws, or come short."""
    options = consumer.max_staleness, consumer.ack_timeout, consumer.max_deliveries, consumer.seed, consumer.max_wait
    return all(option is None for option in options)


class _Ahead:
    def __init__(self) -> None:
        self.call: Call | None = None
        self._last: Batch | None = None
        self._is_fetching = False
        self._expiry: threading.Timer | None = None
        self._step_began = time.monotonic()
        self._is_step_short = True

    def has_ended(self) -> bool:
        """Whether the loop has neither a batch in hand nor one on its way."""
        last = self._last
        return not self._is_fetching and (last is None or last._hold.has_ended())

    def follow(self, batch: Batch | None) -> Batch | None:
        """Fetches the batch after this one, as the same worker."""
        self._step_began = time.monotonic()
        self._last = batch
        self._is_fetching = batch is not None and self._is_step_short and suits(batch._stage.consumer)
        if batch is not None and self._is_fetching:
            hold = cast(RemoteHold, batch._hold)
            head = _HEAD.pack(_HEAD.unpack_from(hold.command)[0] & ~Command.INHERITS | Command.AHEAD)
            with contextlib.suppress(Error):
                self.call = hold.connection.line.new_call()
                hold.connection.send(self.call, head + hold.command[_HEAD.size :], 0)
            self._expiry = threading.Timer(LONGEST_STEP_S, self._give_back)
            self._expiry.daemon = True
            self._expiry.start()
        if batch is not None:
            batch._hold.is_seen = True
        return batch

    def end_step(self) -> None:
        """Waits for a batch that is on its way back: the next take might else be told the end, and leave it behind."""
        self._is_step_short = time.monotonic() - self._step_began < LONGEST_STEP_S
        expiry, self._expiry = self._expiry, None
        if expiry is not None and expiry is not threading.current_thread():
            expiry.cancel()
            if expiry.is_alive():
                expiry.join()

    def claim(self) -> Batch | None:
        """None if no batch was ready, or it is no longer fit. Any error is left for the worker's own take to meet."""
        call, last = self.call, self._last
        if call is not None and last is not None:
            previous = cast(RemoteHold, last._hold)
            with contextlib.suppress(Error):
                hold = previous.connection.finish(call, previous.command)  # None if its consumer has been removed.
                batch: Batch | None = hold and Batch(last._store, last._attachment, last._stage, hold)
                if batch and batch._renew():
                    self._last, self.call = batch, None
                    return batch
        self.call, self._is_fetching = None, False
        return None

    def close(self) -> None:
        _background.tidy(self._close)

    def _close(self) -> None:
        self.end_step()
        self._give_back()
        self._last = None

    def _give_back(self) -> None:
        call, self.call = self.call, None
        if call is not None:
            call.cancel()
        self._is_fetching = False


def iterate(take: Callable[[], Batch | None]) -> Iterator[Batch]:
    def take_next() -> Batch | None:
        ahead.end_step()
        batch = None
        try:
            batch = ahead.claim() or take()
            return ahead.follow(batch)
        except BaseException:
            ahead.close()
            give_back(batch)
            raise

    with contextlib.closing(_batches.iterate(take_next)) as batches, contextlib.closing(_Ahead()) as ahead:
        for batch in batches:  # noqa: UP028 - `yield from` would close `batches` first.
            yield batch


class AsyncBatches(_batches.AsyncBatches):
    def __init__(
        self, take: Callable[[], Awaitable[Batch | None]], attachment: Attachment, team: Team, partition: str | None
    ) -> None:
        async def take_next() -> Batch | None:
            ahead.end_step()
            batch = None
            try:
                if ahead.call is not None:
                    batch = await _aio.run(attachment, team, lambda _: ahead.claim(), undo=give_back)
                batch = batch or await take()
                ahead.follow(batch)
                team.note(ahead, Worker(running_task()), partition)
            except BaseException:
                ahead.close()
                give_back(batch)
                raise
            return batch

        self._ahead = ahead = _Ahead()
        super().__init__(take_next)

    async def aclose(self) -> None:
        self._ahead.close()
        await super().aclose()

    def __del__(self) -> None:
        self._ahead.close()
        super().__del__()
