"""Columns that were read, as one Arrow record batch."""

from typing import Any

import nanoarrow as na
import numpy as np

from headrace._errors import BadInput
from headrace._values import _arrow_arrays, _arrow_objects
from headrace._values._arrow_rows import NESTED
from headrace._values._encodings import Strings
from headrace._values._nulls import Nullable, Untyped
from headrace._values._ragged import Ragged


class ArrowBatch:
    """Has Arrow's C stream, array and schema interfaces, and can be read any number of times.

    As those interfaces allow, it ignores a requested schema, and the reader casts.
    """

    def __init__(self, columns: dict[str, Any], rows: int) -> None:
        """Each column is what `convert` gave, or a dict of such."""
        self._array = _struct(columns, rows)

    def __arrow_c_schema__(self) -> object:
        return self._array.schema.__arrow_c_schema__()

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self._array.__arrow_c_array__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return na.c_array_stream(self._array).__arrow_c_stream__()

    def __len__(self) -> int:
        return len(self._array)

    def __repr__(self) -> str:
        return f"<ArrowBatch of {len(self)}: {', '.join(field.name for field in self._array.schema.children)}>"


def convert(name: str, column: Any) -> Any:
    if isinstance(column, Untyped):
        return _arrow_arrays.nulls(column.rows)
    if isinstance(column, list):
        raise BadInput(f"field `{name}` has windows that are not one array, and only those can be given to Arrow")
    if isinstance(column, Strings):
        try:
            return _of_strings(column)
        except BadInput as error:
            raise BadInput(f"field `{name}`: {error}") from None
    values, present = (column.filled(0), column.present) if isinstance(column, Nullable) else (column, None)
    return _arrow_arrays.ragged(values, present) if isinstance(values, Ragged) else _arrow_arrays.dense(values, present)


def _of_strings(column: Strings) -> Any:
    if column.type_name == "bytes":
        return _arrow_arrays.strings(na.large_binary(), column.data, column.lengths, column.present)
    if column.type_name == "text" and _is_utf8(column):
        return _arrow_arrays.strings(na.large_string(), column.data, column.lengths, column.present)
    return _arrow_objects.array_of(column.decoded())


def _is_utf8(column: Strings) -> bool:
    """Arrow's readers trust that it is, and the store does not check what a Java writer gives."""
    try:
        str(column.data, "utf-8")
    except UnicodeDecodeError:
        return False
    starts = _arrow_arrays.offsets_of(column.lengths)[:-1][column.lengths > 0]
    return not (np.frombuffer(column.data, np.uint8)[starts] >> 6 == 0b10).any()


def _struct(columns: dict[str, Any], rows: int, metadata: dict[bytes, bytes] | None = None) -> Any:
    if any("\0" in name for name in columns):
        raise BadInput("in Arrow, a field's name cannot hold a NUL")
    fields = {
        name: _struct(column, rows, {NESTED: b""}) if isinstance(column, dict) else column
        for name, column in columns.items()
    }
    return _arrow_arrays.struct(fields, rows, metadata=metadata)
