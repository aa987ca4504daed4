"""The parts of an object that MessagePack has no type for: tuples, large integers, arrays, scalars and tensors."""

import functools
import math
import struct
from types import ModuleType
from typing import Any

import numpy as np
from msgpack import ExtType
from numpy.typing import NDArray

from headrace._errors import BadInput
from headrace._layout import TYPES, Limits
from headrace._values import _checks, _tensors
from headrace._values._dtypes import dtype_of, readable_dtype_of, type_name_of

_TUPLE, _BIG_INTEGER, _ARRAY, _SCALAR, _TENSOR = range(1, 6)
_MAX_RANK = 32
_CODES = {name: code for code, name in enumerate(TYPES[: TYPES.index("float64") + 1], 1)}
_NAMES = {code: name for name, code in _CODES.items()}
_readable_dtype_of = functools.cache(readable_dtype_of)

TUPLE_MARK = ExtType(_TUPLE, b"")
UNKNOWN = "it has an extension that is unknown or out of place"


def packable(value: Any) -> Any:
    """For a value that holds no others."""
    if isinstance(value, str):
        _checks.utf8("text", value)
        return value
    if isinstance(value, bytes | bytearray) or (isinstance(value, memoryview) and value.format == "B"):
        return bytes(value)
    if isinstance(value, np.generic):
        return _pack_array(_SCALAR, np.asarray(value))
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        length = max(value, ~value).bit_length() // 8 + 1
        return ExtType(_BIG_INTEGER, value.to_bytes(length, "big", signed=True))
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, np.ma.MaskedArray):
        raise BadInput("a masked array would lose its mask")
    if isinstance(value, np.ndarray):
        return _pack_array(_ARRAY, np.asarray(value))
    if _tensors.is_tensor(value):
        if value.is_nested:
            raise BadInput("a nested tensor cannot be stored inside an object; give a list of tensors")
        return _pack_array(_TENSOR, _tensors.to_array(value))
    raise BadInput(
        f"a value {_checks.kind_of(value)} cannot be stored; use numbers, str, bytes, arrays, tensors, lists, tuples "
        "or dicts"
    )


def unpack(code: int, payload: bytes) -> Any:
    if code == _TUPLE and not payload:
        return TUPLE_MARK
    if code == _BIG_INTEGER and payload:
        return int.from_bytes(payload, "big", signed=True)
    if code not in {_ARRAY, _SCALAR, _TENSOR}:
        raise BadInput(UNKNOWN)
    array = _unpack_array(payload)
    if code == _SCALAR:
        if array.ndim > 0:
            raise BadInput("a scalar has no dimensions")
        array.flags.writeable = False  # Or the record that stands for a bfloat16 could not be a key.
        return array[()]
    torch = _torch() if code == _TENSOR else None
    if torch is None:
        return array
    if type_name_of(array.dtype) == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def list_or_tuple(items: list[Any]) -> list[Any] | tuple[Any, ...]:
    return tuple(items[1:]) if items and items[0] is TUPLE_MARK else items


def _pack_array(code: int, array: NDArray[Any]) -> ExtType:
    name = type_name_of(array.dtype)
    if name is None or name not in _CODES:
        raise BadInput(f"the store has no type for {array.dtype}")
    _require_within_limits(array.shape, array.itemsize)
    head = struct.pack(f"<BB{array.ndim}i", _CODES[name], array.ndim, *array.shape)
    elements = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return ExtType(code, head + elements.reshape(-1).view(np.uint8).data)


def _unpack_array(payload: bytes) -> NDArray[Any]:
    code, rank = struct.unpack_from("BB", payload)
    shape = struct.unpack_from(f"<{rank}i", payload, 2)
    if code not in _NAMES:
        raise BadInput(f"an array holds numbers, not type {code}")
    name, elements = _NAMES[code], memoryview(payload)[2 + 4 * rank :]
    element_bytes = dtype_of(name).itemsize
    _require_within_limits(shape, element_bytes)
    if math.prod(shape) * element_bytes != len(elements):
        raise BadInput(f"an array of {name} and shape {list(shape)} cannot have {len(elements)} bytes")
    array: NDArray[Any] = np.ndarray(shape, _readable_dtype_of(name), elements).copy()
    return array


def _require_within_limits(shape: tuple[int, ...], element_bytes: int) -> None:
    if len(shape) > _MAX_RANK:
        raise BadInput(f"an array can have at most {_MAX_RANK} dimensions")
    if min(shape, default=0) < 0 or math.prod(filter(None, shape)) * element_bytes > Limits.VALUE_BYTES:
        raise BadInput(f"an array's shape must be within the limit of 1 GiB, and is {list(shape)}")


@functools.cache
def _torch() -> ModuleType | None:
    try:
        import torch  # noqa: PLC0415
    except ImportError:
        return None
    module: ModuleType = torch
    return module
