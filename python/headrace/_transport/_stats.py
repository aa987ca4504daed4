"""A store's counters, as `stats` gives them."""

import struct
from typing import Any

import numpy as np

from headrace._layout import DROP_CAUSES, PLAN_NOTES, Catalog, Consumer, Limits, Partition
from headrace._transport._files import Counters, StoreFiles, text_at

_COUNTERS = {
    "ready": Consumer.READY,
    "lent": Consumer.LENT,
    "acked": Consumer.ACKED,
    "redelivered": Consumer.REDELIVERED,
    "dropped": Consumer.DROPPED,
    "evicted": Consumer.EVICTED,
    "delayed": Consumer.DELAYED,
    "workers": Consumer.WORKERS,
    "waiting_workers": Consumer.WAITING_WORKERS,
}
_NO_LIMIT = 2**63 - 1
_SPARE_PARTITION_ROWS = 64
_PARTITION_ROW = np.dtype(
    {
        "names": ["state", "serial", "put", "size"],
        "formats": ["<i8"] * 4,
        "offsets": [
            Partition.PARTITION_STATE,
            Partition.PARTITION_SERIAL,
            Partition.PARTITION_PUT,
            Partition.PARTITION_SIZE,
        ],
        "itemsize": Partition.PARTITION_BYTES,
    }
)


def stats_of(files: Counters, partitions: dict[str, dict[str, Any]]) -> dict[str, Any]:
    lineup = files.lineup()
    is_served = files.is_served()  # Before the host's id is read, which is the dead one's until a new one serves.
    return {
        "size": files.word(Catalog.SIZE),
        "capacity": files.spec["capacity"],
        "put": files.word(Catalog.PUT),
        "used_bytes": files.word(Catalog.USED_BYTES),
        "memory_bytes": files.spec["memory"],
        "table_bytes": files.table_bytes(),
        "sealed": files.word(Catalog.SEALED) != 0,
        "host_pid": files.host_pid(),
        "host_alive": is_served,
        "version": files.word(Catalog.VERSION),
        "partitions": partitions,
        "consumers": {
            name: _counters(files, lineup.numbers[name], is_grouped=consumer.group_size > 1)
            for name, consumer in lineup.spec["consumers"].items()
        },
    }


def _counters(files: Counters, consumer: int, *, is_grouped: bool) -> dict[str, Any]:
    counters: dict[str, Any] = {key: files.counter(consumer, offset) for key, offset in _COUNTERS.items()}
    counters["waiting_seconds"] = files.counter(consumer, Consumer.WAITED_NS) // 1_000_000 / 1000
    if is_grouped:
        counters["incomplete_groups"] = files.counter(consumer, Consumer.INCOMPLETE_GROUPS)
    counters["dropped_by"] = {cause: files.counter(consumer, offset) for cause, offset in DROP_CAUSES.items()}
    if files.counter(consumer, Consumer.PLAN_QUOTA):
        counters["plan"] = _plan(files, consumer)
    return counters


def _plan(files: Counters, consumer: int) -> dict[str, Any]:
    def word(offset: int) -> int:
        return files.counter(consumer, offset)

    def limit(offset: int) -> int | None:
        return None if word(offset) == _NO_LIMIT else word(offset)

    def rate(offset: int) -> float | None:
        return struct.unpack("<d", struct.pack("<q", word(offset)))[0] or None

    return {
        "reuse": word(Consumer.PLAN_QUOTA),
        "planned_reuse": word(Consumer.PLAN_LOWER_QUOTA) or word(Consumer.PLAN_QUOTA),
        "reuse_range": [word(Consumer.LEAST_REUSE), word(Consumer.MOST_REUSE)] if word(Consumer.MOST_REUSE) else None,
        "buffer": limit(Consumer.PLAN_MOST_HELD),
        "refill_draws": limit(Consumer.PLAN_REFILL),
        "max_rate": rate(Consumer.PLAN_RATE),
        "puts_per_second": rate(Consumer.PLAN_SUPPLY),
        "draws_per_second": rate(Consumer.PLAN_DEMAND),
        "notes": [note for bit, note in enumerate(PLAN_NOTES) if word(Consumer.PLAN_NOTES) >> bit & 1],
    }


def partitions_in(files: StoreFiles) -> dict[str, dict[str, Any]]:
    """Oldest first, with the default one only if it has had a sample. None for a store that has been removed."""
    count = 1 + min(Limits.PARTITIONS, files.spec["capacity"] + _SPARE_PARTITION_ROWS)
    table = files.read(Partition.NAME, Partition.FIRST_PARTITION, count * Partition.PARTITION_BYTES)
    rows = np.frombuffer(table, _PARTITION_ROW)
    is_shown = (rows["state"] == Partition.OPEN) | (rows["state"] == Partition.SEALED)
    is_shown[:1] = rows["put"][:1] + rows["size"][:1] > 0
    is_sealed = files.word(Catalog.SEALED) != 0
    return {
        text_at(table, row * Partition.PARTITION_BYTES + Partition.PARTITION_NAME): {
            "size": int(rows[row]["size"]),
            "put": int(rows[row]["put"]),
            "sealed": is_sealed or bool(rows[row]["state"] == Partition.SEALED),
        }
        for row in sorted(np.flatnonzero(is_shown).tolist(), key=lambda row: rows[row]["serial"])
    }
