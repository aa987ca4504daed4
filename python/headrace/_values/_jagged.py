"""PyTorch's nested tensors, as the rows that they hold."""

import sys
from typing import TYPE_CHECKING

import numpy as np

from headrace._values._ragged import Ragged
from headrace._values._tensors import to_array

if TYPE_CHECKING:
    import torch


def rows_of(nested: "torch.Tensor") -> "Ragged | list[torch.Tensor]":
    if nested.layout != sys.modules["torch"].jagged:
        return list(nested.unbind())
    # The size of the jagged dimension, which need not be a row's first, is a symbol.
    shape = tuple(size if isinstance(size, int) else None for size in nested.shape[1:])
    if shape[0] is None and nested.is_contiguous():
        return Ragged(to_array(nested.values()), to_array(nested.offsets()))
    if nested.size(0) == 0:
        return []
    rows = [to_array(row) for row in nested.unbind()]
    shapes = np.array([row.shape for row in rows], np.int64)
    return Ragged._of(np.concatenate(rows, axis=None), shapes.prod(axis=1), (shape, shapes))
