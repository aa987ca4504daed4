"""Loops over a remote store's batches, in which the next crosses the network during the work on this one.

Only a batch that is ready is fetched ahead, so none is taken from a worker that waits, and the end of the stream is
left for the worker's own take to find.
"""

import contextlib
import time
from collections.abc import Callable, Iterator

from headrace import _batches
from headrace._ahead import Lookahead
from headrace._batch import Batch, give_back
from headrace._errors import Error
from headrace._layout import Command
from headrace._transport import _commands
from headrace._transport._attachment import Attachment
from headrace._transport._commands import Wanted
from headrace._values._spec import Consumer

# Past this, a step gains little by the overlap, and keeps a batch from workers that could start on it.
LONGEST_STEP_S = 5.0


def suits(consumer: Consumer) -> bool:
    """An early take could let a batch go stale, run down its clock, use up a try, change the draws, or come short."""
    options = consumer.max_staleness, consumer.ack_timeout, consumer.max_deliveries, consumer.seed, consumer.max_wait
    return all(option is None for option in options)


class Steps:
    def __init__(self, attachment: Attachment, wanted: Wanted) -> None:
        self.is_fetching = False
        self._ahead = Lookahead[Batch](attachment.submit_alone, lambda batch: batch)
        self._wanted = wanted
        self._last: Batch | None = None
        self._began = time.monotonic()
        self._was_short = True

    def has_ended(self) -> bool:
        """Whether the loop has neither a batch in hand nor one on its way."""
        return not self._ahead.is_busy() and (self._last is None or self._last._hold.has_ended())

    def begin(self, batch: Batch | None) -> Batch | None:
        self._began, self._last, self.is_fetching = time.monotonic(), batch, False
        if batch is not None:
            wanted = self._wanted
            self.is_fetching = self._was_short and suits(batch._stage.consumer)
            if self.is_fetching:
                self._ahead.begin(lambda: _take_beside(batch, wanted), LONGEST_STEP_S)
            batch._hold.is_seen = True
        return batch

    def end(self) -> None:
        self._was_short = time.monotonic() - self._began < LONGEST_STEP_S

    def claim(self) -> Batch | None:
        """Any error is left for the worker's own take to meet."""
        with contextlib.suppress(Error):
            return self._ahead.renewed() if self.is_fetching else None
        return None

    def close(self) -> None:
        """It can begin again."""
        self._ahead.cancel()
        self.is_fetching, self._last = False, None


def _take_beside(batch: Batch, wanted: Wanted) -> Batch | None:
    """As the same worker, if one is ready."""
    hold = None
    with contextlib.suppress(Error):
        hold = batch._hold.connection.call(_commands.take(batch._stage.index, wanted, Command.AHEAD), 0)
    return None if hold is None else Batch(batch._store, batch._attachment, batch._stage, hold)


def iterate(take: Callable[[], Batch | None], attachment: Attachment, wanted: Wanted) -> Iterator[Batch]:
    def take_next() -> Batch | None:
        steps.end()
        batch = None
        try:
            batch = steps.claim() or take()
            return steps.begin(batch)
        except BaseException:
            steps.close()
            give_back(batch)
            raise

    with (
        contextlib.closing(_batches.iterate(take_next)) as batches,
        contextlib.closing(Steps(attachment, wanted)) as steps,
    ):
        for batch in batches:  # noqa: UP028 - `yield from` would close `batches` first.
            yield batch
