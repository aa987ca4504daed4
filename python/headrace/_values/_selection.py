"""Some rows of a column that was read, as a column of the same kind."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._values._encodings import Strings
from headrace._values._nulls import Nullable, Untyped
from headrace._values._ragged import Ragged


def select(column: Any, rows: NDArray[np.int64]) -> Any:
    if isinstance(column, Untyped):
        return Untyped(len(rows))
    if isinstance(column, list):
        return [column[row] for row in rows]
    if isinstance(column, Strings):
        return _of_strings(column, rows)
    if isinstance(column, Nullable):
        return _of_nullable(column, rows)
    return _of_ragged(column, rows) if isinstance(column, Ragged) else column[rows]


def _of_strings(column: Strings, rows: NDArray[np.int64]) -> Strings:
    memory, lengths, ends = memoryview(column.data), column.lengths[rows], column.lengths.cumsum()[rows]
    data = b"".join(memory[start:end] for start, end in zip(ends - lengths, ends, strict=True))
    marks = None if column.marks is None else np.frombuffer(column.marks, np.uint8)[rows].tobytes()
    return Strings(column.type_name, data, lengths, marks, None if column.present is None else column.present[rows])


def _of_nullable(column: Nullable, rows: NDArray[np.int64]) -> Nullable:
    """It stays one though these rows have no null, so that every part of a batch reads alike."""
    present = column.present[rows]
    places = rows if isinstance(column.values, Ragged) else (column.present.cumsum() - 1)[rows[present]]
    return Nullable(select(column.values, places), present)


def _of_ragged(column: Ragged, rows: NDArray[np.int64]) -> Ragged:
    values = np.concatenate([column._values_of(row) for row in rows]) if len(rows) else column.values[:0].copy()
    layout = column._layout
    return Ragged._of(values, column.lengths[rows], layout and (layout[0], layout[1][rows]))
