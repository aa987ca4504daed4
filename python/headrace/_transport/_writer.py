"""Checks the columns of a put, an amend or an ack, and learns their fields' ids."""

import contextlib
import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from headrace import _core
from headrace._errors import BadInput, StoreFull
from headrace._layout import Command, Limits
from headrace._transport import _commands
from headrace._transport._description import Description
from headrace._values import _checks, _columns, _nesting, _tables
from headrace._values._dtypes import NUMBER_TYPES, dtype_of
from headrace._values._spec import Field

if TYPE_CHECKING:
    from headrace._core import _Column


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...


Columns = Mapping[str, Any] | _ArrowStream | _ArrowArray


class Writer:
    """Each write names its own type, and the host checks it, so nothing here does harm by going stale."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._ids: dict[str, int] = {}
        self._accepted: set[tuple[str, bytes]] = set()
        self._dense: dict[str, tuple[bytes, np.dtype[Any], tuple[int | None, ...]]] = {}

    def prepare(
        self, connection: _core.Connection, columns: Columns, rows: int | None, keys: list[bytes] | None = None
    ) -> tuple[int, list["_Column"]]:
        """Returns the number of rows, which is the columns' own unless given, and the columns for the C core."""
        if keys is not None or type(columns) is not dict:
            return self._prepare_any(connection, columns, rows, keys)
        # The common case: arrays that can be copied as they are, into dense fields that have been written before.
        prepared: list[_Column] = []
        count = rows
        for name, values in columns.items():
            dense = self._dense.get(name)
            if dense is None or type(values) is not np.ndarray:
                return self._prepare_any(connection, columns, rows, keys)
            head, dtype, row_shape = dense
            shape = values.shape
            if count is None and shape:
                count = shape[0]
            if shape != (count, *row_shape) or values.dtype != dtype or not values.flags.c_contiguous:
                return self._prepare_any(connection, columns, rows, keys)
            prepared.append((head, values, b"", shape[0]))
        if count is None or count > Limits.BATCH:
            return self._prepare_any(connection, columns, rows, keys)
        return count, prepared

    def _prepare_any(
        self, connection: _core.Connection, given: Columns, rows: int | None, keys: list[bytes] | None
    ) -> tuple[int, list["_Column"]]:
        flat = _nesting.flatten(_tables.columns_of(given))
        self._description.learn(flat, connection)
        columns = {
            name: self._column_of(name, values) for name, values in flat.items() if values is not _nesting.BRANCH
        }
        self._keep_floats(connection, columns)
        rows = _count_rows(columns, rows)
        if keys is not None:
            rows = _checks.one_each("keys", keys, rows)
            columns[Command.KEYS] = _columns.of_bytes(Field("text"), keys)
        if rows is None:
            raise BadInput("a put with no fields needs `n`, the number of samples")
        if rows == 0:
            return 0, []
        self._require_ever_fits(sum(column.total_bytes for column in columns.values()))
        columns = {name: _columns.Column(_columns.NESTED, rows, []) for name in flat if name not in columns} | columns
        types = {name: _commands.written_type(column.field, column.looseness) for name, column in columns.items()}
        self._define(connection, types)
        return rows, [self._for_core(name, column, types[name]) for name, column in columns.items()]

    def _column_of(self, name: str, values: Any) -> _columns.Column:
        description = self._description
        try:
            return _columns.column_of(values, description.type_of(name), is_declared=name in description.spec["fields"])
        except BadInput as error:
            raise BadInput(f"field `{name}`: {error}") from None

    def _keep_floats(self, connection: _core.Connection, columns: dict[str, Any]) -> None:
        """Floats that are whole go as integers only if their field cannot widen, which only the host knows."""
        for name, column in columns.items():
            if isinstance(column, _columns.Column) and (floats := column.as_floats()):
                with contextlib.suppress(BadInput):
                    connection.call(_commands.define({name: _commands.written_type(floats.field, floats.looseness)}))
                    columns[name] = floats

    def _require_ever_fits(self, total_bytes: int) -> None:
        """The host would say so too, but only after a strided array had been copied."""
        if total_bytes > (memory := self._description.spec["memory"]):
            raise StoreFull(
                f"this write needs {total_bytes} bytes and can never fit in a store of {memory}. "
                "Raise `memory` or write fewer samples at a time"
            )

    def _define(self, connection: _core.Connection, types: dict[str, bytes]) -> None:
        """Learns the fields' ids. The host refuses a type that a field cannot take, before any value is copied."""
        if new := {name: encoded for name, encoded in types.items() if (name, encoded) not in self._accepted}:
            ids = struct.unpack(f"<{len(new)}i", connection.call(_commands.define(new)))
            self._ids.update(zip(new, ids, strict=True))
            self._accepted.update(new.items())

    def _for_core(self, name: str, column: _columns.Column, encoded_type: bytes) -> "_Column":
        field, field_id = column.field, self._ids[name]
        head = _commands.column_head(field_id, encoded_type, column.present)
        if field != self._description.type_of(name):
            if field.dtype != "null":  # This write may widen the field.
                self._description.forget(field_id)
        elif field.dtype in NUMBER_TYPES and not (column.sizes or column.looseness) and column.present is None:
            self._dense[name] = head, dtype_of(field.dtype), tuple(field.shape)
        rows = column.rows if column.sizes or column.present is None else int(column.present.sum())
        return head, column.buffers(), column.sizes, rows


def _count_rows(columns: dict[str, _columns.Column], rows: int | None) -> int | None:
    source = ""
    for name, column in columns.items():
        if rows is None:
            rows, source = column.rows, f", as field `{name}` has"
        elif column.rows != rows:
            raise BadInput(f"field `{name}` has {column.rows} values for {rows} samples{source}")
    return rows
