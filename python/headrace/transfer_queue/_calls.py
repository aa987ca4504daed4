"""TransferQueue's calls, with its own arguments, results and kinds of error."""

import functools
import logging
import os
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tensordict import TensorDict, TensorDictBase
from transfer_queue import BatchMeta, KVBatchMeta, StorageKeyNotFoundError

import headrace as hr
from headrace.transfer_queue import _checkpoints, _columns, _verl
from headrace.transfer_queue._table import Ids, Table, Tags, until_steady

_LOG = logging.getLogger("headrace")

_Names = Sequence[str] | str


class Unsupported(NotImplementedError, AttributeError):
    def __init__(self, call: str) -> None:
        super().__init__(call)

    def __str__(self) -> str:
        return f"TransferQueue's `{self.args[0]}` is not available on Headrace, which has the key-value calls of verl"


def _awaitable(call: Callable[..., Any]) -> Callable[..., Coroutine[Any, Any, Any]]:
    """It runs on the event loop: most calls take less time than a hand-over to a thread would."""

    @functools.wraps(call)
    async def async_call(*args: Any, **kwargs: Any) -> Any:
        return call(*args, **kwargs)

    return async_call


class Calls:
    """Each public method takes the place of the module's function of that name."""

    def __init__(self, store: hr.Store, metrics_endpoint: str | None = None) -> None:
        self._store, self._metrics_endpoint = store, metrics_endpoint
        self._table = Table(store)
        self._client = Client(self._table)

    def kv_put(
        self, key: str, partition_id: str, fields: Any = None, tag: Tags | None = None, data_parser: None = None
    ) -> Any:
        _require_no_parser(data_parser)
        if fields is None and tag is None:
            raise ValueError("kv_put needs `fields` or a `tag`")
        keys = _keys([key])
        columns = _columns.of_row(fields) if isinstance(fields, dict) else _columns_of(fields, 1)
        return _put(self._table, partition_id, keys, columns, None if tag is None else [tag])

    def kv_batch_put(
        self,
        keys: Sequence[str],
        partition_id: str,
        fields: Any = None,
        tags: Sequence[Tags] | None = None,
        data_parser: None = None,
    ) -> Any:
        _require_no_parser(data_parser)
        if fields is None and tags is None:
            raise ValueError("kv_batch_put needs `fields` or `tags`")
        keys = _keys(keys)
        if tags is not None and len(tags) != len(keys):
            raise ValueError(f"there are {len(tags)} tags for {len(keys)} keys")
        if len(set(keys)) < len(keys):
            raise ValueError("a key is given twice")
        return _put(self._table, partition_id, keys, _columns_of(fields, len(keys)), tags)

    def kv_batch_get(self, keys: _Names, partition_id: str, select_fields: _Names | None = None) -> Any:
        keys, table = _keys(keys), self._table

        def get() -> Any:
            ids = _live_ids(table, partition_id, keys)
            if len(ids) == 0:
                raise ValueError(f"the keys were not found in the partition `{partition_id}`")
            rows = table.rows(ids)
            fields = rows.fields()
            if not fields:
                raise ValueError("the keys are not ready: there is no field that all of them have")
            names = fields.keys() if select_fields is None else fields.keys() & _listed(select_fields)
            return _tensordict(table.values(rows, {name: fields[name] for name in sorted(names)}), len(ids))

        return until_steady(get)

    def kv_batch_get_by_meta(self, meta: Any, select_fields: _Names | None = None) -> Any:
        if meta.partition_id is None:
            raise ValueError("the KVBatchMeta has no partition_id")
        if select_fields is not None and (meta.fields is None or set(_listed(select_fields)) - set(meta.fields)):
            raise ValueError(f"some of select_fields {select_fields} were not found in the KVBatchMeta's {meta.fields}")
        return self.kv_batch_get(meta.keys, meta.partition_id, meta.fields if select_fields is None else select_fields)

    def kv_list(self, partition_id: str | None = None) -> dict[str, dict[str, Tags]]:
        with _verl.looking_at(self._store):
            return self._table.listing(partition_id)

    def kv_clear(self, keys: _Names, partition_id: str) -> None:
        ids = self._table.find(partition_id, _keys(keys))
        self._store.drop(ids[ids >= 0])

    def save_checkpoint(
        self,
        checkpoint_dir: str | os.PathLike[str],
        *,
        include_storage: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        """The values are always saved, as they are by TransferQueue's default storage."""
        _checkpoints.save(self._store, Path(checkpoint_dir).resolve(), metadata or {})

    def load_checkpoint(self, checkpoint_dir: str | os.PathLike[str]) -> None:
        _checkpoints.load(self._store, Path(checkpoint_dir))

    def get_client(self) -> "Client":
        return self._client

    def get_metrics_endpoint(self) -> str | None:
        return self._metrics_endpoint

    async_kv_put = _awaitable(kv_put)
    async_kv_batch_put = _awaitable(kv_batch_put)
    async_kv_batch_get = _awaitable(kv_batch_get)
    async_kv_batch_get_by_meta = _awaitable(kv_batch_get_by_meta)
    async_kv_list = _awaitable(kv_list)
    async_kv_clear = _awaitable(kv_clear)


class Client:
    """What verl's bridge uses of a `TransferQueueClient`. A `BatchMeta`'s indexes are the samples' ids."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def kv_retrieve_meta(self, keys: _Names, partition_id: str, create: bool = False) -> Any:
        keys, table = _keys(keys), self._table

        def retrieve() -> Any:
            if create:
                _put(table, partition_id, list(dict.fromkeys(keys)), {}, None)
            rows = table.rows(_live_ids(table, partition_id, keys))
            schema, count = {name: _schema_of(columns) for name, columns in rows.fields().items()}, len(rows.ids)
            status = np.full(count, bool(schema))
            return BatchMeta(rows.ids.tolist(), [partition_id] * count, schema, status, custom_meta=table.tags(rows))

        return until_steady(retrieve)

    def kv_retrieve_keys(self, global_indexes: list[int] | int, partition_id: str) -> list[str]:
        ids = np.array(global_indexes, np.int64, ndmin=1)
        if len(ids) == 0:
            raise ValueError("`global_indexes` is empty")
        try:
            return self._table.keys(partition_id, ids)
        except hr.SampleGone as error:
            raise RuntimeError(f"an index has no key: {error}") from None

    def get_data(self, metadata: Any) -> Any:
        if not metadata or not metadata.field_names:
            return _tensordict({}, 0)
        try:
            rows = self._table.rows(np.array(metadata.global_indexes, np.int64))
            fields = rows.fields()
            if lacking := [name for name in metadata.field_names if name not in fields]:
                raise StorageKeyNotFoundError(f"some of these samples lack {lacking}")
            values = self._table.values(rows, {name: fields[name] for name in metadata.field_names})
        except hr.SampleGone as error:
            raise StorageKeyNotFoundError(str(error)) from None
        return _tensordict(values, metadata.size)

    def put(self, data: Any, metadata: Any = None, partition_id: str | None = None, data_parser: None = None) -> Any:
        _require_no_parser(data_parser)
        if metadata is None:
            raise Unsupported("put without metadata")
        if metadata.size == 0:
            raise ValueError("`metadata` is empty")
        ids, columns = np.array(metadata.global_indexes, np.int64), _columns_of(data, metadata.size)
        try:
            self._table.amend(ids, columns, metadata.custom_meta)
        except hr.SampleGone as error:
            raise StorageKeyNotFoundError(str(error)) from None
        except hr.StoreFull as full:
            raise _verl.refusal_of(self._table.store, full) from None
        return metadata.add_fields(data)

    async_kv_retrieve_meta = _awaitable(kv_retrieve_meta)
    async_kv_retrieve_keys = _awaitable(kv_retrieve_keys)
    async_get_data = _awaitable(get_data)
    async_put = _awaitable(put)

    def __getattr__(self, name: str) -> Any:
        raise Unsupported(f"TransferQueueClient.{name}")


def _put(table: Table, partition: str, keys: list[str], columns: dict[str, Any], tags: Sequence[Tags] | None) -> Any:
    try:
        fields, merged = table.put(partition, keys, columns, tags)
    except hr.StoreFull as full:
        raise _verl.refusal_of(table.store, full) from None
    meta = KVBatchMeta(keys, [None] * len(keys), partition, fields, None)
    meta.tags, meta.extra_info = merged, {}  # Its constructor would copy them deeply, which is slower than the put.
    return meta


def _live_ids(table: Table, partition: str, keys: list[str]) -> Ids:
    """As in TransferQueue, the keys that are not there are left out, with a warning."""
    ids = table.find(partition, keys)
    if missing := [keys[place] for place in np.flatnonzero(ids < 0)]:
        _LOG.warning("%d keys were not found in the partition %r, such as %r", len(missing), partition, missing[0])
    return ids[ids >= 0]


def _columns_of(fields: Any, count: int) -> dict[str, Any]:
    if fields is None:
        return {}
    if not isinstance(fields, TensorDictBase):
        raise ValueError(f"the fields must be a TensorDict, and are a {type(fields).__name__}")
    if fields.batch_size[:1] != (count,):
        raise ValueError(f"the fields have batch_size {list(fields.batch_size)}, which does not match {count} keys")
    return _columns.of_batch(fields)


def _schema_of(columns: list[str]) -> dict[str, Any]:
    """With no shapes, which would take a read of the values."""
    dtype = _columns.dtype_in(columns[0]) if len(columns) == 1 else None
    is_nested = dtype is not None and not columns[0].endswith("[0]")
    return {"dtype": dtype, "shape": None, "is_nested": is_nested, "is_non_tensor": dtype is None}


def _tensordict(fields: dict[str, Any], count: int) -> Any:
    return TensorDict(fields, batch_size=count if fields else 0)


def _keys(keys: _Names) -> list[str]:
    listed = _listed(keys)
    if not listed:
        raise ValueError("`keys` is empty")
    for key in listed:
        if not isinstance(key, str):
            raise TypeError(f"a key must be a str, and one is {key!r}")
    return listed


def _listed(names: _Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _require_no_parser(data_parser: object) -> None:
    if data_parser is not None:
        raise Unsupported("data_parser")
