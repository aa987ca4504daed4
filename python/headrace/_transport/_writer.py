"""Checks the columns of a put, an amend or an ack, and learns their fields' ids."""

import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from headrace import _core
from headrace._errors import BadInput, StoreFull
from headrace._layout import Command, Limits
from headrace._transport import _commands
from headrace._transport._description import Description
from headrace._values import _checks, _columns
from headrace._values._dtypes import BYTE_TYPES, dtype_of
from headrace._values._spec import Field

if TYPE_CHECKING:
    from headrace._core import _Column

Columns = Mapping[str, Any]


class Writer:
    """Once fixed, a field never changes, so nothing here goes stale."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._defined: dict[str, tuple[int, Field]] = {}
        self._dense: dict[str, tuple[int, np.dtype[Any], tuple[int | None, ...]]] = {}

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
            field_id, dtype, row_shape = dense
            shape = values.shape
            if count is None and shape:
                count = shape[0]
            if shape != (count, *row_shape) or values.dtype != dtype or not values.flags.c_contiguous:
                return self._prepare_any(connection, columns, rows, keys)
            prepared.append((field_id, values, b"", shape[0]))
        if count is None or count > Limits.BATCH:
            return self._prepare_any(connection, columns, rows, keys)
        return count, prepared

    def _prepare_any(
        self, connection: _core.Connection, given: Columns, rows: int | None, keys: list[bytes] | None
    ) -> tuple[int, list["_Column"]]:
        items = list(_checks.mapping("columns", given).items())
        _checks.field_count(len(items))
        for name, _ in items:
            if not _checks.utf8("a field's name", name):  # The host would take it for the keys.
                raise BadInput("a field's name cannot be empty")
        self._description.learn([name for name, _ in items if name not in self._defined], connection)
        columns = {name: self._column_of(name, values) for name, values in items}
        rows = _count_rows(columns, rows)
        if keys is not None:
            rows = _checks.one_each("keys", keys, rows)
            columns[Command.KEYS] = _columns.of_bytes(Field("text"), keys)
        if rows is None:
            raise BadInput("a put with no fields needs `n`, the number of samples")
        if rows == 0:
            return 0, []
        self._require_ever_fits(sum(column.total_bytes for column in columns.values()))
        ids = self._define(connection, {name: column.field for name, column in columns.items()})
        return rows, [(ids[name], column.buffers(), column.sizes, rows) for name, column in columns.items()]

    def _column_of(self, name: str, values: Any) -> _columns.Column:
        known = self._defined[name][1] if name in self._defined else self._description.type_of(name)
        try:
            return _columns.column_of(values, known)
        except BadInput as error:
            raise BadInput(f"field `{name}`: {error}") from None

    def _require_ever_fits(self, total_bytes: int) -> None:
        """The host would say so too, but only after a strided array had been copied."""
        if total_bytes > (memory := self._description.spec["memory"]):
            raise StoreFull(
                f"this write needs {total_bytes} bytes and can never fit in a store of {memory}. "
                "Raise `memory` or write fewer samples at a time"
            )

    def _define(self, connection: _core.Connection, fields: dict[str, Field]) -> dict[str, int]:
        """Returns how this write names each field. The host refuses any type that differs from a fixed one."""
        new = {name: field for name, field in fields.items() if self._defined.get(name, (0, None))[1] != field}
        ids = {name: self._defined[name][0] for name in fields if name not in new}
        given = struct.unpack(f"<{len(new)}i", connection.call(_commands.define(new))) if new else ()
        for field_id, (name, field) in zip(given, new.items(), strict=True):
            ids[name] = field_id
            if field_id & Command.TENTATIVE:
                continue
            self._defined[name] = field_id, field
            if field.dtype not in BYTE_TYPES and None not in field.shape:
                self._dense[name] = field_id, dtype_of(field.dtype), tuple(field.shape)
        return ids


def _count_rows(columns: dict[str, _columns.Column], rows: int | None) -> int | None:
    source = ""
    for name, column in columns.items():
        if rows is None:
            rows, source = column.rows, f", as field `{name}` has"
        elif column.rows != rows:
            raise BadInput(f"field `{name}` has {column.rows} values for {rows} samples{source}")
    return rows
