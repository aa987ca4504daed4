"""Commands, as the engine's `CommandLayout` describes them. The C core adds the writes, acks and releases."""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace._layout import TYPES, VARIES, Command
from headrace._values import _checks
from headrace._values._spec import Field

ID_RUN = np.dtype([("first", "<i8"), ("count", "<i4")])

_int = struct.Struct("<i").pack
_long = struct.Struct("<q").pack
_two_ints = struct.Struct("<ii").pack

JOIN = _int(Command.JOIN)
DESCRIBE = _int(Command.DESCRIBE)


def define(types: Mapping[str, bytes]) -> bytes:
    return _int(Command.DEFINE) + _list([_bytes(name.encode()) + encoded for name, encoded in types.items()])


def written_type(field: Field, looseness: int) -> bytes:
    sizes = [_int(VARIES if size is None else size) for size in field.shape]
    return _int(TYPES.index(field.dtype) + 1 | looseness) + _list(sizes)


def column_head(field_id: int, encoded_type: bytes, present: NDArray[np.bool_] | None) -> bytes:
    if present is None:
        return _int(field_id) + encoded_type
    return _int(field_id | Command.HAS_NULLS) + encoded_type + present.tobytes()


def put(
    rows: int,
    births: NDArray[np.int64] | None,
    groups: NDArray[np.int64] | list[bytes] | None,
    priorities: NDArray[np.float64] | None,
    partition: bytes,
    version: bytes,
) -> bytes:
    """The partition and the version come from the functions below, or are empty."""
    head, tail = Command.PUT, b""
    if births is not None:
        head, tail = head | Command.HAS_BIRTHS, births.tobytes()
    if groups is not None:
        if isinstance(groups, list):
            head, tail = head | Command.HAS_GROUP_TEXTS, tail + b"".join(map(_bytes, groups))
        else:
            head, tail = head | Command.HAS_GROUPS, tail + groups.tobytes()
    if priorities is not None:
        head, tail = head | Command.HAS_PRIORITIES, tail + priorities.tobytes()
    if partition:
        head, tail = head | Command.HAS_PARTITION, tail + partition
    if version:
        head, tail = head | Command.HAS_VERSION, tail + version
    return _two_ints(head, rows) + tail


def amend(ids: NDArray[np.int64], version: bytes) -> bytes:
    return _int(Command.AMEND | Command.HAS_VERSION if version else Command.AMEND) + _ids(ids) + version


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
        head, tail = head | Command.HAS_RANK, _int(_checks.int32("rank", rank))
    if replica is not None:
        head, tail = head | Command.HAS_REPLICA, tail + _int(_checks.int32("replica", replica))
    if batch is not None:
        head, tail = head | Command.HAS_BATCH, tail + _int(_checks.int32("batch", batch))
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
        flags, options = flags | Command.HAS_DELAY, options + _long(nanoseconds)
    if priorities is not None:
        flags, options = flags | Command.HAS_PRIORITIES, options + priorities.tobytes()
    if version_number is not None:
        flags, options = flags | Command.HAS_VERSION, options + version(version_number)
    return flags, options


def seal(name: str | None) -> bytes:
    return _int(Command.SEAL) if name is None else _int(Command.SEAL | Command.HAS_PARTITION) + partition(name)


def clear(name: str) -> bytes:
    return _int(Command.CLEAR) + partition(name)


def advance(number: int, *, rewind: bool) -> bytes:
    return _int(Command.ADVANCE | rewind * Command.REWIND) + version(number)


def finish(producer: int) -> bytes:
    return _two_ints(Command.FINISH, _checks.int32("a producer", producer))


def prioritize(ids: NDArray[np.int64], priorities: NDArray[np.float64]) -> bytes:
    return _two_ints(Command.PRIORITIZE, len(ids)) + ids.tobytes() + priorities.tobytes()


def pace(consumer: int, plan: Mapping[str, object]) -> bytes:
    def count(key: str) -> int:
        return _checks.int64(f"a plan's `{key}`", plan.get(key))

    return _two_ints(Command.PACE, consumer) + struct.pack(
        "<qqdqq",
        count("episode_sample_budget"),
        count("episode_sample_hard_limit"),
        _checks.real("a plan's `active_chunks_per_second_cap`", plan.get("active_chunks_per_second_cap")),
        _checks.int64("a plan's buffer", count("buffer_size") - count("producer_envs")),
        count("refill_remaining_chunks"),
    )


def measure(consumer: int) -> bytes:
    return _two_ints(Command.MEASURE, consumer)


def refill(consumer: int) -> bytes:
    return _two_ints(Command.REFILL, consumer)


def partition(name: str) -> bytes:
    return _bytes(_checks.utf8("a partition's name", name))


def version(number: int) -> bytes:
    return _long(_checks.int64("a version", number))


def drop(ids: NDArray[np.int64]) -> bytes:
    return _int(Command.DROP) + _ids(ids)


def renew(manifest: bytes) -> bytes:
    return _int(Command.RENEW) + manifest[:4]


def abort(reason: str) -> bytes:
    return _int(Command.ABORT) + _bytes(reason.encode())


def fail(reason: bytes) -> bytes:
    return _int(Command.FAIL) + _bytes(reason)


def find(keys: Sequence[bytes]) -> bytes:
    return _int(Command.FIND) + _list([_bytes(key) for key in keys])


def get(ids: NDArray[np.int64], fields: Sequence[str]) -> bytes:
    return _int(Command.GET) + _ids(ids) + _list([_bytes(name.encode()) for name in fields])


def snapshot(path: bytes, meta: bytes) -> bytes:
    return _int(Command.SNAPSHOT) + _bytes(path) + _bytes(meta)


def _list(items: Sequence[bytes]) -> bytes:
    return _int(len(items)) + b"".join(items)


def _bytes(data: bytes) -> bytes:
    return _int(len(data)) + data


def _ids(ids: NDArray[np.int64]) -> bytes:
    starts_run = np.ones(len(ids), bool)
    starts_run[1:] = (ids[1:] - 1 != ids[:-1]) | (ids[1:] <= 0) | (ids[:-1] < 0)
    starts = np.flatnonzero(starts_run)
    runs = np.empty(len(starts), ID_RUN)
    runs["first"] = ids[starts]
    runs["count"] = np.diff(starts, append=len(ids))
    return _int(len(runs)) + runs.tobytes()
