"""Text, bytes, JSON and objects: the types whose every value is a string of bytes. A null has none."""

import json
from collections.abc import Callable
from typing import Any

from headrace._errors import BadInput
from headrace._values import _checks, _objects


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


def decoder_of(type_name: str) -> Callable[[memoryview], Any]:
    return _DECODERS[type_name]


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
