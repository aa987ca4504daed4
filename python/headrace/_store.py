import functools
import os
import struct
from collections.abc import AsyncIterator, Coroutine, Iterable, Iterator, Mapping, Sequence
from types import TracebackType
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from headrace import _batches, _core, _remote_batches
from headrace._batch import Batch
from headrace._errors import BadInput, UpstreamLost
from headrace._host._planner import Plan, Throughput
from headrace._layout import Catalog, Command
from headrace._lifetime import Lifetime
from headrace._pages import Page, pages
from headrace._place import Place
from headrace._transport import _commands
from headrace._transport._attachment import Attachment
from headrace._transport._commands import ANY, Wanted
from headrace._transport._files import path_of
from headrace._transport._scan import Cursor
from headrace._transport._wire import Decoder
from headrace._transport._writer import Columns
from headrace._values import _checks, _nesting, _tables
from headrace._values._spec import Consumer, Field


def _field_names(role: str, fields: Iterable[str]) -> list[str]:
    """Each once."""
    names = _checks.items(role, fields)
    _checks.field_count(len(names))
    for name in names:
        _checks.utf8("a field's name", name)
    return list(dict.fromkeys(names))


def _unpickle(place: Place) -> "Store":
    return Store(Lifetime(place))


class Store:
    """A store, from `create` or `attach`. It can be pickled, forked and shared by threads.

    A pickled store that listens has its token in it, and attaches from any machine.

    Every call is all or nothing. A timeout is in seconds: 0 is a poll, and `None` waits for as long as it takes.
    """

    def __init__(self, lifetime: Lifetime) -> None:
        self._lifetime = lifetime
        lifetime.owner_id = id(self)

    def put(
        self,
        columns: Columns,
        *,
        n: int | None = None,
        keys: Iterable[str] | None = None,
        births: ArrayLike | None = None,
        groups: ArrayLike | Sequence[str] | None = None,
        priorities: ArrayLike | None = None,
        episodes: ArrayLike | None = None,
        last: ArrayLike | None = None,
        version: int | None = None,
        partition: str | None = None,
        timeout: float | None = None,
    ) -> NDArray[np.int64]:
        """Adds samples, waiting for room, and returns their ids.

        Args:
            columns: for each field, a value for each sample, or a dict of such columns. Or a pandas or Arrow table.
            n: the number of samples, if they have no fields.
            keys: names for `find`. The put is refused if any is live already.
            births: integers that order the samples, the least first. By default, `time.time_ns()`.
            groups: for each sample, an integer or a text that it shares with the rest of its group.
            priorities: for `select="priority"`. By default, the highest among the live samples.
            episodes: for each sample, an integer that names the episode whose next step it is, for `window`. The id
                belongs to this process until the episode ends: with `last`, or when the thread that put to it does.
            last: a boolean mask of the samples that end their episodes. Their ids are then free for new ones.
            version: of the policy that made the samples, for `max_staleness`.
            partition: the stream that the samples belong to.
        """
        return self._put(columns, n, keys, births, groups, priorities, episodes, last, version, partition, timeout, 0)

    def upsert(
        self,
        keys: Iterable[str],
        columns: Columns,
        *,
        groups: ArrayLike | Sequence[str] | None = None,
        priorities: ArrayLike | None = None,
        version: int | None = None,
        partition: str | None = None,
        timeout: float | None = None,
    ) -> NDArray[np.int64]:
        """Puts the keys that are new and amends those that are live, and returns the id of each.

        The other arguments are those of `put`. Only the new samples get `groups` and `priorities`.
        """
        if keys is None:
            raise BadInput("an upsert needs keys")
        return self._put(
            columns, None, keys, None, groups, priorities, None, None, version, partition, timeout, Command.UPSERT
        )

    def amend(
        self,
        ids: ArrayLike,
        columns: Columns,
        *,
        only_missing: bool = False,
        version: int | None = None,
        timeout: float | None = None,
    ) -> None:
        """Adds or replaces fields. If any id is gone, raises `SampleGone` and changes nothing.

        Args:
            only_missing: leave the values that are there already. A null is one.
        """
        attachment = self._attachment()
        connection = attachment.seat().connection
        samples = _checks.int64s("ids", ids)
        stamp = b"" if version is None else _commands.version(version)
        opening = _commands.amend(samples, stamp, only_missing=_checks.flag("only_missing", only_missing))
        rows, prepared = attachment.writer.prepare(connection, columns, len(samples))
        connection.write(opening, prepared, max(int(samples[0]), 0) if rows else 0, timeout)

    def take(
        self,
        consumer: str,
        *,
        rank: int | None = None,
        replica: int | None = None,
        batch: int | None = None,
        partition: str | None = None,
        timeout: float | None = None,
    ) -> Batch | None:
        """Waits for the consumer's next batch. Returns None at the end of the stream.

        Args:
            rank: take this rank's share of its next step. In the last steps it may be short, or empty.
            replica: for a consumer with `replicas`, which of the workers that get the rank's share this is.
            batch: another size than the consumer's. With ranks it is the whole step's, and the first to ask decides.
            partition: take only from this one. By default, from the one with the oldest full batch.
        """
        wanted = (
            ANY if rank is replica is batch is None and partition is None else Wanted(rank, replica, batch, partition)
        )
        taken = self._take(consumer, wanted, timeout)
        if taken is None and self._attachment().collect_batches(consumer):
            taken = self._take(consumer, wanted, timeout, confirms=True)
        if taken is not None:
            # Python looks for no signal between here and the caller, so Ctrl-C cannot swallow the batch.
            taken._hold.is_seen = True
        return taken

    def batches(
        self,
        consumer: str,
        *,
        rank: int | None = None,
        replica: int | None = None,
        batch: int | None = None,
        partition: str | None = None,
        timeout: float | None = None,
    ) -> Iterator[Batch]:
        """Iterates to the end of the stream. Asking for the next batch acks the last; leaving early releases it."""
        wanted = Wanted(rank, replica, batch, partition)
        self._check_take(consumer, wanted)
        take = functools.partial(
            self.take, consumer, rank=rank, replica=replica, batch=batch, partition=partition, timeout=timeout
        )
        if self._fetches_ahead(consumer):
            return _remote_batches.iterate(take, self._attachment(), wanted)
        if not (rank is replica is batch is None):
            return _batches.iterate(take)
        return _batches.iterate(take, b"" if partition is None else _commands.partition(partition))

    async def aput(
        self,
        columns: Columns,
        *,
        n: int | None = None,
        keys: Iterable[str] | None = None,
        births: ArrayLike | None = None,
        groups: ArrayLike | Sequence[str] | None = None,
        priorities: ArrayLike | None = None,
        episodes: ArrayLike | None = None,
        last: ArrayLike | None = None,
        version: int | None = None,
        partition: str | None = None,
        timeout: float | None = None,
    ) -> NDArray[np.int64]:
        """`put`, for asyncio. If it is cancelled, it has put all of the samples or none."""
        from headrace._transport import _aio  # noqa: PLC0415

        # `max_pending` lets a put that completes a group, or is for another partition, pass one that waits.
        run = _aio.run if (groups is None and partition is None) or episodes is not None else _aio.run_or_overtake
        # It may be tried more than once, and an Arrow stream can be read only once.
        settled = functools.cache(lambda: columns if run is _aio.run else _tables.settled(columns))
        return await run(
            self._attachment(),
            "put",
            lambda left: self.put(
                settled(),
                n=n,
                keys=keys,
                births=births,
                groups=groups,
                priorities=priorities,
                episodes=episodes,
                last=last,
                version=version,
                partition=partition,
                timeout=left,
            ),
            timeout,
        )

    def atake(
        self,
        consumer: str,
        *,
        rank: int | None = None,
        replica: int | None = None,
        batch: int | None = None,
        partition: str | None = None,
        timeout: float | None = None,
    ) -> Coroutine[Any, Any, Batch | None]:
        """`take`, for asyncio. Each task is a worker. If it is cancelled, any batch that it got goes back."""
        from headrace import _tasks  # noqa: PLC0415

        async def atake(caller: Any) -> Batch | None:
            self._check_take(consumer, Wanted(rank, replica, batch, partition))
            attachment, take = (
                self._attachment(),
                functools.partial(self._take, consumer, Wanted(rank, replica, batch, partition)),
            )
            team = _tasks.team_of(attachment, consumer, rank, replica)
            taken = await team.take(attachment, take, _tasks.Worker(caller), partition, timeout)
            if taken is not None:
                taken._hold.is_seen = True
            return taken

        return atake(_tasks.running_task())

    def abatches(
        self,
        consumer: str,
        *,
        rank: int | None = None,
        replica: int | None = None,
        batch: int | None = None,
        partition: str | None = None,
        timeout: float | None = None,
    ) -> AsyncIterator[Batch]:
        """`batches`, for asyncio."""
        from headrace._remote_abatches import AsyncBatches  # noqa: PLC0415

        wanted = Wanted(rank, replica, batch, partition)
        self._check_take(consumer, wanted)
        take = functools.partial(
            self.atake, consumer, rank=rank, replica=replica, batch=batch, partition=partition, timeout=timeout
        )
        if self._fetches_ahead(consumer):
            return AsyncBatches(take, self._attachment(), consumer, wanted)
        return _batches.AsyncBatches(take)

    def seal(self, partition: str | None = None) -> None:
        """No more puts, to the store or to one partition. Each consumer gets its last batch, maybe short, then None."""
        self._call(_commands.seal(partition))

    def clear(self, partition: str) -> None:
        """Removes a partition's samples for every consumer, and forgets it and its seal."""
        self._call(_commands.clear(partition))

    def finish(self, producer: int) -> None:
        """Says that one of the store's `producers` has put all that it will. The last to do so seals the store."""
        self._call(_commands.finish(producer))

    def advance(self, version: int, *, rewind: bool = False) -> None:
        """Raises the store's version, from which each consumer's `max_staleness` counts.

        Args:
            rewind: let it go down, for a trainer that returns to a checkpoint. That drops the samples which any later
                version has written to or is still writing to, and withdraws the values published under one.
        """
        self._call(_commands.advance(version, rewind=_checks.flag("rewind", rewind)))

    @property
    def version(self) -> int:
        """What `advance` has set; at first, 0."""
        return self._attachment().route.word(Catalog.VERSION)

    def wait_for_version(self, version: int, timeout: float | None = None) -> int:
        """Waits until the store's version is at least this, and returns it."""
        return int.from_bytes(self._call(_commands.await_version(version), timeout), "little")

    @property
    def changes(self) -> int:
        """A count that rises whenever samples are put, written to or freed, and now and then when none has been."""
        return self._attachment().route.word(Catalog.CHANGES)

    def wait_for_change(self, seen: int, timeout: float | None = None) -> int:
        """Waits until `changes` is above what was seen before a look at the samples, and returns it."""
        return int.from_bytes(self._call(_commands.await_change(seen), timeout), "little")

    def publish(self, name: str, value: Mapping[str, Any], *, version: int, timeout: float | None = None) -> None:
        """Replaces a named dict of arrays or tensors, such as a model's `state_dict()`. It waits for room.

        The store needs memory for the new value beside the old, and for any older one that a reader still refers to.
        Each array is copied once; one that is strided, or on a GPU, is first made contiguous in host memory. Tied
        tensors are stored separately. This does not `advance` the store.
        """
        attachment = self._attachment()
        attachment.publisher.publish(attachment.seat().connection, name, value, version, timeout)

    def latest(
        self, name: str, *, newer_than: int | None = None, timeout: float | None = None
    ) -> tuple[dict[str, Any], int]:
        """Returns the value that was last published under this name, and its version. It waits until there is one.

        Its arrays or tensors are read in place, and never change: copy one before writing to it. Tensors come back
        on the CPU, or as arrays where PyTorch is not installed. The value is never a mixture of two versions.

        Args:
            newer_than: wait for a higher version than this, or for any that is published after a rewind.
        """
        attachment = self._attachment()
        return attachment.publisher.latest(attachment.seat().connection, name, newer_than, timeout)

    def add_consumer(self, name: str, consumer: Consumer) -> None:
        """It starts with the samples that are live. If the store has an equal one of this name, nothing changes."""
        self._call(_commands.enlist(name, consumer))
        self._attachment().consumers()

    def remove_consumer(self, name: str) -> None:
        """Frees the samples that waited only for this consumer. Its workers get the end of the stream."""
        self._call(_commands.retire(name))

    def prioritize(self, ids: ArrayLike, priorities: ArrayLike) -> int:
        """Sets priorities, and returns how many of the ids were live. For a repeated id, the last wins."""
        samples, values = _checks.int64s("ids", ids), _checks.priorities(priorities)
        if len(values) != len(samples):
            raise BadInput(f"there are {len(values)} priorities for {len(samples)} ids")
        return int.from_bytes(self._call(_commands.prioritize(samples, values)), "little")

    def measure(self, consumer: str) -> Throughput:
        """The rates of puts, and of the consumer's draws, since it was last measured."""
        rates = struct.unpack("<5d", self._call(_commands.measure(self._attachment().current_stage(consumer).index)))
        return cast("Throughput", dict(zip(Throughput.__annotations__, rates, strict=True)))

    def pace(self, consumer: str, plan: Plan | None = None, *, reuse: tuple[int, int] | None = None) -> None:
        """Keeps the producers and the consumer in step, until the next call. `stats` shows the plan in force.

        With `reuse=(least, most)` the host measures both sides, chooses how often each sample is drawn, and holds puts
        to a buffer that lasts while producers start. It plans again when either side changes speed. With a `plan`, the
        consumer is held to its budget and rate cap, and puts to its buffer.

        A lower reuse comes in by steps, which leave the learner the draws that it needs for the lead time.
        """
        if (plan is None) == (reuse is None):
            raise BadInput("pace needs either a range, such as reuse=(4, 16), or a plan")
        index = self._attachment().current_stage(consumer).index
        if plan is None:
            self._call(_commands.pace_by_itself(index, reuse))
        else:
            self._call(_commands.pace(index, _checks.mapping("a plan (a range is given as `reuse=`)", plan)))

    def wait_for_refill(self, consumer: str, timeout: float | None = None) -> None:
        """Waits until the consumer's remaining draws have fallen to its plan's threshold."""
        self._call(_commands.refill(self._attachment().current_stage(consumer).index), timeout)

    def join(self, timeout: float | None = None) -> None:
        """Waits until every consumer that is not lossy has finished its samples."""
        self._call(_commands.JOIN, timeout)

    def fail(self, reason: str) -> None:
        """Ends the job: every waiting and later call raises `UpstreamLost` with the reason."""
        self._call(_commands.fail(str(reason).encode(errors="replace")))

    def drop(self, ids: ArrayLike) -> int:
        """Removes samples for every consumer, and returns how many were live. Acks of their batches skip them."""
        return int.from_bytes(self._call(_commands.drop(_checks.int64s("ids", ids))), "little")

    def find(self, keys: Iterable[str]) -> NDArray[np.int64]:
        """The id of the live sample with each key, or -1."""
        return np.copy(np.frombuffer(self._call(_commands.find(_checks.keys(keys))), np.int64))

    def get(self, ids: ArrayLike, fields: Iterable[str]) -> dict[str, Any]:
        """Reads fields without consuming the samples. Each comes as `batch[field]` would."""
        asked = {name: index for index, name in enumerate(_field_names("fields", fields))}
        reader = self._attachment().reader
        hold = self._call(_commands.get(_checks.int64s("ids", ids), list(asked)))
        columns = {name: reader.field(hold, asked, name) for name in asked}
        hold.release()
        return columns

    def present(self, ids: ArrayLike) -> dict[str, NDArray[np.bool_]]:
        """For each field in which any of these samples has a value, which do. A null is none. It reads no values."""
        reply, present = Decoder(self._call(_commands.present(_checks.int64s("ids", ids)))), {}
        while not reply.is_at_end():
            name = reply.text()
            present[name] = np.frombuffer(reply.data(), bool)
        return present

    def scan(
        self, fields: Iterable[str] | None = None, *, partition: str | None = None, lacking: Iterable[str] | None = None
    ) -> Iterator[Page]:
        """Iterates over the live samples, oldest first, in pages. It consumes nothing, and counts as no delivery.

        A sample that stays live is seen once. One that is put meanwhile may not be.

        Args:
            fields: by default, all. A row without one reads as null.
            partition: keep only this one's samples.
            lacking: keep only the samples that lack any of these fields.
        """
        if fields is None:
            types = self.fields
            branches = {name for name, field in types.items() if field.dtype == "nested"}
            fields = [name for name in types if _nesting.parent_of(name, branches) is None]
        names = _field_names("fields", fields)
        cursor = Cursor(self._call, names, partition, [] if lacking is None else _field_names("lacking", lacking))
        return pages(self, self._attachment(), names, cursor)

    def snapshot(self, path: str | os.PathLike[str], meta: bytes = b"") -> None:
        """Saves the store to one file, with the caller's own bytes, and returns once it is on the disk."""
        if not isinstance(meta, bytes | bytearray | memoryview):
            raise BadInput(f"meta must be bytes, and is {_checks.kind_of(meta)}")
        file, attachment = path_of("a snapshot's path", path), self._attachment()
        for prepare in list(attachment.before_snapshot):
            prepare()
        attachment.route.snapshot(attachment.seat().connection, file, bytes(meta))

    def restore(self, path: str | os.PathLike[str]) -> None:
        """Fills a store that has no samples from a snapshot. Its clients stay attached."""
        attachment = self._attachment()
        attachment.route.restore(attachment.seat().connection, path_of("a snapshot's path", path))

    @property
    def address(self) -> str | None:
        """Where it listens, as "HOST:PORT"; None if it does not."""
        entrance = self._attachment().route.entrance()
        return None if entrance is None else entrance.address

    @property
    def token(self) -> str | None:
        """The secret that `attach` needs beside the address. Whoever has it can read, change and fail the store."""
        entrance = self._attachment().route.entrance()
        return None if entrance is None else entrance.token

    @property
    def meta(self) -> bytes:
        """The caller's bytes in the snapshot that this store was restored from; otherwise none."""
        return self._attachment().route.meta()

    @property
    def fields(self) -> dict[str, Field]:
        """Each field whose type has been fixed, by a declaration or by a write."""
        attachment = self._attachment()
        attachment.description.refresh(attachment.seat().connection)
        return attachment.description.fields()

    @property
    def consumers(self) -> dict[str, Consumer]:
        """Those that the store has now."""
        return self._attachment().consumers()

    @property
    def partitions(self) -> dict[str, dict[str, Any]]:
        """Each one's `size`, samples `put` and whether it is `sealed`, oldest first. The default one's name is ""."""
        return cast("dict[str, dict[str, Any]]", self.stats()["partitions"])

    def stats(self) -> dict[str, Any]:
        """The store's counters, as `headrace stats --json` prints them."""
        return self._attachment().stats()

    def close(self, *, drain: bool = True) -> None:
        """Gives back every batch and ends any wait. The creator's close also ends the store. Arrays stay valid.

        Args:
            drain: the creator of a sealed store first lets workers in other processes finish. It waits only while every
                consumer with unfinished samples has such a worker, and those samples grow fewer within each `grace`.
        """
        self._lifetime.close(None, drain=_checks.flag("drain", drain))

    def __enter__(self) -> Self:
        self._attachment()  # A copy attaches now, so that an exception before its first call is heard of.
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._lifetime.close(error)

    def __reduce__(self) -> tuple[Any, ...]:
        place, attachment = self._lifetime.place, self._lifetime.attachment
        return _unpickle, (place if attachment is None else place.as_seen_by(attachment),)

    def __repr__(self) -> str:
        return f"<Store {self._lifetime.place}>"

    def _attachment(self) -> Attachment:
        return self._lifetime.attachment or self._lifetime.attach(self)

    def _call(self, command: bytes, timeout: float | None = None) -> Any:
        return self._attachment().seat().connection.call(command, timeout)

    def _put(
        self,
        columns: Columns,
        n: int | None,
        keys: Iterable[str] | None,
        births: ArrayLike | None,
        groups: ArrayLike | Sequence[str] | None,
        priorities: ArrayLike | None,
        episodes: ArrayLike | None,
        last: ArrayLike | None,
        version: int | None,
        partition: str | None,
        timeout: float | None,
        flags: int,
    ) -> NDArray[np.int64]:
        attachment = self._lifetime.attachment or self._attachment()
        connection = attachment.seat().connection
        if n is not None:
            n = _checks.integer("n", n, 0, _checks.INT32_MAX)
            _checks.sample_count(n)
        if births is not None:
            births = _checks.int64s("births", births)
            n = _checks.one_each("births", births, n)
        shared = None if groups is None else _checks.groups(groups)
        if shared is not None:
            n = _checks.one_each("groups", shared, n)
        if priorities is not None:
            priorities = _checks.priorities(priorities)
            n = _checks.one_each("priorities", priorities, n)
        steps = b""
        if episodes is not None:
            episodes = _checks.int64s("episodes", episodes)
            n, steps = _checks.one_each("episodes", episodes, n), _commands.steps(episodes, last)
        elif last is not None:
            raise BadInput("`last` marks the ends of episodes, and needs `episodes`")
        stream = b"" if partition is None else _commands.partition(partition)
        stamp = b"" if version is None else _commands.version(version)
        rows, prepared = attachment.writer.prepare(connection, columns, n, keys)
        opening = _commands.put(rows, births, shared, priorities, steps, stream, stamp, flags)
        return _core.ids_in(connection.write(opening, prepared, Command.NO_SAMPLE, timeout), 0)

    def _check_take(self, consumer: str, wanted: Wanted) -> None:
        _commands.take(self._attachment().stage(consumer).index, wanted)

    def _fetches_ahead(self, consumer: str) -> bool:
        attachment = self._attachment()
        return attachment.is_remote and _remote_batches.suits(attachment.stage(consumer).consumer)

    def _take(self, consumer: str, wanted: Wanted, timeout: float | None, confirms: bool = False) -> Batch | None:
        """Until it is marked as seen, the batch's release does not count as a delivery.

        A take that `confirms` an end never goes on to wait for a new partition of the same name.
        """
        attachment = self._lifetime.attachment or self._attachment()
        stage, seat = attachment.stage(consumer), attachment.seat()
        if stage.forgotten:
            stage.require_acks(consumer)
        if wanted is ANY and not (confirms or seat.flags):
            command = stage.take if seat.is_main else stage.take_in_background
        else:
            flags = seat.flags | confirms * Command.CONFIRMS | (not seat.is_main) * Command.BACKGROUND
            command, seat.flags = _commands.take(stage.index, wanted, flags), 0
        try:
            hold = seat.connection.call(command, timeout)
        except UpstreamLost:
            attachment.has_lost_upstream = True
            raise
        attachment.has_lost_upstream = False
        if hold is None and attachment.has_successor(consumer, stage):
            return self._take(consumer, wanted, timeout)
        try:
            return None if hold is None else Batch(self, attachment, stage, hold)
        except BaseException:
            hold.release()
            raise
