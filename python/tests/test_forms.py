"""Values that the C core measures by itself make the very column that Python would."""

import random

import numpy as np
import pytest

import headrace as hr
from headrace._transport import _commands
from headrace._transport._writer import _form_of
from headrace._values import _columns
from headrace._values._dtypes import NATIVE_DTYPES
from samples import any_kind

SHAPES = [(), (None,), (2,), (None, 2), (2, None), (None, None)]
FIELDS = [hr.Field("text"), hr.Field("bytes"), *(hr.Field(name, shape) for name in NATIVE_DTYPES for shape in SHAPES)]
EDGES = [
    sign * 2**bits + step
    for bits in (0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64)
    for sign in (1, -1)
    for step in (-1, 0, 1)
]
NUMBERS = [*EDGES, True, False, 0.1, 3.0, 3.4028235e38, 3.5e38, 1e-50, np.inf, np.nan, np.float32(1), np.float64(1)]


def count_alike(values):
    """Returns how many forms took the values."""
    count = 0
    for field in FIELDS:
        for is_declared in (False, True):
            measured = _form_of(7, field, is_declared=is_declared).measure(values)
            if measured is None:
                continue
            column = _columns.column_of(values, field, is_declared=is_declared)
            head = _commands.column_head(7, _commands.written_type(column.field, column.looseness), column.present)
            assert (measured.head, measured.rows, measured.sizes) == (head, column.rows, column.sizes), (field, values)
            assert bytes(memoryview(measured.joined())) == b"".join(column.buffers()), (field, values)
            assert measured.total_bytes == column.total_bytes
            count += 1
    return count


def test_random_columns():
    rng = random.Random(0)
    assert sum(count_alike(any_kind(rng)(rng.randint(1, 4))) > 0 for _ in range(1000)) > 100


def test_numbers_at_the_edges_of_each_type():
    for number in NUMBERS:
        count_alike([number])
        count_alike([1, number])
        count_alike([[], [number, number]])


@pytest.mark.parametrize(
    "values",
    [
        [np.arange(3, dtype=np.int32), np.arange(0, dtype=np.int32)],
        [np.ones((3, 2), np.float16), np.ones((1, 2), np.float16)],
        [np.float32(1), np.float32(2)],
        np.ones((3, 2), bool),
        [[1, 2, 3], []],
        [0.5, 2],
        ["", "é😀", "nul\0"],
        [b"", b"\xff"],
    ],
    ids=repr,
)
def test_common_values_need_no_python(values):
    assert count_alike(values) > 0


@pytest.mark.parametrize(
    "values",
    [
        [np.arange(4)[::2]],
        [np.arange(2, dtype=">i4")],
        [np.arange(2), np.arange(2.0)],
        [np.arange(2), None],
        [np.arange(2), [1, 2]],
        [[1, 2], np.arange(2)],
        [np.ma.array([1, 2], mask=[0, 1])],
        np.ma.array([1, 2], mask=[0, 1]),
        np.ones((2, 2)).T,
        np.zeros(2, "datetime64[s]"),
        ["\ud800"],
        ["a", b"b"],
        [],
    ],
    ids=ascii,
)
def test_unusual_values_are_left_to_python(values):
    assert count_alike(values) == 0


def test_tensors():
    torch = pytest.importorskip("torch")
    assert count_alike([torch.arange(3), torch.arange(1)]) > 0
    assert count_alike(torch.ones(3, 2)) > 0
    assert count_alike([torch.tensor(1.5, requires_grad=True)]) > 0
    for unusual in (torch.nn.Parameter(torch.ones(2)), torch.ones(2, dtype=torch.bfloat16), torch.ones(4)[::2]):
        assert count_alike([unusual]) == 0
