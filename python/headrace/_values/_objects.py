"""The values of object and json fields. `io.headrace.value.ObjectCodec` describes the format of an object."""

import contextlib
import json
import math
import struct
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import msgpack
import numpy as np

from headrace._errors import BadInput
from headrace._layout import Limits
from headrace._values import _extensions, _sizes, _tensors

_TEXT = frozenset({str})
_JSON_LEAVES = _TEXT | {type(None), bool, int, float}
_LEAVES = _JSON_LEAVES | {bytes}
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"))
_TOO_DEEP = f"a value can nest at most {Limits.NESTING} deep, and cannot hold itself"
_BAD_KEY = "a key cannot be or hold a list, a dict, an array or a tensor"
_STEPS_SHOWN = 8
_FEW_PARTS = 4096


class _Refusal(Exception):
    """Gathers the keys and indexes that lead to the cause, as it passes up through them."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.path: list[str] = []

    def __str__(self) -> str:
        place = "".join(self.path[:_STEPS_SHOWN]) + "..." * (len(self.path) > _STEPS_SHOWN)
        return f"{self.reason} (at {place})" if place else self.reason


def encode(value: object) -> bytes:
    packed: bytes
    if _is_plain_and_fits(value, _LEAVES):
        with contextlib.suppress(OverflowError, ValueError):  # The slow way copes, or finds the cause.
            packed = msgpack.packb(value)
            return packed
    try:
        packed = msgpack.packb(_packable(value, Limits.NESTING))
    except (_Refusal, ValueError) as refusal:
        raise BadInput(str(refusal)) from None
    return packed


def decode(buffer: bytes | memoryview) -> Any:
    """The value shares no memory with the buffer."""
    try:
        # Building a list allocates all that its header claims. Skipping it proves that the items are there.
        unpacker = msgpack.Unpacker(read_size=len(buffer) + 1, max_buffer_size=len(buffer) + 1)
        unpacker.feed(buffer)
        unpacker.skip()
        value = msgpack.unpackb(
            buffer, strict_map_key=False, ext_hook=_extensions.unpack, list_hook=_extensions.list_or_tuple
        )
        if not _is_plain(value, _LEAVES):
            _require_valid(value, Limits.NESTING)
        return value
    except (msgpack.OutOfData, struct.error):
        reason = "it is cut short"
    except msgpack.ExtraData:
        reason = "bytes follow its end"
    except (msgpack.StackError, RecursionError):
        reason = _TOO_DEEP
    except UnicodeDecodeError:
        reason = "its text is not UTF-8"
    except TypeError:
        reason = _BAD_KEY
    except (_Refusal, BadInput, ValueError) as error:
        reason = str(error) or "it is not MessagePack"
    raise BadInput(f"this is not an encoded object: {reason}")


def as_json(value: object) -> bytes | None:
    """None unless JSON gives it back as it was, with the same types."""
    try:
        return _JSON.encode(value).encode() if _is_plain_and_fits(value, _JSON_LEAVES) else None
    except ValueError:
        return None


def to_json(value: object) -> bytes:
    """For a field that can hold nothing else. It is enough that the value comes back equal, as `np.float64` does."""
    if (plain := as_json(value)) is not None:
        return plain
    encode(value)  # Refuses what is too deep, before JSON follows it.
    try:
        text = _JSON.encode(value)
    except (TypeError, ValueError) as error:
        raise BadInput(f"it is not JSON: {error}") from None
    if json.loads(text) != value:
        raise BadInput("it would not come back from JSON as it is: use lists, and keys that are str")
    return text.encode()


def _is_plain_and_fits(value: object, leaves: frozenset[type]) -> bool:
    """Raises if it is too large. One with few parts is not worth measuring."""
    if _is_plain(value, leaves, most_parts=_FEW_PARTS):
        return True
    _sizes.require_within_limit(value)
    return _is_plain(value, leaves)


def _is_plain(value: Any, leaves: frozenset[type], room: int = Limits.NESTING, most_parts: float = math.inf) -> bool:
    """Whether it is made only of these exact types, in lists and in dicts with str keys, and is not too deep.

    Each item gets an equal share of `most_parts`.
    """
    kind = type(value)
    if kind is dict and _TEXT.issuperset(map(type, value)):
        value = value.values()
    elif kind is not list:
        return kind in leaves
    if room == 0 or len(value) > most_parts:
        return False
    if not leaves.issuperset(map(type, value)):
        for item in value:
            if type(item) not in leaves and not _is_plain(item, leaves, room - 1, most_parts / len(value)):
                return False
    return True


def _packable(value: Any, room: int) -> Any:
    """The same value in MessagePack's own types. A subclass becomes its base, to which it is equal."""
    if type(value) is np.ndarray and value.dtype.kind in "OSUT":
        value = value.tolist()
    if not isinstance(value, list | tuple | Mapping):
        try:
            return _extensions.packable(value)
        except BadInput as error:
            raise _Refusal(str(error)) from None
    if room == 0:
        raise _Refusal(_TOO_DEEP)
    if isinstance(value, Mapping):
        value = dict(value.items())
        keys = _packable_items((("a key", key) for key in value), room - 1)
        _require_keys(value)
        return dict(zip(keys, _packable_items(value.items(), room - 1), strict=True))
    items = _packable_items(enumerate(value), room - 1)
    return items if isinstance(value, list) else (_extensions.TUPLE_MARK, *items)


def _packable_items(items: Iterable[tuple[Any, Any]], room: int) -> list[Any]:
    packable = []
    for step, item in items:
        try:
            packable.append(_packable(item, room))
        except _Refusal as refusal:
            refusal.path.insert(0, f"[{step!r:.40}]")
            raise
    return packable


def _require_keys(keys: Iterable[object]) -> None:
    for key in keys:
        if isinstance(key, tuple):
            _require_keys(key)
        elif isinstance(key, list | Mapping | np.ndarray) or _tensors.is_tensor(key):
            raise _Refusal(_BAD_KEY)


def _require_valid(value: Any, room: int) -> None:
    """Checks what msgpack lets pass."""
    if isinstance(value, msgpack.ExtType | msgpack.Timestamp):
        raise _Refusal(_extensions.UNKNOWN)
    if isinstance(value, list | tuple | dict):
        if room == 0:
            raise _Refusal(_TOO_DEEP)
        for item in chain(value, value.values()) if isinstance(value, dict) else value:
            if type(item) not in _LEAVES:
                _require_valid(item, room - 1)
        if isinstance(value, dict):
            _require_keys(value)
