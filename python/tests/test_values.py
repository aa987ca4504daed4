"""What can be written, and how it comes back. The tests share a store, each with a field of its own."""

import itertools
import json
import math
import pickle

import numpy as np
import pytest

import headrace as hr
from headrace._values._columns import column_of
from headrace._values._dtypes import readable_dtype_of
from support import ROOT, SMALL

DECLARED = {
    "int8": hr.Field("int8"),
    "uint64": hr.Field("uint64"),
    "bool": hr.Field("bool"),
    "float32": hr.Field("float32"),
    "bfloat16": hr.Field("bfloat16"),
    "pairs": hr.Field("int32", [2]),
    "tokens": hr.Field("int32", [None]),
    "points": hr.Field("float32", [None, 3]),
    "images": hr.Field("uint8", [None, None, 3]),
    "text": hr.Field("text"),
    "json": hr.Field("json"),
}
INFERRED = ROOT / "engine/src/test/resources/vectors/types.csv"
NEW_NAMES = (f"new{number}" for number in itertools.count())
GRID = np.arange(24, dtype=np.int32).reshape(2, 3, 4)


@pytest.fixture(scope="module")
def store(home):
    with hr.create("values", consumers={"c": hr.Consumer([], 1)}, fields=DECLARED, **SMALL) as store:
        yield store


def echo(store, values, field=None):
    field = field or next(NEW_NAMES)
    ids = store.put({field: values})
    packed = store.get(ids, [field])[field]
    gathered = store.get(ids[::-1], [field])[field]
    assert repr(list(gathered)) == repr(list(packed)[::-1])
    return packed


def assert_same(found, expected):
    assert (found.dtype, found.shape, found.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


@pytest.mark.parametrize(
    "array",
    [
        GRID,
        GRID.T,
        GRID[::-1, ::2, 1:],
        GRID.astype(">f8"),
        np.asfortranarray(GRID.astype(">u2")),
        np.broadcast_to(np.float16(1.5), (3, 5)),
        np.zeros((3, 0, 2), np.uint8),
        np.frombuffer(bytes(range(17)), np.int64, offset=1),
        np.ones((2,) + (1,) * 8, bool),
        np.array([1, 2], np.longlong),
    ],
    ids=lambda array: f"{array.dtype.str}{array.shape}",
)
def test_any_array_comes_back_the_same(store, array):
    field = next(NEW_NAMES)
    for _ in range(2):  # A field's first write goes another way than its later ones.
        assert_same(echo(store, array, field), array.astype(array.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    ("values", "field", "dtype"),
    [
        ([1, -2], None, "int64"),
        ((True, False), None, "bool"),
        ([1, 0.5], None, "float64"),
        ([2**64 - 1, 0], None, "uint64"),
        (range(3), None, "int64"),
        ([np.float32(1.5), 2], None, "float32"),
        ([np.array(7, ">i2")], None, "int16"),
        ([-128, 127, 3.0], "int8", "int8"),
        ([2**64 - 1], "uint64", "uint64"),
        ([0.1, math.inf, 2**24], "float32", "float32"),
        ([[1, 2], [3, 4]], "pairs", "int32"),
    ],
)
def test_a_list_of_numbers_is_dense(store, values, field, dtype):
    assert_same(echo(store, values, field), np.array(values, dtype))


@pytest.mark.parametrize("line", [line for line in INFERRED.read_text().splitlines() if not line.startswith("#")])
def test_values_get_the_type_that_load_gives_them(line):
    texts, expected = map(str.strip, line.split("|"))
    values = list(map(json.loads, texts.split()))
    if "\ud83d" in values:  # `load` keeps the JSON that it was given, and Python has only the broken text.
        with pytest.raises(hr.BadInput, match="unpaired surrogate"):
            column_of(values, None)
    else:
        field = column_of(values, None).field
        assert field.dtype + str(list(field.shape) or "").replace("None", "?") == expected


def test_python_numbers_round_to_bfloat16(store):
    found = echo(store, [1, -0.0, 1 + 2**-8, 1 + 3 * 2**-8, math.inf, math.nan], "bfloat16")
    assert found.view(np.uint16).tolist() == [0x3F80, 0x8000, 0x3F80, 0x3F82, 0x7F80, 0x7FC0]


@pytest.mark.parametrize(
    ("values", "field", "dtype", "rows"),
    [
        ([[1, 2], [], [3]], None, "int64", [[1, 2], [], [3]]),
        ([[1, 2], [3, 4]], None, "int64", [[1, 2], [3, 4]]),
        ([[1], [0.5]], None, "float64", [[1], [0.5]]),
        ([[], []], None, "int64", [[], []]),
        ([GRID[0].T, GRID[1].T[:1].astype(">i4"), []], None, "int32", [GRID[0].T.tolist(), [[12, 16, 20]], []]),
        ([np.array([]), np.array([1], np.int8), [2]], None, "int8", [[], [1], [2]]),
        ([[np.uint8(1), 2]], None, "uint8", [[1, 2]]),
        (np.array([np.arange(2), np.arange(1)], object), None, "int64", [[0, 1], [0]]),
        (hr.Ragged(np.arange(9), [2, 4, 4, 5]), None, "int64", [[2, 3], [], [4]]),
        ([[1, 2], []], "tokens", "int32", [[1, 2], []]),
        (GRID[0, :2], "tokens", "int32", [[0, 1, 2, 3], [4, 5, 6, 7]]),
        ([[], []], "points", "float32", [[], []]),
    ],
)
def test_a_list_of_arrays_or_lists_is_ragged(store, values, field, dtype, rows):
    ragged = echo(store, values, field)
    assert isinstance(ragged, hr.Ragged)
    assert (ragged.values.dtype, [row.tolist() for row in ragged]) == (dtype, rows)
    assert not ragged.values.flags.writeable


def test_a_ragged_has_offsets_lengths_and_padding(store):
    ragged = pickle.loads(pickle.dumps(echo(store, [[1, 2, 3], [], [4]], "tokens")))
    assert (ragged.values.tolist(), ragged.offsets.tolist(), ragged.lengths.tolist()) == (
        [1, 2, 3, 4],
        [0, 3, 3, 4],
        [3, 0, 1],
    )
    assert (len(ragged), ragged[-1].tolist(), [row.tolist() for row in ragged[1:]]) == (3, [4], [[], [4]])
    assert_same(ragged.padded(-1), np.array([[1, 2, 3], [-1, -1, -1], [4, -1, -1]], np.int32))
    with pytest.raises(hr.BadInput, match=r"int32 cannot hold the fill 0\.5"):
        ragged.padded(0.5)


@pytest.mark.parametrize("offsets", [[], [0, 4], [2, 1], [-1, 1], [0.0, 1.0], np.array([2, 1], np.uint8)])
def test_a_ragged_refuses_impossible_offsets(offsets):
    with pytest.raises(hr.BadInput, match="Ragged"):
        hr.Ragged(np.arange(3), offsets)


def test_any_declared_dimension_can_vary(store):
    images = [np.full((1, 2, 3), 1, np.uint8), np.full((2, 1, 3), 2, np.uint8)]
    ragged = echo(store, echo(store, images, "images"), "images")
    for found, image in zip(ragged, images, strict=True):
        assert_same(found, image)
    assert ragged.padded(9)[..., 0].tolist() == [[[1, 1], [9, 9]], [[2, 9], [2, 9]]]


@pytest.mark.parametrize(
    ("values", "field", "expected"),
    [
        (["", "é\0😀\n"], None, ["", "é\0😀\n"]),
        (np.array(["a", "bc"]), "text", ["a", "bc"]),
        ([b"", bytearray(b"\xff"), memoryview(b"abc")[::2]], None, [b"", b"\xff", b"ac"]),
        ([{"a": [1, None]}, None], None, [{"a": [1, None]}, None]),
        (["text", 2**70, [1, [2]], None], "json", ["text", 2**70, [1, [2]], None]),
    ],
)
def test_text_bytes_and_json_are_lists(store, values, field, expected):
    assert echo(store, values, field) == expected


@pytest.mark.parametrize(
    ("values", "field", "cause"),
    [
        (np.zeros(2, np.complex64), None, "no type for complex64"),
        (np.zeros(2, "datetime64[s]"), None, "no type for datetime64"),
        (np.zeros(2, [("a", "i4")]), None, "no type for"),
        (np.ma.masked_array([[1, 2]], [[0, 1]]), None, "row 0 is masked in part, and would lose its mask"),
        ([None, np.ma.masked_array([1, 2], [0, 1])], None, "row 1 is masked in part"),
        (np.zeros((1,) * 10), None, "at most 8 dimensions"),
        (np.broadcast_to(np.uint8(0), (1, 2**30 + 1)), None, "limit of 1 GiB"),
        (np.broadcast_to(np.uint8(0), 2**20 + 1), None, "at most 1048576 samples"),
        (np.float32(1), None, "this is one value"),
        ("text", None, "this is one value"),
        ({"a.b": [1]}, None, "with no dot, and one is 'a.b'"),
        ({1: [1]}, None, "must be str.*one is 1"),
        ({"nested": [1]}, "int8", "is int8, and this write is nested"),
        ([None, {"a": {1, 2}}], None, "row 1: .*set"),
        ([1, "a"], "int8", "not all numbers, all str or all bytes"),
        (["a", b"b"], "text", "not all numbers, all str or all bytes"),
        (["\ud800"], None, "row 0 has an unpaired surrogate"),
        ([2**53 + 1, 0.5], "float32", "float64, which cannot hold 9007199254740993"),
        ([2**64], "uint64", "cannot hold 18446744073709551616"),
        ([-1, 2**63], "uint64", "cannot hold -1"),
        ([np.zeros(1, np.int8), np.zeros(1, np.int16)], None, "int16 and int8"),
        ([np.zeros(1, np.int8), [0.5]], None, r"int8, which cannot hold 0\.5"),
        ([[1], 2], "tokens", "same number of dimensions"),
        ([[[1], [2, 3]]], "points", "equal length"),
        ([np.zeros((1, 2), "f4"), np.zeros((1, 3), "f4")], "points", r"declare the field as float32\[\?, \?\]"),
        ([128], "int8", "is int8, and this write is int64; .* declare the field as int64"),
        ([0.5], "int8", "is int8, and this write is float64"),
        ([-1], "uint64", "is uint64, and this write is int64"),
        ([2], "bool", "is bool, and this write is int64"),
        ([1e39], "float32", "is float32, and this write is float64"),
        ([2**24 + 1], "float32", "is float32, and this write is int64"),
        ([np.float64(1)], "float32", "is float32, and this write is float64"),
        (np.zeros((1, 3), np.int32), "pairs", r"is int32\[2\], and this write is int32\[3\]; .* as int32\[\?\]"),
        ([1], "text", "is text, and this write is int64"),
        ([math.nan], "json", "row 0: it is not JSON"),
        ([{1: 2}], "json", "would not come back from JSON as it is"),
    ],
)
def test_a_refusal_names_the_field_and_the_cause(store, values, field, cause):
    field = field or next(NEW_NAMES)
    before = store.stats()
    with pytest.raises(hr.BadInput, match=f"field `{field}`.*{cause}"):
        store.put({field: values})
    assert store.stats() == before


def test_columns_must_agree_on_the_number_of_samples(store):
    store.put({"int8": np.zeros(2, np.int8), "float32": np.zeros(2, np.float32)})
    with pytest.raises(hr.BadInput, match="field `float32` has 3 values for 2 samples, as field `int8` has"):
        store.put({"int8": np.zeros(2, np.int8), "float32": np.zeros(3, np.float32)})
    with pytest.raises(hr.BadInput, match="field `int8` has 2 values for 1 samples"):
        store.put({"int8": np.zeros(2, np.int8)}, n=1)
    with pytest.raises(hr.BadInput, match="needs `n`"):
        store.put({})


def test_a_put_of_no_samples_fixes_no_type(store):
    assert_same(store.put({"later": []}), np.empty(0, np.int64))
    assert echo(store, ["a"], "later") == ["a"]


def test_a_write_that_can_never_fit_is_refused_before_it_is_copied(store):
    with pytest.raises(hr.StoreFull, match="can never fit"):
        store.put({"vast": np.broadcast_to(np.uint8(0), (2**20, 2**30))})


def test_every_bit_survives_put_amend_and_snapshot(create, tmp_path):
    odd_bits = np.array([0x7FC1, 0xFFFF, 0x7F80, 0xFF80, 0x8000, 0x0001, 0x7C01], np.uint16)
    columns = {
        "bfloat16": odd_bits.view(readable_dtype_of("bfloat16")),
        "float16": odd_bits.view(np.float16),
        "float32": np.array([np.nan, np.inf, -np.inf, -0.0, 0.0, 1e-45, 1], np.float32),
        "bool": np.arange(7) % 3 == 0,
        "int64": np.array([-(2**63), 2**63 - 1, 0, -1, 1, 2**53 + 1, 2], np.int64),
    }
    amended = {f"amended {field}": values[::-1] for field, values in columns.items()}
    consumer = hr.Consumer([*columns, *amended], 7)
    with create(c=consumer) as store:
        store.amend(store.put(columns), amended)
        store.snapshot(tmp_path / "saved")
    batch = create(c=consumer, restore=tmp_path / "saved").take("c")
    for field, values in (columns | amended).items():
        assert_same(batch[field], values)
