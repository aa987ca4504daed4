"""TransferQueue's table in a store: rows that have a key within a partition, fields and tags."""

import contextlib
import copy
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

import headrace as hr
from headrace._transport import _commands
from headrace.transfer_queue import _columns, _objects
from headrace.transfer_queue._columns import TAG, parts_of

Tags = dict[str, Any]
Ids = NDArray[np.int64]

# Rows have this column once their tags have been written after their put. See `listing`.
_RETAGGED = "retagged:mark"
# Whoever would make room is usually waiting for this very write, so a full store must raise.
_PATIENCE_S = 5.0
_IMMUTABLE = frozenset({type(None), bool, int, float, str, bytes})


class Rows(NamedTuple):
    """What is known of some rows without their values."""

    ids: Ids
    # For each column in which any of them has a value, which do.
    present: dict[str, NDArray[np.bool_]]

    def fields(self) -> dict[str, list[str]]:
        """The columns of each field that every row has."""
        columns = defaultdict(list)
        for column in self.present:
            if not _is_about_tags(column):
                columns[parts_of(column)[0]].append(column)
        return {
            name: each
            for name, each in columns.items()
            if functools.reduce(np.logical_or, map(self.present.__getitem__, each)).all()
        }


class Table:
    def __init__(self, store: hr.Store) -> None:
        self.store = store

    def find(self, partition: str, keys: Iterable[str]) -> Ids:
        """-1 for a key that is not there."""
        return self.store.find(_full_keys(partition, keys))

    def rows(self, ids: Ids) -> Rows:
        return Rows(ids, self.store.present(ids))

    def keys(self, partition: str, ids: Ids) -> list[str]:
        store, prefix = self.store, _prefix(partition)
        keys = hr.Page(store, store._attachment(), {}, store._call(_commands.get(ids, []))).keys
        if not all(key and key.startswith(prefix) for key in keys):
            raise hr.SampleGone(f"some of these indexes are not in the partition `{partition}`")
        return [key[len(prefix) :] for key in keys if key]

    def put(
        self, partition: str, keys: Sequence[str], columns: dict[str, Any], tags: Sequence[Tags] | None
    ) -> tuple[list[str], list[Tags]]:
        """One write, of all or nothing. Returns the fields that all the rows then have, and the tags of each."""
        full_keys = _full_keys(partition, keys)
        before, merged = until_steady(lambda: self._before(self.store.find(full_keys)))
        write = _write_of(before, columns, merged, tags)
        self.store.upsert(full_keys, write, partition=partition, timeout=_PATIENCE_S)
        names = {parts_of(column)[0] for column in columns}
        return sorted(names.union(before.fields()) if before.present else names), merged

    def amend(self, ids: Ids, columns: dict[str, Any], tags: Sequence[Tags]) -> None:
        """Tags that the rows have already are not written again."""
        before, merged = self._before(ids)
        changed = [
            {name: value for name, value in new.items() if not _is_same(old.get(name, old), value)}
            for old, new in zip(merged, tags, strict=True)
        ]
        self.store.amend(ids, _write_of(before, columns, merged, changed), timeout=_PATIENCE_S)

    def tags(self, rows: Rows) -> list[Tags]:
        tags: list[Tags] = [{} for _ in range(len(rows.ids))]
        for column, places, values in self._read(rows, [each for each in rows.present if parts_of(each)[1] == TAG]):
            name = parts_of(column)[0]
            for place, value in zip(places, _objects.decode(values), strict=True):
                tags[place][name] = value
        return tags

    def values(self, rows: Rows, fields: Mapping[str, list[str]]) -> dict[str, Any]:
        """The fields are some of those that `rows` has."""
        found: dict[str, Any] = {}
        mixed: dict[str, list[Any]] = defaultdict(lambda: [None] * len(rows.ids))
        for column, places, values in self._read(rows, [column for each in fields.values() for column in each]):
            name = parts_of(column)[0]
            if len(places) == len(rows.ids):
                found[name] = _columns.field_in(column, values)
            else:
                for place, value in zip(places, _columns.rows_in(column, values), strict=True):
                    mixed[name][place] = value
        return {name: found[name] if name in found else _columns.field_of(mixed[name]) for name in fields}

    def listing(self, partition: str | None) -> dict[str, dict[str, Tags]]:
        """Every key's tags, oldest first. Whatever was put before a tag that it shows, it shows too.

        verl relies on that: it takes a group as soon as its prompt is tagged as finished. A scan alone can miss a
        rollout, and yet see the tag that came after it. So while the store changes, scans follow each other until one
        brings no row whose tags are later than its put.
        """
        listed: dict[str, dict[str, Tags]] = {}
        seen: set[int] = set()
        changes, columns = self.store.changes, self._tag_columns()
        while True:
            names = [name for name in self.store.partitions if partition in {None, name}]
            has_retagged = False
            for name in names:
                listed.setdefault(name, {})
            for page in self.store.scan(columns, partition=partition) if names else ():
                has_retagged |= _list_new_rows(page, columns, seen, listed)
            before, changes = changes, self.store.changes
            if changes != before and (now := self._tag_columns()) != columns:
                columns, listed, seen = now, {}, set()
            elif changes == before or not has_retagged:
                return listed

    def _tag_columns(self) -> list[str]:
        return [column for column in self.store.fields if _is_about_tags(column)]

    def _before(self, ids: Ids) -> tuple[Rows, list[Tags]]:
        """For the rows of a write, some of which may have yet to be made."""
        if max(ids.tolist()) < 0:
            return Rows(ids, {}), [{} for _ in range(len(ids))]
        is_live = ids >= 0
        rows = Rows(ids, self.store.present(ids[is_live]))
        if not is_live.all():
            for column, among_live in rows.present.items():
                rows.present[column] = np.zeros(len(ids), bool)
                rows.present[column][is_live] = among_live
        return rows, self.tags(rows)

    def _read(self, rows: Rows, columns: Iterable[str]) -> Iterable[tuple[str, list[int], Any]]:
        """Each column, with the places of the rows that have it, and their values. Like columns share a call."""
        alike = defaultdict(list)
        for column in columns:
            alike[rows.present[column].tobytes()].append(column)
        for group in alike.values():
            (places,) = rows.present[group[0]].nonzero()
            for column, values in self.store.get(rows.ids[places], group).items():
                if _has_nulls(values):
                    raise hr.SampleGone(f"`{parts_of(column)[0]}` was given another type while it was being read")
                yield column, places.tolist(), values


def until_steady(read: Callable[[], Any]) -> Any:
    """For a read that finds its keys and then uses their ids, between which another process may clear them."""
    while True:
        with contextlib.suppress(hr.SampleGone):
            return read()


def _write_of(before: Rows, columns: dict[str, Any], merged: list[Tags], tags: Sequence[Tags] | None) -> dict[str, Any]:
    """All the columns of a write. It also merges the new tags into the old."""
    write, count = dict(columns), len(before.ids)
    if before.present and columns:
        names = {parts_of(column)[0] for column in columns}
        for column in before.present:
            if parts_of(column)[0] in names and not _is_about_tags(column):
                write.setdefault(column, [None] * count)  # Its value of an earlier type.
    if tags and any(tags):
        written: Tags = {}
        for old, new in zip(merged, tags, strict=True):
            written.update(new)
            old.update(new if _IMMUTABLE.issuperset(map(type, new.values())) else copy.deepcopy(new))
        encode = _objects.encoder()
        for name in written:
            # A column has a value for every row, so one that is not given this tag gets back what it has.
            encoded: list[Any] = encode([tag[name] for tag in merged if name in tag])
            if len(encoded) < count:
                rest = iter(encoded)
                encoded = [next(rest) if name in tag else None for tag in merged]
            write[_columns.name_of(name, TAG)] = encoded
        if max(before.ids.tolist()) >= 0:
            write[_RETAGGED] = np.ones(count, bool)
    return write


def _list_new_rows(page: hr.Page, columns: list[str], seen: set[int], listed: dict[str, dict[str, Tags]]) -> bool:
    """Returns whether any of them has been retagged."""
    ids = page.ids.tolist()
    new: dict[int, Tags] = {place: {} for place, sample in enumerate(ids) if sample not in seen}
    if not new:
        return False
    seen.update(ids)
    for column in columns:
        if column != _RETAGGED:
            name, values = parts_of(column)[0], page[column]
            places = [place for place in new if values[place] is not None]
            for place, value in zip(places, _objects.decode([values[place] for place in places]), strict=True):
                new[place][name] = value
    keys, partitions = page.keys, page.partitions
    for place, tags in new.items():
        listed.setdefault(partitions[place] or "", {})[(keys[place] or "").partition("/")[2]] = tags
    return _RETAGGED in columns and bool(page.present(_RETAGGED)[list(new)].any())


def _is_about_tags(column: str) -> bool:
    return column == _RETAGGED or parts_of(column)[1] == TAG


def _is_same(old: Any, new: Any) -> bool:
    return type(old) is type(new) and type(old) in _IMMUTABLE and bool(old == new)


def _has_nulls(values: Any) -> bool:
    if isinstance(values, list):
        return not {bytes}.issuperset(map(type, values))
    return isinstance(values, np.ndarray) and (values.dtype == object or np.ma.isMaskedArray(values))


@functools.lru_cache(256)
def _prefix(partition: str) -> str:
    """A store's keys are unique across its partitions, so each begins with its own."""
    if not isinstance(partition, str):
        raise TypeError(f"partition_id must be a str, and is {partition!r}")
    return quote(partition, safe="") + "/"


def _full_keys(partition: str, keys: Iterable[str]) -> list[str]:
    prefix = _prefix(partition)
    return [prefix + key for key in keys]
