import contextlib
import functools
import itertools
from collections.abc import Iterator
from types import TracebackType
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from headrace import _core, _epochs
from headrace._errors import BadInput, BatchExpired, HostLost
from headrace._layout import Command, Fact
from headrace._minibatch import Minibatch
from headrace._samples import Samples
from headrace._transport import _commands
from headrace._transport._attachment import Attachment, Stage
from headrace._transport._facts import fact_in
from headrace._transport._writer import Columns
from headrace._values import _checks

_VERDICTS = {"retry": Command.VERDICT_RETRY, "drop": Command.VERDICT_DROP, "again": Command.VERDICT_AGAIN}


class Batch(Samples):
    """Samples lent to one worker, until it acks or releases them, or dies. Any of its threads may do either.

    `with batch:` acks at the end, or releases on an exception. A batch that nothing refers to any more is given back.
    """

    __slots__ = ("_loan", "_stage")

    def __init__(self, store: object, attachment: Attachment, stage: Stage, hold: _core.Hold) -> None:
        self._stage = stage
        self._loan = hold.loan(stage.forgotten)
        Samples.__init__(self, store, attachment, stage.column_of, hold)

    @property
    def step(self) -> int | None:
        """The step that this is a share of, from 0; None if it was taken with no rank."""
        step = fact_in(self._hold.manifest, Fact.STEP)
        return None if step is None else int(step[0])

    @property
    def partition(self) -> str | None:
        """None for samples that were put without one, and for a mix: see `partitions`."""
        return cast("str | None", fact_in(self._hold.manifest, Fact.PARTITION))

    @property
    def probabilities(self) -> NDArray[np.float64] | None:
        """Each row's chance in one draw, for importance weights; None unless the order is random."""
        return cast("NDArray[np.float64] | None", fact_in(self._hold.manifest, Fact.PROBABILITY))

    @property
    def starts(self) -> NDArray[np.int64] | None:
        """The step of its sample at which each row's chunk begins; None without `chunk`."""
        return cast("NDArray[np.int64] | None", fact_in(self._hold.manifest, Fact.START))

    def minibatches(
        self,
        size: int | None = None,
        *,
        max_tokens: int | None = None,
        epochs: int = 1,
        shuffle: bool = False,
        seed: int | None = None,
    ) -> Iterator[Minibatch]:
        """Yields parts that read like batches, and between them have each row once in each epoch.

        Under `ranks`, every rank gets the same number of parts, whatever its seed. A part is empty only if the share
        has fewer rows than that. A share that would otherwise need more parts is cut in order of length.

        Args:
            size: the most rows in a part.
            max_tokens: the most that a part's lengths add up to; a longer row comes alone. They are those of the
                consumer's `length_field`. Without one, or ranks, a row is as long as its longest ragged input.
            shuffle: take the rows in a new random order for each epoch.
            seed: make those orders repeatable. Replicas get the same orders without one. Java's differ.
        """
        parts = _epochs.rows_of_parts(self, self._stage.consumer, size, max_tokens, epochs, shuffle, seed)
        return (Minibatch(self, rows) for rows in parts)

    def ack(
        self,
        columns: Columns | None = None,
        *,
        retry: ArrayLike | None = None,
        delay: float | None = None,
        drop: ArrayLike | None = None,
        again: ArrayLike | None = None,
        priorities: ArrayLike | None = None,
        version: int | None = None,
    ) -> None:
        """Done, with this stage's results, one for each row. If it is refused, nothing has changed.

        `retry` and `drop` are boolean masks: those rows are given back, or removed for every consumer, instead.
        Retried rows wait for `delay` seconds: by default 1, and twice as long each time, up to a minute.
        `again` is a mask of rows whose results land, and that come back to this consumer for another turn. That is no
        redelivery, later stages wait for the last turn, and the sample keeps the version of its first.
        `priorities` are the rows' new ones, as `prioritize` would set them.
        `version` is that of these results. A sample has the lowest among the writes whose values it holds.
        """
        hold = self._hold
        flags, options = 0, b""
        if not (retry is drop is again is delay is priorities is version is None):
            masks = {"retry": retry, "drop": drop, "again": again}
            flags, options = _ack_options(hold.rows, masks, delay, priorities, version)
        prepared: list[_core.Column] = []
        if columns is not None and hold.is_lent():
            _, prepared = self._attachment.writer.prepare(hold.connection, columns, hold.rows)
        self._read.clear()
        try:
            hold.ack(prepared, flags, options, self._stage.fields_after_ack)
        except BatchExpired:
            self.release()
            raise

    async def aack(
        self,
        columns: Columns | None = None,
        *,
        retry: ArrayLike | None = None,
        delay: float | None = None,
        drop: ArrayLike | None = None,
        again: ArrayLike | None = None,
        priorities: ArrayLike | None = None,
        version: int | None = None,
    ) -> None:
        """`ack`, for asyncio. If it is cancelled, the batch is either acked or still held."""
        from headrace._transport import _aio  # noqa: PLC0415

        # An ack with no results never waits for room, and must not queue behind one that does.
        kind = ("ack", self._stage.index, columns is None)
        ack = functools.partial(
            self.ack, columns, retry=retry, delay=delay, drop=drop, again=again, priorities=priorities, version=version
        )
        await _aio.run(self._attachment, kind, lambda _: ack())

    def release(self) -> None:
        """Gives the samples back, for any worker to take. Does nothing if the batch is no longer held."""
        self._read.clear()
        with contextlib.suppress(HostLost):
            self._hold.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is None:
            self._finish()
        else:
            self.release()

    def __reduce__(self) -> tuple[Any, ...]:
        raise BadInput("a batch belongs to the process that took it, and cannot be pickled; its fields can")

    def __repr__(self) -> str:
        return f"<Batch of {len(self)}: {', '.join(self._stage.column_of)}>"

    def _renew(self) -> bool:
        """Whether a batch that was taken ahead is still fit to be handed over. If not, it goes back."""
        is_fit = any(self._hold.connection.call(_commands.renew(self._hold.manifest)))
        if not is_fit:
            self.release()
        return is_fit

    def _finish(self, *then_take: bytes) -> "Batch | None":
        """Acks, unless the user has ended the batch; and gives it back if the ack is refused.

        Given a partition, or an empty one for any, it returns the consumer's next batch if the same call can bring it.
        """
        if not self._hold.is_lent():
            return None
        following = None
        try:
            self._read.clear()
            following = self._hold.ack([], 0, b"", self._stage.fields_after_ack, *then_take)
            return None if following is None else Batch(self._store, self._attachment, self._stage, following)
        except BaseException:
            self.release()
            if following is not None:
                following.release()
            raise

    def _may_bring_next(self) -> bool:
        """Whether a take now would be a plain one, by the client that holds this batch."""
        seat = self._attachment.seat()
        has_news = seat.flags or self._stage.forgotten or self._attachment.has_lost_upstream
        return seat.connection is self._hold.connection and not has_news


def give_back(batch: Batch | None) -> None:
    """For one that has not reached its user, and so uses up no delivery."""
    if batch is not None:
        batch._hold.is_seen = False
        batch.release()


def _ack_options(
    rows: int,
    masks: dict[str, ArrayLike | None],
    delay: float | None,
    priorities: ArrayLike | None,
    version: int | None,
) -> tuple[int, bytes]:
    if delay is not None and masks["retry"] is None:
        raise BadInput("`delay` is how long retried rows wait, and needs `retry`")
    if priorities is not None:
        priorities = _checks.priorities(priorities)
        _checks.one_each("priorities", priorities, rows)
    return _commands.ack_options(_verdicts(rows, masks), delay, priorities, version)


def _verdicts(rows: int, masks: dict[str, ArrayLike | None]) -> bytes | None:
    marked = {name: _checks.mask(name, mask, rows) for name, mask in masks.items() if mask is not None}
    for (name, mask), (other, other_mask) in itertools.combinations(marked.items(), 2):
        if len(both := np.flatnonzero(mask & other_mask)) > 0:
            raise BadInput(f"row {both[0]} is marked for both `{name}` and `{other}`")
    verdicts = np.full(rows, Command.VERDICT_DONE, np.uint8)
    for name, mask in marked.items():
        verdicts[mask] = _VERDICTS[name]
    return verdicts.tobytes() if marked else None
