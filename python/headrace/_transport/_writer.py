"""Checks the columns of a put, an amend or an ack, and learns their fields' ids."""

import contextlib
import functools
import struct
from collections.abc import Mapping
from typing import Any, Protocol

from headrace import _core
from headrace._errors import BadInput, StoreFull
from headrace._layout import Command, Limits
from headrace._transport import _commands
from headrace._transport._description import Description
from headrace._values import _checks, _columns, _nesting, _tables
from headrace._values._dtypes import NATIVE_DTYPES
from headrace._values._spec import Field

_AnyColumn = _core.Column | _columns.Column

_TEXT = Field("text")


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
        self._forms: dict[str, _core.Form] = {}
        self._form_of_keys: _core.Form | None = None

    def prepare(
        self, connection: _core.Connection, columns: Columns, rows: int | None, keys: object = None
    ) -> tuple[int, list[_core.Column]]:
        """Returns the number of rows, which is the columns' own unless given, and the columns for the C core."""
        # The common case: values that can be copied as they are, into fields that have been written before.
        if measured := _core.measure_columns(self._forms, columns, rows, self._form_of_keys, keys):
            return measured[0].rows, measured
        return self._prepare_any(connection, columns, rows, keys)

    def _prepare_any(
        self, connection: _core.Connection, given: Columns, rows: int | None, keys: object
    ) -> tuple[int, list[_core.Column]]:
        key_column = None if keys is None else self._column_of_keys(keys)
        flat = _nesting.flatten(_tables.columns_of(given))
        self._description.learn(flat, connection)
        columns = {
            name: self._column_of(name, values) for name, values in flat.items() if values is not _nesting.BRANCH
        }
        self._keep_floats(connection, columns)
        rows = _count_rows(columns, rows)
        if key_column is not None:
            rows = _checks.one_each("keys", range(key_column.rows), rows)
            columns[Command.KEYS] = key_column
        if rows is None:
            raise BadInput("a put with no fields needs `n`, the number of samples")
        if rows == 0:
            return 0, []
        self._require_ever_fits(sum(column.total_bytes for column in columns.values()))
        columns = {name: _columns.Column(_columns.NESTED, rows, []) for name in flat if name not in columns} | columns
        types = {
            name: _commands.written_type(column.field, column.looseness)
            for name, column in columns.items()
            if isinstance(column, _columns.Column)
        }
        self._define(connection, types)
        if Command.KEYS in types:
            self._form_of_keys = _form_of(self._ids[Command.KEYS], _TEXT, is_declared=False)
        return rows, [
            self._for_core(name, column, types[name]) if isinstance(column, _columns.Column) else column
            for name, column in columns.items()
        ]

    def _column_of(self, name: str, values: Any) -> _AnyColumn:
        description = self._description
        known, is_declared = description.type_of(name), name in description.spec["fields"]
        form = None if known is None else _form_of(description.ids[name], known, is_declared=is_declared)
        if form is not None:
            self._forms[name] = form
        try:
            return (form and form.measure(values)) or _columns.column_of(values, known, is_declared=is_declared)
        except BadInput as error:
            raise BadInput(f"field `{name}`: {error}") from None

    def _keep_floats(self, connection: _core.Connection, columns: dict[str, Any]) -> None:
        """Floats that are whole go as integers only if their field cannot widen, which only the host knows."""
        for name, column in columns.items():
            if isinstance(column, _columns.Column) and (floats := column.as_floats()):
                with contextlib.suppress(BadInput):
                    connection.call(_commands.define({name: _commands.written_type(floats.field, floats.looseness)}))
                    columns[name] = floats

    def _column_of_keys(self, keys: object) -> _AnyColumn:
        form = self._form_of_keys
        return (form and form.measure(keys)) or _columns.of_bytes(_TEXT, _checks.keys(keys))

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

    def _for_core(self, name: str, column: _columns.Column, encoded_type: bytes) -> _core.Column:
        field, field_id = column.field, self._ids[name]
        if field.dtype != "null" and field != self._description.type_of(name):  # This write may widen the field.
            self._description.forget(field_id)
            self._forms.pop(name, None)
        head = _commands.column_head(field_id, encoded_type, column.present)
        rows = column.rows if column.sizes or column.present is None else int(column.present.sum())
        return _core.Column(head, column.buffers(), column.sizes, rows)


@functools.lru_cache(4 * Limits.FIELDS)
def _form_of(field_id: int, field: Field, *, is_declared: bool) -> _core.Form | None:
    """None for a type whose values only Python can prepare."""

    def head(looseness: int = 0) -> bytes:
        return _commands.column_head(field_id, _commands.written_type(field, looseness), None)

    if field.dtype in {"text", "bytes"}:
        return _core.Form(head(), head(), str if field.dtype == "text" else bytes, "B", 1, (None,))
    if field.dtype not in NATIVE_DTYPES:
        return None
    dtype, may_become_float = NATIVE_DTYPES[field.dtype], field.dtype == "int64" and not is_declared
    head_of_numbers = head(Command.LOOSE_NUMBERS * may_become_float)
    return _core.Form(head(), head_of_numbers, dtype.type, dtype.char, dtype.itemsize, tuple(field.shape))


def _count_rows(columns: dict[str, _AnyColumn], rows: int | None) -> int | None:
    source = ""
    for name, column in columns.items():
        if rows is None:
            rows, source = column.rows, f", as field `{name}` has"
        elif column.rows != rows:
            raise BadInput(f"field `{name}` has {column.rows} values for {rows} samples{source}")
    return rows
