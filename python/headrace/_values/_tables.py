"""Tables and columns of pandas's or Arrow's, as what a put takes. Neither library is imported until it is met."""

import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from headrace._errors import BadInput
from headrace._values import _nesting


def columns_of(table: Any) -> Any:
    """A frame's index is not a column. What is not a table is returned as it is."""
    if isinstance(table, Mapping):
        return table
    if (pandas := sys.modules.get("pandas")) and isinstance(table, pandas.DataFrame):
        if not table.columns.is_unique:
            raise BadInput(f"the frame has the column {table.columns[table.columns.duplicated()][0]!r} twice")
        return dict(table.items())
    return _arrow_in().columns_of(table) if _is_arrow(table) else table


def column_of(values: Any) -> Any:
    """An array, a masked array, a `Ragged` or a list. What is of neither library is returned as it is."""
    if pandas := sys.modules.get("pandas"):
        if isinstance(values, pandas.DataFrame):
            return _of_frame(values)
        if isinstance(values, pandas.MultiIndex):
            return values.to_numpy()
        if isinstance(values, pandas.Series | pandas.Index):
            return _of_pandas(pandas, values.array)
        if isinstance(values, pandas.api.extensions.ExtensionArray):
            return _of_pandas(pandas, values)
    return _arrow_in().column_of(values) if _is_arrow(values) else values


def settled(table: Any) -> Any:
    """The same columns, with every stream read."""
    columns = columns_of(table)
    if not any(map(_is_arrow, _nesting.flatten(columns).values())):
        return columns
    return {name: settled(each) if type(each) is dict else column_of(each) for name, each in columns.items()}


def _of_frame(frame: Any) -> Any:
    dtypes = set(frame.dtypes)
    if len(dtypes) > 1 or not all(isinstance(dtype, np.dtype) for dtype in dtypes):
        raise BadInput("a frame can be one field only if its columns have one NumPy dtype; `dict(frame)` nests them")
    return frame.to_numpy()


def _of_pandas(pandas: ModuleType, array: Any) -> Any:
    dtype = array.dtype
    if isinstance(dtype, pandas.ArrowDtype):
        return _arrow_in().column_of(array.__arrow_array__())
    if isinstance(dtype, pandas.SparseDtype):
        return _of_pandas(pandas, pandas.Series(array.to_dense()).array)
    if isinstance(array, pandas.arrays.NumpyExtensionArray) and dtype.kind in "biuf":
        return np.asarray(array)  # NaN is a number here.
    is_null = np.asarray(array.isna())
    element = dtype.categories.dtype if isinstance(dtype, pandas.CategoricalDtype) else dtype
    if element.kind not in "biuf":
        return [None if null else value for value, null in zip(array, is_null, strict=True)]
    # With a null among them, pandas would make floats of the others.
    numbers = np.zeros(len(array), getattr(element, "numpy_dtype", element))
    numbers[~is_null] = array[~is_null].to_numpy(numbers.dtype)
    return np.ma.MaskedArray(numbers, is_null) if is_null.any() else numbers


def _is_arrow(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def _arrow_in() -> ModuleType:
    from headrace._values import _arrow_in  # noqa: PLC0415

    return _arrow_in
