"""Values that are not a tensor's rows: the store's own format for objects, with a pickle for any part that has none."""

import contextlib
import pickle
import struct
from collections.abc import Callable, Iterable
from typing import Any

import cloudpickle
import msgpack
import numpy as np
import torch

from headrace._errors import BadInput
from headrace._values import _extensions

_PICKLE = 127
_head_of_list = struct.Struct(">BI").pack
_LIST_32 = 0xDD


def encoder() -> Callable[[Iterable[Any]], list[bytes]]:
    """For one thread. It encodes each of some values."""
    pack = msgpack.Packer(default=_packable, strict_types=True, buf_size=1024).pack

    def encode(values: Iterable[Any]) -> list[bytes]:
        encoded = []
        for value in values:
            try:
                encoded.append(pack(value))
            except ValueError:  # It holds itself, or text that is not Unicode.
                encoded.append(pack(_pickled(value)))
        return encoded

    return encode


def decode(values: list[bytes]) -> list[Any]:
    decoded: list[Any] = msgpack.unpackb(
        b"".join([_head_of_list(_LIST_32, len(values)), *values]),
        strict_map_key=False,
        ext_hook=_unpack,
        list_hook=_extensions.list_or_tuple,
    )
    return decoded


def _packable(value: Any) -> Any:
    if type(value) is tuple:
        return [_extensions.TUPLE_MARK, *value]
    if type(value) in {int, np.ndarray} or isinstance(value, torch.Tensor | np.number | np.bool_):
        with contextlib.suppress(BadInput):
            return _extensions.packable(value)
    return _pickled(value)


def _pickled(value: Any) -> Any:
    return msgpack.ExtType(_PICKLE, cloudpickle.dumps(value))


def _unpack(code: int, payload: bytes) -> Any:
    return pickle.loads(payload) if code == _PICKLE else _extensions.unpack(code, payload)
