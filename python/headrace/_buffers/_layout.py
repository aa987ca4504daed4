"""How a buffer's transitions lie in a store.

A random draw costs a few cache misses for each field of each row. So the many small arrays of a transition are packed
side by side, as one record in one field.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headrace._batch import Batch
from headrace._values._spec import Field

# The field for whatever is not an array.
OBJECTS = "objects"


class Member(NamedTuple):
    name: str
    dtype: str
    shape: Sequence[int]


class Record:
    def __init__(self, field: str, members: Iterable[Member]) -> None:
        self.field = field
        self._types = [(np.dtype(dtype), tuple(shape)) for _, dtype, shape in members]
        self._dtype = np.dtype([("", dtype, shape) for dtype, shape in self._types])
        self._names = self._dtype.names or ()
        self._widths = tuple(self._dtype[name].itemsize for name in self._names)
        self.shapes = [shape for _, shape in self._types]
        self.bytes = self._dtype.itemsize

    def pack(self, rows: int, members: Iterable[ArrayLike]) -> NDArray[np.uint8]:
        packed = np.empty((rows, self.bytes), np.uint8)
        records = np.ndarray(rows, self._dtype, packed.data)
        for name, values in zip(self._names, members, strict=True):
            records[name] = values
        return packed

    def unpack(self, packed: NDArray[np.uint8]) -> list[NDArray[Any]]:
        """Copies that the caller owns. All dimensions but the last are kept."""
        records = packed.view(self._dtype)[..., 0]
        return [records[name].copy() for name in self._names]

    def read(self, batch: Batch) -> list[NDArray[Any]]:
        """`unpack(batch[field])` for a field with no window, in one copy instead of two."""
        hold = batch._hold
        rows, parts = hold.rows, hold.split(batch._asked[self.field], self._widths)
        return [
            np.ndarray((rows, *shape), dtype, part) for (dtype, shape), part in zip(self._types, parts, strict=True)
        ]


class Layout:
    """Its text is saved beside a snapshot, since the store sees only bytes.

    Args:
        text: from `Layout.of`.
    """

    def __init__(self, text: str) -> None:
        parsed = json.loads(text)
        self.text = text
        self.records = {field: Record(field, members) for field, members in parsed["records"].items()}
        self.object_bytes: int = parsed["object_bytes"]
        self.notes = parsed["notes"]
        self.fields = {field: Field("uint8", [record.bytes]) for field, record in self.records.items()}
        if self.object_bytes:
            self.fields[OBJECTS] = Field("object")
        self.row_bytes = sum(-(-record.bytes // 8) * 8 for record in self.records.values()) + self.object_bytes

    @classmethod
    def of(cls, records: Mapping[str, Sequence[Member]], *, object_bytes: int = 0, notes: object = None) -> "Layout":
        """`object_bytes` is the room for a row's objects, and `notes` is any JSON that the adapter needs."""
        return cls(json.dumps({"records": records, "object_bytes": object_bytes, "notes": notes}))

    def __str__(self) -> str:
        members = (member for members in json.loads(self.text)["records"].values() for member in members)
        return ", ".join(f"{name!r}: {dtype}{shape}" for name, dtype, shape in members)

    def reads_like(self, other: "Layout") -> bool:
        return (str(self), self.fields, self.notes) == (str(other), other.fields, other.notes)
