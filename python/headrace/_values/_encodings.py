"""Text, bytes, JSON and objects: the types whose every value is a string of bytes. A null has none."""

import json
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._errors import BadInput
from headrace._layout import Mark
from headrace._values import _checks, _objects


class Strings(NamedTuple):
    """A column of one of these types that was read, with its values still end to end."""

    type_name: str
    data: Any
    lengths: NDArray[np.int32]
    # Both are None if every row is a plain value.
    marks: bytes | None
    present: NDArray[np.bool_] | None

    def decoded(self) -> list[Any]:
        if self.type_name == "text" and self.marks is None:
            return _core.decode_texts(self.data, self.lengths)
        memory, decode = memoryview(self.data), _DECODERS[self.type_name]
        values = (memory[start:end] for start, end in pairwise([0, *self.lengths.cumsum().tolist()]))
        if self.marks is None:
            return list(map(decode, values))
        decoders = {Mark.VALUE: decode, Mark.EARLIER: _DECODERS["json"]}
        decoders[Mark.EMPTY_LIST] = lambda _: []
        marked = zip(self.marks, values, strict=True)
        return [decoders[mark](value) if mark in decoders else None for mark, value in marked]


def texts(rows: list[Any]) -> list[bytes]:
    return [b"" if text is None else _checks.utf8(f"row {row}", text) for row, text in enumerate(rows)]


def byte_strings(rows: list[Any]) -> list[bytes]:
    return [b"" if value is None else value if type(value) is bytes else memoryview(value).tobytes() for value in rows]


def objects(rows: list[Any]) -> list[bytes]:
    return _each(_objects.encode, rows)


def plain_json(rows: list[Any]) -> list[bytes] | None:
    """None unless JSON gives every row back as it is."""
    encoded = _each(_objects.as_json, rows)
    return None if len(encoded) < len(rows) else encoded


def declared_json(rows: list[Any]) -> list[bytes]:
    return _each(_objects.to_json, rows)


def _each(encode: Callable[[Any], bytes | None], rows: list[Any]) -> list[bytes]:
    """Stops at the first row that gives None."""
    encoded: list[bytes] = []
    try:
        for value in rows:
            if (data := b"" if value is None else encode(value)) is None:
                break
            encoded.append(data)
    except BadInput as error:
        raise BadInput(f"row {len(encoded)}: {error}") from None
    return encoded


_DECODERS: dict[str, Callable[[memoryview], Any]] = {
    "bytes": bytes,
    "text": lambda data: str(data, "utf-8", "replace"),
    "json": lambda data: json.loads(str(data, "utf-8", "replace")),
    "object": _objects.decode,
}
