import functools
import math
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from headrace import _core
from headrace._errors import BadInput
from headrace._layout import Fact
from headrace._transport._attachment import Attachment
from headrace._transport._facts import fact_of_each_row, groups_of, partitions_of
from headrace._transport._reader import Places
from headrace._values import _checks, _cuda, _to_torch
from headrace._values._padding import Length, Pad, Padding, with_masks

if TYPE_CHECKING:
    import torch

    from headrace._values._arrow_out import ArrowBatch

_Device: TypeAlias = "torch.device | str | int | None"


class Samples:
    """Samples that are read in place: a batch, or a page of a scan."""

    __slots__ = ("_asked", "_attachment", "_hold", "_keys", "_read", "_store")

    def __init__(self, store: object, attachment: Attachment, asked: Places, hold: _core.Hold) -> None:
        self._store = store  # A store that nothing refers to is closed.
        self._attachment = attachment
        self._asked = asked
        self._hold = hold
        self._read: dict[Hashable, Any] = {}
        self._keys: list[str] | None = attachment.reader.keys(hold) if hold.column_count > len(asked) else None

    @property
    def ids(self) -> NDArray[np.int64]:
        return _core.ids_in(self._hold.manifest, 4)

    @property
    def keys(self) -> list[str | None]:
        """None for a sample that was put without one."""
        return [key or None for key in self._keys or [""] * len(self)]

    @property
    def groups(self) -> NDArray[Any]:
        """Integers, with -1 for a sample that was put without one. If any group is a text, an array of objects."""
        return groups_of(self._hold)

    @property
    def versions(self) -> NDArray[np.int64]:
        """As they were at the take; -1 for a sample that no write had given one."""
        return fact_of_each_row(self._hold, Fact.VERSION)

    @property
    def partitions(self) -> list[str | None]:
        """Each row's; None for a sample that was put without one."""
        return partitions_of(self._hold)

    def weights(self, beta: float) -> NDArray[np.float32]:
        """Importance weights: each row's probability to the power `-beta`, over the largest of any drawable sample.

        They are 1 unless draws are by priority. In a mix they undo the priorities, and leave the shares as they are.
        """
        if not 0 <= _checks.real("beta", beta) < math.inf:
            raise BadInput(f"beta must be a finite number, 0 or more, not {beta!r}")
        return np.asarray(fact_of_each_row(self._hold, Fact.WEIGHT) ** beta, np.float32)

    def __len__(self) -> int:
        return self._hold.rows

    def __bool__(self) -> bool:
        """True even of an empty share, which `while batch := store.take(...)` must not mistake for the end."""
        return True

    def __contains__(self, field: object) -> bool:
        return field in self._attachment.reader.places(self._hold, self._asked)

    def __getitem__(self, field: str) -> Any:
        """A read-only array for a dense field, a `Ragged` for a ragged one or a chunk, a dict, or a list.

        With nulls, floats are a masked array, other dense numbers an array of objects, and ragged rows a list.
        A window adds an axis of steps after the rows; or is a list of steps, if they do not make one array.
        Get it before the ack. It then stays valid for as long as anything refers to it.
        """
        values = self._read.get(field)
        if values is None:
            asked = self._asked
            values = self._hold.array(asked[field]) if field in asked else None
            if values is None:
                values = self._attachment.reader.field(self._hold, asked, field)
            self._read[field] = values
        return values

    def present(self, field: str) -> NDArray[np.bool_]:
        """False for each row in which the field is null or absent; with a window, also for steps past its episode."""
        return self._attachment.reader.present(self._hold, self._asked, field)

    def torch(
        self, device: _Device = None, *, fill: _to_torch.Fill = None, pad: Pad = None, length: Length = None
    ) -> dict[str, Any]:
        """Every field, as tensors that the caller owns. Text, bytes and objects stay lists, and nested fields dicts.

        A ragged field is a jagged nested tensor; or a list of tensors, if a dimension other than its first varies.
        A null among numbers is refused without `fill`: a number, or a dict of them by field. A ragged null
        then becomes an empty row.

        Args:
            pad: "left" or "right", or a dict of those by field: make ragged fields dense as `Ragged.padded` does, with
                `fill` or 0. The mask of each comes beside it: that of "tokens" is "tokens.mask".
            length: the length to pad to, or a dict of them by field. By default, that of the longest row.
        """
        padding = None if pad is None and length is None else Padding(pad, length, self.__contains__)
        finish = functools.partial(
            _to_torch.convert,
            device=_cuda.resolve(device),
            uploader=self._attachment.uploader,
            fill=fill,
            padding=padding,
        )
        fields = {field: self._field(field, finish) for field in self._asked}
        return with_masks(fields) if padding else fields

    def tensordict(
        self, device: _Device = None, *, fill: _to_torch.Fill = None, pad: Pad = None, length: Length = None
    ) -> Any:
        """What `torch` gives, as a `TensorDict` in which each list is a `NonTensorStack`."""
        return _to_torch.tensordict_of(
            self.torch(device, fill=fill, pad=pad, length=length), len(self), _cuda.resolve(device)
        )

    def arrow(self) -> "ArrowBatch":
        """Every field, for any library that reads Arrow: `pyarrow.table(batch.arrow())`.

        Numbers, text and bytes are not copied, except booleans, `bfloat16`, chunks and dense columns with nulls. Like
        an array, it outlives the ack.
        """
        from headrace._values._arrow_out import ArrowBatch, convert  # noqa: PLC0415

        return ArrowBatch({field: self._field(field, convert) for field in self._asked}, len(self))

    def _field(self, name: str, finish: Callable[[str, Any], Any]) -> Any:
        return self._attachment.reader.field(self._hold, self._asked, name, finish)
