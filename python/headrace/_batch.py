import contextlib
import functools
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headrace import _core
from headrace._errors import BadInput, BatchExpired, HostLost
from headrace._layout import Command, Fact
from headrace._transport import _commands
from headrace._transport._attachment import Attachment, Stage
from headrace._transport._facts import fact_in, fact_of_each_row, groups_of
from headrace._transport._writer import Columns
from headrace._values import _checks, _cuda, _to_torch

if TYPE_CHECKING:
    import torch

    from headrace._values._arrow_out import ArrowBatch

_Device: TypeAlias = "torch.device | str | int | None"


class Batch:
    """Samples lent to one worker, until it acks or releases them, or dies. Any of its threads may do either.

    `with batch:` acks at the end, or releases on an exception. A batch that nothing refers to any more is given back.
    """

    __slots__ = ("_attachment", "_hold", "_keys", "_loan", "_read", "_stage", "_store")

    def __init__(self, store: object, attachment: Attachment, stage: Stage, hold: _core.Hold) -> None:
        self._store = store  # A store that nothing refers to is closed.
        self._attachment = attachment
        self._stage = stage
        self._hold = hold
        self._loan = hold.loan(stage.forgotten)
        self._read: dict[str, Any] = {}
        has_more = hold.column_count > len(stage.column_of)
        self._keys: list[str] | None = attachment.reader.keys(hold) if has_more else None

    @property
    def ids(self) -> NDArray[np.int64]:
        return _core.ids_in(self._hold.manifest, 4)

    @property
    def keys(self) -> list[str | None]:
        """None for a sample that was put without one."""
        return [key or None for key in self._keys or [""] * len(self)]

    @property
    def groups(self) -> NDArray[Any]:
        """Integers, with -1 for a sample that was put without one. If any group is a text, an array of objects."""
        return groups_of(self._hold)

    @property
    def versions(self) -> NDArray[np.int64]:
        """As they were at the take; -1 for a sample that no write had given one."""
        return fact_of_each_row(self._hold, Fact.VERSION)

    @property
    def step(self) -> int | None:
        """The step that this is a share of, from 0; None if it was taken with no rank."""
        step = fact_in(self._hold.manifest, Fact.STEP)
        return None if step is None else int(step[0])

    @property
    def partition(self) -> str | None:
        """None for samples that were put without one."""
        return cast("str | None", fact_in(self._hold.manifest, Fact.PARTITION))

    @property
    def probabilities(self) -> NDArray[np.float64] | None:
        """Each row's chance in one draw, for importance weights; None unless the order is random."""
        return cast("NDArray[np.float64] | None", fact_in(self._hold.manifest, Fact.PROBABILITY))

    @property
    def starts(self) -> NDArray[np.int64] | None:
        """The step of its sample at which each row's chunk begins; None without `chunk`."""
        return cast("NDArray[np.int64] | None", fact_in(self._hold.manifest, Fact.START))

    def __len__(self) -> int:
        return self._hold.rows

    def __bool__(self) -> bool:
        """True even of an empty share, which `while batch := store.take(...)` must not mistake for the end."""
        return True

    def __contains__(self, field: object) -> bool:
        return field in self._attachment.reader.places(self._hold, self._stage.column_of)

    def __getitem__(self, field: str) -> Any:
        """A read-only array for a dense field, a `Ragged` for a ragged one or a chunk, a dict, or a list.

        With nulls, floats are a masked array, other dense numbers an array of objects, and ragged rows a list.
        Get it before the ack. It then stays valid for as long as anything refers to it.
        """
        values = self._read.get(field)
        if values is None:
            asked = self._stage.column_of
            values = self._hold.array(asked[field]) if field in asked else None
            if values is None:
                values = self._attachment.reader.field(self._hold, asked, field)
            self._read[field] = values
        return values

    def present(self, field: str) -> NDArray[np.bool_]:
        """False for each row in which the field is null or absent."""
        return self._attachment.reader.present(self._hold, self._stage.column_of, field)

    def torch(self, device: _Device = None, *, fill: _to_torch.Fill = None) -> dict[str, Any]:
        """Every field, as tensors that the caller owns. Text, bytes and objects stay lists, and nested fields dicts.

        A ragged field is a jagged nested tensor; or a list of tensors, if a dimension other than its first varies.
        A null among numbers is refused without `fill`: a number, or a dict of them by field. A ragged null
        then becomes an empty row.
        """
        attachment, asked = self._attachment, self._stage.column_of
        finish = functools.partial(
            _to_torch.convert, device=_cuda.resolve(device), uploader=attachment.uploader, fill=fill
        )
        return {field: attachment.reader.field(self._hold, asked, field, finish) for field in asked}

    def tensordict(self, device: _Device = None, *, fill: _to_torch.Fill = None) -> Any:
        """What `torch` gives, as a `TensorDict` in which each list is a `NonTensorStack`."""
        return _to_torch.tensordict_of(self.torch(device, fill=fill), len(self), _cuda.resolve(device))

    def arrow(self) -> "ArrowBatch":
        """Every field, for any library that reads Arrow: `pyarrow.table(batch.arrow())`.

        Numbers, text and bytes stay where they lie if Arrow's layout agrees. Like an array, it outlives the ack.
        """
        from headrace._values._arrow_out import ArrowBatch, convert  # noqa: PLC0415

        reader, asked = self._attachment.reader, self._stage.column_of
        return ArrowBatch({field: reader.field(self._hold, asked, field, convert) for field in asked}, len(self))

    def ack(
        self,
        columns: Columns | None = None,
        *,
        retry: ArrayLike | None = None,
        drop: ArrayLike | None = None,
        priorities: ArrayLike | None = None,
        version: int | None = None,
    ) -> None:
        """Done, with this stage's results, one for each row. If it is refused, nothing has changed.

        `retry` and `drop` are boolean masks: those rows are given back, or removed for every consumer, instead.
        `priorities` are the rows' new ones, as `prioritize` would set them.
        `version` is that of these results. A sample has the lowest among the writes whose values it holds.
        """
        hold = self._hold
        is_plain = retry is None and drop is None and priorities is None and version is None
        flags, options = (0, b"") if is_plain else _ack_options(hold.rows, retry, drop, priorities, version)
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
        drop: ArrayLike | None = None,
        priorities: ArrayLike | None = None,
        version: int | None = None,
    ) -> None:
        """`ack`, for asyncio. If it is cancelled, the batch is either acked or still held."""
        from headrace._transport import _aio  # noqa: PLC0415

        # An ack with no results never waits for room, and must not queue behind one that does.
        kind = ("ack", self._stage.index, columns is None)
        ack = functools.partial(self.ack, columns, retry=retry, drop=drop, priorities=priorities, version=version)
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
    rows: int, retry: ArrayLike | None, drop: ArrayLike | None, priorities: ArrayLike | None, version: int | None
) -> tuple[int, bytes]:
    verdicts = None if retry is None and drop is None else _verdicts(rows, retry, drop)
    if priorities is not None:
        priorities = _checks.priorities(priorities)
        _checks.one_each("priorities", priorities, rows)
    return _commands.ack_options(verdicts, priorities, version)


def _verdicts(rows: int, retry: ArrayLike | None, drop: ArrayLike | None) -> bytes:
    verdicts = np.full(rows, Command.VERDICT_DONE, np.uint8)
    if retry is not None:
        verdicts[_checks.mask("retry", retry, rows)] = Command.VERDICT_RETRY
    if drop is not None:
        dropped = _checks.mask("drop", drop, rows)
        both = np.flatnonzero(dropped & (verdicts == Command.VERDICT_RETRY))
        if len(both) > 0:
            raise BadInput(f"row {both[0]} is marked for both `retry` and `drop`")
        verdicts[dropped] = Command.VERDICT_DROP
    return verdicts.tobytes()
