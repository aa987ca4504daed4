"""The store's types of number, as NumPy knows them."""

import functools
from typing import Any

import numpy as np

from headrace._layout import TYPES

BYTE_TYPES = ("text", "bytes", "json", "object")
NUMBER_TYPES = TYPES[: TYPES.index("text")]

# NumPy has no bfloat16. A record keeps the bits, and cannot be mistaken for integers.
BFLOAT16_BITS = np.dtype([("bfloat16", "<u2")])
NATIVE_DTYPES = {name: np.dtype(name) for name in NUMBER_TYPES if name != "bfloat16"}


def dtype_of(type_name: str) -> np.dtype[Any]:
    """The dtype in which values are written. For the types that are not numbers, that of one byte."""
    if type_name == "bfloat16":
        return BFLOAT16_BITS
    return np.dtype(type_name if type_name in NUMBER_TYPES else "uint8")


def readable_dtype_of(type_name: str) -> np.dtype[Any]:
    if type_name == "bfloat16":
        try:
            import ml_dtypes  # noqa: PLC0415
        except ImportError:
            return BFLOAT16_BITS
        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return dtype
    if type_name == "null":  # Empty lists are read as a Ragged, which must have some type.
        return np.dtype(np.int64)
    return dtype_of(type_name)


@functools.cache
def type_name_of(dtype: np.dtype[Any]) -> str | None:
    """None if the store has no such type."""
    if dtype == BFLOAT16_BITS:
        return "bfloat16"
    return dtype.name if dtype.name in NUMBER_TYPES else None
