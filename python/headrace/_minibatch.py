from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from headrace._samples import Samples
from headrace._transport._reader import as_shown
from headrace._values._selection import select


class _Leaf(NamedTuple):
    name: str
    column: Any


class Minibatch(Samples):
    """Some rows of a batch, whose fields are copied out as they are asked for. Read them before the batch's ack.

    Attributes:
        rows: where these are in the batch, for indexing what was worked out over all of it.
    """

    __slots__ = ("_whole", "rows")

    def __init__(self, whole: Samples, rows: NDArray[np.int64]) -> None:
        self._whole, self.rows = whole, rows
        self._attachment, self._asked, self._hold, self._read = whole._attachment, whole._asked, whole._hold, {}

    @property
    def ids(self) -> NDArray[np.int64]:
        return self._whole.ids[self.rows]

    @property
    def keys(self) -> list[str | None]:
        keys = self._whole._keys
        return [(keys and keys[row]) or None for row in self.rows]

    @property
    def groups(self) -> NDArray[Any]:
        return self._whole.groups[self.rows]

    @property
    def versions(self) -> NDArray[np.int64]:
        return self._whole.versions[self.rows]

    @property
    def partitions(self) -> list[str | None]:
        whole = self._whole.partitions
        return [whole[row] for row in self.rows]

    def weights(self, beta: float) -> NDArray[np.float32]:
        return self._whole.weights(beta)[self.rows]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, field: str) -> Any:
        if field not in self._read:
            self._read[field] = self._field(field, as_shown)
        return self._read[field]

    def present(self, field: str) -> NDArray[np.bool_]:
        return self._whole.present(field)[self.rows]

    def __repr__(self) -> str:
        return f"<Minibatch of {len(self)}: {', '.join(self._asked)}>"

    def _field(self, name: str, finish: Callable[[str, Any], Any]) -> Any:
        # The batch keeps the columns until it ends, so that one which must be gathered is gathered once for all parts.
        shared = self._whole._read
        if (_Leaf, name) not in shared:
            shared[_Leaf, name] = self._whole._field(name, _Leaf)
        return self._finished(shared[_Leaf, name], finish)

    def _finished(self, field: _Leaf | dict[str, Any], finish: Callable[[str, Any], Any]) -> Any:
        if isinstance(field, _Leaf):
            return finish(field.name, select(field.column, self.rows))
        return {key: self._finished(each, finish) for key, each in field.items()}
