"""Published values, as the engine's `PublicationLayout` lays them out: an index and each array, in whole blocks."""

import math
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._errors import BadInput
from headrace._layout import TYPES, Command, Fact, Limits, Publication
from headrace._transport import _commands
from headrace._transport._facts import fact_in
from headrace._transport._wire import Decoder, encode_bytes, encode_int, encode_list
from headrace._values import _checks, _rows, _tensors
from headrace._values._dtypes import readable_dtype_of

_BLOCK = Publication.BLOCK_BYTES
_VERSIONS_KEPT = 1024
_ANY = -1


class _Entry(NamedTuple):
    """What the index says of one array."""

    name: str
    is_tensor: bool
    type_name: str
    shape: tuple[int, ...]

    @classmethod
    def decode(cls, index: Decoder) -> "_Entry":
        name, is_tensor, code = index.text(), index.int32(), index.int32()
        return cls(name, bool(is_tensor), TYPES[code - 1], index.int32s(index.int32()))

    def encode(self) -> bytes:
        kind = struct.pack("<ii", self.is_tensor, TYPES.index(self.type_name) + 1)
        return encode_bytes(self.name.encode()) + kind + encode_list(list(map(encode_int, self.shape)))


class Publisher:
    """It remembers the count of rewinds at which it got each value, by which the host tells what is new to a caller.

    Threads share it, and each has weights of its own age. So the count goes by the version that the caller has.
    """

    def __init__(self, rewinds: int) -> None:
        self.rewinds_at_first = rewinds
        self._rewinds: dict[str, dict[int, int]] = {}

    def publish(
        self, connection: _core.Connection, name: str, value: Mapping[str, Any], version: int, timeout: float | None
    ) -> None:
        arrays = _checks.mapping("a published value", value)
        if len(arrays) >= Limits.BATCH:
            raise BadInput(f"a published value must have fewer than {Limits.BATCH} arrays, not {len(arrays)}")
        opening = _commands.publish(name, version, 1 + len(arrays))
        connection.write(opening, [_column_of(arrays)], Command.TO_PUBLISH, timeout)

    def latest(
        self, connection: _core.Connection, name: str, newer_than: int | None, timeout: float | None
    ) -> tuple[dict[str, Any], int]:
        _checks.name("a published value's name", name)
        by_version = self._rewinds.setdefault(name, {})
        known = by_version.get(_ANY if newer_than is None else newer_than, by_version.get(_ANY, self.rewinds_at_first))
        hold = connection.call(_commands.latest(name, newer_than, known), timeout)
        stretches = hold.values(0, _BLOCK)
        value = _arrays_in(stretches if isinstance(stretches, list) else [stretches])
        version = _number_in(hold, Fact.PUBLISHED_VERSION)
        by_version[_ANY] = by_version[version] = _number_in(hold, Fact.REWINDS)
        if len(by_version) > _VERSIONS_KEPT:
            self._rewinds[name] = dict(list(by_version.items())[-_VERSIONS_KEPT // 2 :]) | {_ANY: by_version[_ANY]}
        return value, version


def _column_of(value: Mapping[str, Any]) -> _core.Column:
    described = [_describe(name, given) for name, given in value.items()]
    index = np.frombuffer(encode_list([entry.encode() for entry, _ in described]), np.uint8)
    arrays = [index, *(array for _, array in described)]
    pieces = [piece for array in arrays for piece in (array, bytes(-array.nbytes % _BLOCK))]
    blocks = np.array([_padded(array.nbytes) // _BLOCK for array in arrays], "<i4")
    return _core.Column(encode_int(Publication.FIELD), pieces, blocks.tobytes(), len(arrays))


def _describe(name: str, given: object) -> tuple[_Entry, NDArray[Any]]:
    _checks.utf8("the name of a published array", name)
    try:
        array = _rows.as_array(given)
        if array is None:
            raise BadInput(f"it must be an array or a tensor, and is {_checks.kind_of(given)}")
        if _checks.hides_nulls(given):
            raise BadInput("it has nulls")
        shape = tuple(_checks.integer("a dimension", size, 0, _checks.INT32_MAX) for size in array.shape)
        entry = _Entry(name, _tensors.is_tensor(given), _rows.type_name(array), shape)
    except BadInput as error:
        raise BadInput(f"`{name}` cannot be published: {error}") from None
    return entry, np.ascontiguousarray(array, array.dtype.newbyteorder("<"))


def _arrays_in(stretches: list[Any]) -> dict[str, Any]:
    """No array lies across two stretches."""
    remaining = (memoryview(stretch) for stretch in stretches)
    stretch = next(remaining)
    index = Decoder(stretch)
    entries = [_Entry.decode(index) for _ in range(index.int32())]
    at, arrays = _padded(index.at), {}
    for entry in entries:
        dtype = readable_dtype_of(entry.type_name)
        count = math.prod(entry.shape)
        if at + count * dtype.itemsize > len(stretch):
            at, stretch = 0, next(remaining)
        array = np.frombuffer(stretch, dtype, count, at).reshape(entry.shape)
        arrays[entry.name] = _tensor_over(array, entry.type_name) if entry.is_tensor else array
        at += _padded(array.nbytes)
    return arrays


def _tensor_over(array: NDArray[Any], type_name: str) -> Any:
    """The array itself, for a reader that has no PyTorch."""
    try:
        import torch  # noqa: PLC0415
    except ImportError:
        return array
    if type_name == "bfloat16":
        return _tensor_over(array.view(np.int16), "int16").view(torch.bfloat16)
    return torch.from_numpy(np.asarray(_Unmarked(array)))


class _Unmarked:
    """An array without its read-only flag, of which PyTorch would warn. Its pages still refuse a write."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array
        self.__array_interface__ = array.__array_interface__ | {"data": (array.ctypes.data, False)}


def _padded(size: int) -> int:
    return size + -size % _BLOCK


def _number_in(hold: _core.Hold, fact: tuple[int, str, int]) -> int:
    numbers = fact_in(hold.manifest, fact)
    return fact[2] if numbers is None else int(numbers[0])
