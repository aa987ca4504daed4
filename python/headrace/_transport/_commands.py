"""Commands, as the engine's `CommandLayout` describes them. The C core adds the writes, acks and releases."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import PLAN_NOTES, TYPES, VARIES, Command
from headrace._transport._wire import encode_bytes, encode_int, encode_list, encode_long
from headrace._values import _checks, _spec_text
from headrace._values._spec import Consumer, Field

ID_RUN = np.dtype([("first", "<i8"), ("count", "<i4")])

_two_ints = struct.Struct("<ii").pack

JOIN = encode_int(Command.JOIN)
DESCRIBE = encode_int(Command.DESCRIBE)


def define(types: Mapping[str, bytes]) -> bytes:
    return encode_int(Command.DEFINE) + encode_list(
        [encode_bytes(name.encode()) + encoded for name, encoded in types.items()]
    )


def written_type(field: Field, looseness: int) -> bytes:
    sizes = [encode_int(VARIES if size is None else size) for size in field.shape]
    return encode_int(TYPES.index(field.dtype) + 1 | looseness) + encode_list(sizes)


def column_head(field_id: int, encoded_type: bytes, present: NDArray[np.bool_] | None) -> bytes:
    if present is None:
        return encode_int(field_id) + encoded_type
    return encode_int(field_id | Command.HAS_NULLS) + encoded_type + present.tobytes()


def put(
    rows: int,
    births: NDArray[np.int64] | None,
    groups: NDArray[np.int64] | list[bytes] | None,
    priorities: NDArray[np.float64] | None,
    steps: bytes,
    partition: bytes,
    version: bytes,
    flags: int,
) -> bytes:
    """The steps, the partition and the version come from the functions below, or are empty."""
    head, tail = Command.PUT | flags, b""
    if births is not None:
        head, tail = head | Command.HAS_BIRTHS, births.tobytes()
    if groups is not None:
        if isinstance(groups, list):
            head, tail = head | Command.HAS_GROUP_TEXTS, tail + b"".join(map(encode_bytes, groups))
        else:
            head, tail = head | Command.HAS_GROUPS, tail + groups.tobytes()
    if priorities is not None:
        head, tail = head | Command.HAS_PRIORITIES, tail + priorities.tobytes()
    if steps:
        head, tail = head | Command.HAS_EPISODES, tail + steps
    if partition:
        head, tail = head | Command.HAS_PARTITION, tail + partition
    if version:
        head, tail = head | Command.HAS_VERSION, tail + version
    return _two_ints(head, rows) + tail


def steps(episodes: NDArray[np.int64], last: object) -> bytes:
    return episodes.tobytes() + (
        bytes(len(episodes)) if last is None else _checks.mask("last", last, len(episodes)).tobytes()
    )


def amend(ids: NDArray[np.int64], version: bytes, *, only_missing: bool) -> bytes:
    head = Command.AMEND | bool(version) * Command.HAS_VERSION | only_missing * Command.ONLY_MISSING
    return encode_int(head) + _ids(ids) + version


class Wanted(NamedTuple):
    """What a take asks for, beside its consumer."""

    rank: int | None = None
    replica: int | None = None
    batch: int | None = None
    partition: str | None = None


ANY = Wanted()


def take(consumer: int, wanted: Wanted = ANY, flags: int = 0) -> bytes:
    rank, replica, batch, name = wanted
    head, tail = Command.TAKE | flags, b""
    if rank is not None:
        head, tail = head | Command.HAS_RANK, encode_int(_checks.int32("rank", rank))
    if replica is not None:
        head, tail = head | Command.HAS_REPLICA, tail + encode_int(_checks.int32("replica", replica))
    if batch is not None:
        head, tail = head | Command.HAS_BATCH, tail + encode_int(_checks.int32("batch", batch))
    if name is not None:
        head, tail = head | Command.HAS_PARTITION, tail + partition(name)
    return _two_ints(head, consumer) + tail


def ack_options(
    verdicts: bytes | None, delay: float | None, priorities: NDArray[np.float64] | None, version_number: int | None
) -> tuple[int, bytes]:
    """The flags, and what comes before the columns."""
    flags, options = 0, b""
    if verdicts is not None:
        flags, options = Command.HAS_VERDICTS, verdicts
    if delay is not None:
        nanoseconds = int(min(_checks.seconds("a delay", delay) * 1e9, _checks.INT64_MAX))
        flags, options = flags | Command.HAS_DELAY, options + encode_long(nanoseconds)
    if priorities is not None:
        flags, options = flags | Command.HAS_PRIORITIES, options + priorities.tobytes()
    if version_number is not None:
        flags, options = flags | Command.HAS_VERSION, options + version(version_number)
    return flags, options


def seal(name: str | None) -> bytes:
    return (
        encode_int(Command.SEAL) if name is None else encode_int(Command.SEAL | Command.HAS_PARTITION) + partition(name)
    )


def clear(name: str) -> bytes:
    return encode_int(Command.CLEAR) + partition(name)


def advance(number: int, *, rewind: bool) -> bytes:
    return encode_int(Command.ADVANCE | rewind * Command.REWIND) + version(number)


def finish(producer: int) -> bytes:
    return _two_ints(Command.FINISH, _checks.int32("a producer", producer))


def prioritize(ids: NDArray[np.int64], priorities: NDArray[np.float64]) -> bytes:
    return _two_ints(Command.PRIORITIZE, len(ids)) + ids.tobytes() + priorities.tobytes()


def pace(consumer: int, plan: Mapping[str, object]) -> bytes:
    def count(key: str) -> int:
        return _checks.int64(f"a plan's `{key}`", plan.get(key))

    notes = _checks.items("a plan's `notes`", plan.get("notes", ()))
    return _two_ints(Command.PACE, consumer) + struct.pack(
        "<qqdqqq",
        count("episode_sample_budget"),
        count("episode_sample_hard_limit"),
        _checks.real("a plan's `active_chunks_per_second_cap`", plan.get("active_chunks_per_second_cap")),
        _checks.int64("a plan's buffer", count("buffer_size") - count("producer_envs")),
        count("refill_remaining_chunks"),
        sum(1 << bit for bit, note in enumerate(PLAN_NOTES) if note in notes),
    )


def pace_by_itself(consumer: int, reuse: object) -> bytes:
    if not isinstance(reuse, tuple | list) or len(reuse) != 2:
        raise BadInput(f"reuse must be the least and the most draws of a sample, such as (4, 16), and is {reuse!r}")
    bounds = (_checks.int64("a bound of reuse", bound) for bound in reuse)
    return _two_ints(Command.PACE | Command.BY_ITSELF, consumer) + struct.pack("<qq", *bounds)


def measure(consumer: int) -> bytes:
    return _two_ints(Command.MEASURE, consumer)


def refill(consumer: int) -> bytes:
    return _two_ints(Command.REFILL, consumer)


def partition(name: str) -> bytes:
    return encode_bytes(_checks.utf8("a partition's name", name))


def version(number: int) -> bytes:
    return encode_long(_checks.int64("a version", number))


def drop(ids: NDArray[np.int64]) -> bytes:
    return encode_int(Command.DROP) + _ids(ids)


def renew(manifest: bytes) -> bytes:
    return encode_int(Command.RENEW) + manifest[:4]


def abort(reason: str) -> bytes:
    return encode_int(Command.ABORT) + encode_bytes(reason.encode())


def fail(reason: bytes) -> bytes:
    return encode_int(Command.FAIL) + encode_bytes(reason)


def find(keys: Sequence[bytes]) -> bytes:
    return encode_int(Command.FIND) + encode_list([encode_bytes(key) for key in keys])


def get(ids: NDArray[np.int64], fields: Sequence[str]) -> bytes:
    return encode_int(Command.GET) + _ids(ids) + _texts(fields)


def present(ids: NDArray[np.int64]) -> bytes:
    return encode_int(Command.PRESENT) + _ids(ids)


def snapshot(path: bytes, meta: bytes) -> bytes:
    return encode_int(Command.SNAPSHOT) + encode_bytes(path) + encode_bytes(meta)


def restore(path: bytes) -> bytes:
    return encode_int(Command.RESTORE) + encode_bytes(path)


def listing(first_slot: int, name: str | None, lacking: Sequence[str]) -> bytes:
    if name is None:
        return _two_ints(Command.LIST, first_slot) + _texts(lacking)
    return _two_ints(Command.LIST | Command.HAS_PARTITION, first_slot) + partition(name) + _texts(lacking)


def page(runs: NDArray[Any], fields: Sequence[str], lacking: Sequence[str]) -> bytes:
    return _two_ints(Command.GET | Command.PAGE, len(runs)) + runs.tobytes() + _texts(fields) + _texts(lacking)


def enlist(name: str, consumer: Consumer) -> bytes:
    return encode_int(Command.ENLIST) + encode_bytes(_spec_text.encode_consumer(name, consumer))


def retire(name: str) -> bytes:
    return encode_int(Command.RETIRE) + encode_bytes(_checks.utf8("a consumer's name", name))


def publish(name: str, number: int, values: int) -> bytes:
    """The version is checked here too, since the host would see it only after the value had been copied."""
    stamp = encode_long(_checks.integer("a version", number, 0, _checks.INT64_MAX))
    return (
        encode_int(Command.PUBLISH)
        + encode_bytes(_checks.name("a published value's name", name))
        + stamp
        + encode_int(values)
    )


def latest(name: str, newer_than: int | None, rewinds: int) -> bytes:
    least = -1 if newer_than is None else _checks.int64("newer_than", newer_than)
    return encode_int(Command.LATEST) + encode_bytes(name.encode()) + encode_long(least) + encode_long(rewinds)


def await_version(number: int) -> bytes:
    return encode_int(Command.AWAIT) + version(number)


def await_change(seen: int) -> bytes:
    return encode_int(Command.AWAIT | Command.FOR_CHANGE) + encode_long(_checks.int64("seen", seen))


def _texts(texts: Sequence[str]) -> bytes:
    return encode_list([encode_bytes(text.encode()) for text in texts])


def _ids(ids: NDArray[np.int64]) -> bytes:
    if len(ids) == 1:
        return encode_int(1) + ids.tobytes() + encode_int(1)
    starts_run = np.ones(len(ids), bool)
    starts_run[1:] = (ids[1:] - 1 != ids[:-1]) | (ids[1:] <= 0) | (ids[:-1] < 0)
    starts = np.flatnonzero(starts_run)
    runs = np.empty(len(starts), ID_RUN)
    runs["first"] = ids[starts]
    runs["count"] = np.diff(starts, append=len(ids))
    return encode_int(len(runs)) + runs.tobytes()
