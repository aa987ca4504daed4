"""Tables of Arrow's and pandas's, into a store and out of a batch."""

import asyncio
import ctypes
import datetime
import decimal
import gc
import io
import itertools
import json
import random
import sys

import nanoarrow as na
import numpy as np
import pytest

import headrace as hr
from headrace._values import _arrow_out, _tables
from headrace._values._dtypes import BFLOAT16_BITS
from headrace._values._encodings import Strings
from samples import any_kind, is_identical, rows_of
from support import SMALL, output_of

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.filterwarnings("error")

NEW_NAMES = (f"new{number}" for number in itertools.count())
LARGE = 2**53 + 1
# What rollouts are made from: a chat, a reward's settings, and images.
PROMPTS = [
    {
        "data_source": "sums",
        "prompt": [{"role": "system", "content": "Add."}, {"role": "user", "content": f"<image> {row} + 2? é"}],
        "reward_model": {"style": "rule", "ground_truth": None if row == 1 else str(row + 2)},
        "images": [{"bytes": b"\x89PNG\0" * (row + 1), "path": None if row % 2 else "a.png"}] * (row % 3),
        "extra_info": {"index": LARGE + row, "split": "train"},
    }
    for row in range(6)
]


@pytest.fixture(scope="module")
def store(home):
    """Each test uses new fields, and takes them as the leaves of `t`."""
    consumers = {"c": hr.Consumer(["t"], 1000)}
    with hr.create("arrow", consumers=consumers, **SMALL) as store:
        yield store
        store.close(drain=False)


def take(store, *columns):
    name = next(NEW_NAMES)
    for column in columns:
        store.put({"t": {name: column}}, partition=name)
    store.seal(name)
    return store.take("c", partition=name, timeout=5), name


def trip(store, *columns):
    """What a batch gives, and what its Arrow form does."""
    batch, name = take(store, *columns)
    with batch:
        table = pa.table(batch.arrow())
        table.validate(full=True)
        return batch["t"][name], table["t"].chunk(0).field(name)


def listed(value):
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object and not np.ma.isMaskedArray(value):
        return value.tolist()
    if isinstance(value, dict):
        return {key: listed(item) for key, item in value.items()}
    return list(map(listed, rows_of(value))) if isinstance(value, list | tuple | np.ndarray | hr.Ragged) else value


def address_of(array):
    return array.__array_interface__["data"][0]


@pytest.mark.parametrize(
    "read", [pq.read_table, pd.read_parquet, lambda file: pd.read_parquet(file, dtype_backend="pyarrow")]
)
def test_a_parquet_file_of_prompts_goes_in_and_comes_out_equal(create, read):
    given, file = pa.Table.from_pylist(PROMPTS), io.BytesIO()
    pq.write_table(given, file, row_group_size=4)
    store = create(c=hr.Consumer(given.column_names, 6))
    store.put(read(file))
    with store.take("c") as batch:
        assert {name: batch[name] for name in given.column_names} == given.to_pydict()
        assert pa.table(batch.arrow()).cast(given.schema).equals(given)


def test_put_amend_and_ack_take_any_table(create):
    store = create(c=hr.Consumer(["x"], 10), d=hr.Consumer(["x", "y", "z"], 10))
    table = pa.table({"x": [1, 2]})
    tables = [table, table.to_batches()[0], table.to_reader(), pa.array([{"x": x} for x in range(3)])[1:]]
    ids = np.concatenate([store.put(each) for each in [*tables, table[:0], pd.DataFrame({"x": [1, 2]}, index=[7, 9])]])
    store.amend(ids, pd.DataFrame({"y": range(10)}))
    store.take("c").ack(pa.table({"z": list("abcdefghij")}))
    with store.take("d") as batch:
        exported = batch.arrow()
    expected = {"x": [1, 2] * 5, "y": list(range(10)), "z": list("abcdefghij")}
    assert pa.table(exported).to_pydict() == pa.record_batch(exported).to_pydict() == expected
    assert pa.schema(exported).names == ["x", "y", "z"]
    assert listed(store.get(store.put(exported), ["x", "y", "z"])) == expected


@pytest.mark.parametrize("wrap", [lambda stream: stream, lambda stream: {"t": {"row": stream}}])
def test_a_stream_is_not_lost_when_aput_tries_again(create, monkeypatch, wrap):
    store = create(c=hr.Consumer([], 1), capacity=1)
    store.put({}, n=1)
    tries, put = [], hr.Store.put
    monkeypatch.setattr(hr.Store, "put", lambda *arguments, **options: tries.append(1) or put(*arguments, **options))

    async def main():
        first = asyncio.create_task(store.aput({}, n=1))
        second = asyncio.create_task(store.aput(wrap(pa.table({"x": [1]}).to_reader()), partition="p"))
        while len(tries) < 3:
            await asyncio.sleep(0.01)
        for _ in range(2):
            (await store.atake("c")).ack()
        assert len(await first) == len(await second) == 1

    asyncio.run(main())


PAIR = pa.list_(pa.int16(), 2)
TEXTS = ["a", None, "", "é" * 20]
# An Arrow type, its values, and the type that they come out in.
ARRAYS = [
    *((pa.from_numpy_dtype(code), [1, None, 0, 3], None) for code in "bhilBHILefd"),
    (pa.bool_(), [True, None, False, True], None),
    (pa.int64(), [LARGE, None, -LARGE], None),
    (pa.uint64(), [2**64 - 1, 0], None),
    (pa.null(), [None, None], None),
    *((kind, TEXTS, pa.large_string()) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *((kind, [b"\0\0", None], pa.large_binary()) for kind in (pa.binary(), pa.binary(2), pa.binary_view())),
    (pa.dictionary(pa.int8(), pa.string()), TEXTS, pa.large_string()),
    (pa.dictionary(pa.int8(), pa.int16()), [7, None, 7, 9], pa.int16()),
    (pa.run_end_encoded(pa.int32(), pa.float32()), [1.5, 1.5, None], pa.float32()),
    (PAIR, [[1, 2], None, [3, 4]], None),
    (pa.list_(pa.int8(), 0), [[], None], pa.large_list(pa.int8())),
    (pa.list_(PAIR, 1), [[[1, 2]], [[3, 4]]], None),
    *(
        (kind(pa.float32()), [[0.5], None, [], [1.5, 2.5]], pa.large_list(pa.float32()))
        for kind in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    ),
    (pa.large_list(pa.bool_()), [[True], [False, True]], None),
    (pa.large_list(PAIR), [[[1, 2]], [], [[3, 4], [5, 6]]], None),
    (pa.large_list(pa.large_list(pa.uint8())), [[[1], [2]], [], None, [[3, 4]]], None),
    (pa.large_list(pa.large_list(pa.int64())), [[[1], [2, 3]], [[]]], None),
    (pa.large_list(pa.int64()), [[LARGE, None], [1]], None),
    (pa.list_(pa.int64(), 2), [[LARGE, None], [1, 2]], pa.large_list(pa.int64())),
    (pa.large_list(pa.large_string()), [["a"], [], None, [None, "b"]], None),
    (
        pa.struct({"a": pa.int64(), "b": pa.large_binary()}),
        [{"a": LARGE, "b": None}, None, {"a": None, "b": b"1"}],
        None,
    ),
    (pa.map_(pa.int64(), pa.large_string()), [{1: "a", 2: None}, None, {}], None),
    (pa.large_list(pa.struct({"m": pa.map_(pa.int64(), pa.bool_())})), [[{"m": {1: True}}, {"m": None}], []], None),
]


@pytest.mark.parametrize(
    ("kind", "rows", "out"), ARRAYS, ids=lambda each: str(each) if isinstance(each, pa.DataType) else ""
)
def test_an_array_keeps_its_values_and_type_however_it_is_cut(store, kind, rows, out):
    long = pa.array(rows * 7, kind)
    start = len(rows) * 5
    chunked = pa.chunked_array([long[start : start + 1], long[:0], long[start + 1 : start + len(rows)]])
    found, exported = trip(store, pa.array(rows, kind), long[start : start + len(rows)], chunked)
    assert listed(found) == exported.to_pylist(maps_as_pydicts="strict") == rows * 3
    assert exported.type == (out or kind)


def test_extension_types_that_the_store_can_hold(store):
    grid = np.arange(12, dtype=np.int8).reshape(2, 2, 3)
    for array in (grid, grid.transpose(0, 2, 1)):
        assert is_identical(trip(store, pa.FixedShapeTensorArray.from_numpy_ndarray(array))[0], array)
    assert is_identical(trip(store, pa.array([2, 0], pa.int8()).cast(pa.bool8()))[0], np.array([True, False]))
    assert trip(store, pa.array(['{"a": 1}', None, "2"], pa.json_()))[0] == [{"a": 1}, None, 2]


def test_a_null_in_a_field_that_claims_to_have_none_is_a_null(store):
    strict = pa.field("a", pa.int8(), nullable=False)
    assert trip(store, pa.StructArray.from_arrays([pa.array([None], pa.int8())], fields=[strict]))[0] == [{"a": None}]


def test_a_null_array_with_a_spare_buffer_as_polars_makes_it(store):
    given = na.c_array(pa.array([{"bytes": b"png", "path": None}]))
    spare = (ctypes.c_void_p * 1)()
    fields = (ctypes.c_int64 * 6).from_address(given.child(1)._addr())
    fields[3], fields[5] = 1, ctypes.addressof(spare)
    assert given.child(1).n_buffers == 1
    assert trip(store, given)[0] == [{"bytes": b"png", "path": None}]


def test_numbers_go_in_without_a_copy():
    numbers = np.arange(12, dtype=np.float32)
    fixed, lists = pa.FixedSizeListArray.from_arrays(numbers, 2), pa.ListArray.from_arrays([0, 2, 3, 12], numbers)
    columns = _tables.columns_of(pa.table({"flat": pa.array(numbers)[2:4], "fixed": fixed[1:3], "lists": lists[1:]}))
    starts = [
        columns["flat"],
        columns["fixed"],
        columns["lists"][0],
        _tables.column_of(pd.Series(numbers, copy=False)[2:]),
    ]
    assert set(map(address_of, starts)) == {address_of(numbers[2:])}


def test_a_table_shares_the_stores_memory_and_outlives_the_batch_and_the_store(create):
    store = create(c=hr.Consumer(["x", "tokens", "text"], 512))

    def put(start):
        x = np.arange(start, start + 1024).reshape(512, 2)
        store.put({"x": x, "tokens": hr.Ragged(x.reshape(-1), np.arange(513) * 2), "text": [f"{start:16}"] * 512})

    put(0)
    with store.take("c") as batch:
        table, again = pa.table(batch.arrow()), pa.table(batch.arrow())
        assert table["x"].chunk(0).values.buffers()[1].address == address_of(batch["x"])
        assert table["tokens"].chunk(0).values.buffers()[1].address == address_of(batch["tokens"].values)
        assert table["text"].chunk(0).buffers()[2].address == again["text"].chunk(0).buffers()[2].address
    expected = table.to_pydict()
    del batch, again
    gc.collect()
    for start in range(1, 100):
        put(start)
        store.take("c").ack()
    store.close()
    assert table.to_pydict() == expected


def test_the_columns_of_pandas_keep_their_types_and_nulls(store):
    for given, rows, kind in [
        (pd.array([LARGE, None], "Int64"), [LARGE, None], pa.int64()),
        (pd.array([1, 2], "UInt8"), [1, 2], pa.uint8()),
        (pd.array([0.5, None], "Float32"), [0.5, None], pa.float32()),
        (pd.array([True, None], "boolean"), [True, None], pa.bool_()),
        (pd.array([None], "Int16"), [None], pa.int16()),
        (pd.array([LARGE, None], "int64[pyarrow]"), [LARGE, None], pa.int64()),
        (pd.Categorical.from_codes([0, -1], [LARGE]), [LARGE, None], pa.int64()),
        (pd.Categorical(["a", None]), ["a", None], pa.large_string()),
        (pd.arrays.SparseArray([0, 3]), [0, 3], pa.int64()),
        (["a", None], ["a", None], pa.large_string()),
        (np.array([LARGE, np.nan, pd.NA, None], object), [LARGE, None, None, None], pa.int64()),
    ]:
        exported = trip(store, pd.Series(given))[1]
        assert (exported.to_pylist(), exported.type) == (rows, kind)
    assert is_identical(trip(store, pd.Series([np.nan], dtype="float32"))[0], np.float32([np.nan]))
    assert is_identical(trip(store, pd.DataFrame([[1, 2]]))[0], np.array([[1, 2]]))


def test_a_frame_needs_no_pyarrow_and_a_plain_put_no_nanoarrow(store):
    program = """
import sys
sys.modules["pyarrow"] = None
import headrace as hr, pandas as pd
with hr.attach("arrow") as store:
    ids = store.put(pd.DataFrame({"words": ["a", None], "counts": pd.array([1, None], "Int8")}), partition="frame")
    print(*map(list, store.get(ids, ["words", "counts"]).values()), "nanoarrow" in sys.modules)
"""
    assert output_of(sys.executable, "-c", program).strip() == "['a', None] [1, None] False"


def failing_stream():
    yield pa.record_batch({"x": [1]})
    raise OSError("the file is gone")


def test_what_could_not_come_back_equal_is_refused(store):
    day, schema = datetime.date(2020, 1, 1), pa.schema({"x": pa.int64()})
    endless = itertools.repeat(pa.record_batch({"x": np.zeros(1 << 18, np.int64)}))
    for columns, reason in [
        (pa.table({"x": [day]}), "field `x`: the store has no type for Arrow's date32"),
        (pa.table({"x": [[{"a": decimal.Decimal(1)}]]}), "no type for Arrow's decimal128"),
        (pa.table({"x": pa.array([bytes(16)], pa.uuid())}), "extension type arrow.uuid"),
        (pa.table({"x": [{}]}), "at least one field"),
        (pa.table({"x": pa.array([[(1, 2), (1, 3)]], pa.map_(pa.int8(), pa.int8()))}), "1 is given twice"),
        (pa.table({"x": pa.array([b"\xff"]).view(pa.string())}), "cannot be read"),
        (pa.table([[1], [2]], ["x", "x"]), "'x' is given twice"),
        (pa.array([1]), "one Arrow array"),
        (pa.array([{"x": 1}, None]), "whole row"),
        (pa.RecordBatchReader.from_batches(schema, failing_stream()), "the file is gone"),
        (pa.RecordBatchReader.from_batches(schema, endless), "at most 1048576 samples"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "'x' twice"),
        (pd.DataFrame([[1]]), "name must be a str"),
        (pd.DataFrame({"x": pd.to_datetime([day])}), "field `x`: .*Timestamp"),
        ({"x": pd.DataFrame({"a": [LARGE], "b": [0.5]})}, "one NumPy dtype"),
    ]:
        with pytest.raises(hr.BadInput, match=reason):
            store.put(columns)


def test_columns_come_out_in_the_types_that_they_agree_on(store):
    halves = np.array([0x3FC0], np.uint16).view(BFLOAT16_BITS)
    images = [np.ones((1, 2, 3), np.uint8), None, np.ones((2, 1, 3), np.uint8)]
    text, of = pa.large_string(), pa.large_list
    for given, kind, rows in [
        (halves, pa.float32(), [1.5]),
        (images, of(of(pa.list_(pa.uint8(), 3))), listed(images)),
        (
            [{"a": 1}, {"a": 0.5, "b": "c"}],
            pa.struct({"a": pa.float64(), "b": text}),
            [{"a": 1, "b": None}, {"a": 0.5, "b": "c"}],
        ),
        (
            [{"a": np.float16(2), "b": halves[0]}],
            pa.struct({"a": pa.float16(), "b": pa.float32()}),
            [{"a": 2, "b": 1.5}],
        ),
        ([(images[0][0],), (None,)], of(of(of(pa.uint8()))), [[[[1] * 3] * 2], [None]]),
        ([(np.int8(1), 300), (np.array(2),)], of(pa.int64()), [[1, 300], [2]]),
        ([{str(key): key} for key in range(300)], pa.map_(text, pa.int64()), [[(str(key), key)] for key in range(300)]),
    ]:
        exported = trip(store, given)[1]
        assert (exported.type, exported.to_pylist()) == (kind, rows)


def test_values_that_agree_on_no_type_go_as_json_or_are_refused(store):
    chats = [[{"role": "user", "content": "hi"}], [{"role": "user", "content": [{"type": "text", "text": "yo"}]}]]
    for rows in (chats, [LARGE, 0.5, None], [True, 2], [10**30]):
        assert is_identical(trip(store, trip(store, rows)[1])[0], rows)
    content = trip(store, chats)[1].values.field("content")
    assert (content.type, json.loads(content[0].as_py())) == (pa.json_(pa.large_string()), "hi")
    batch, name = take(store, [{"a": [b"1"]}, {"a": ["1"]}])
    with batch, pytest.raises(hr.BadInput, match=rf"`t.{name}`: the values at \['a'\]\[:\] agree on no Arrow type"):
        batch.arrow()


@pytest.mark.parametrize(("data", "rows"), [(b"a\xff", ["a", "\ufffd"]), ("é".encode(), ["\ufffd"] * 2)])
def test_text_that_is_not_utf8_comes_out_as_a_batch_reads_it(data, rows):
    column = Strings("text", data, np.array([1, 1], np.int32), None, None)
    assert pa.array(_arrow_out.convert("x", column)).to_pylist() == rows


def test_a_nested_field_that_came_out_goes_in_again_leaf_by_leaf(create):
    store = create(c=hr.Consumer(["obs"], 3))
    pos = np.arange(6, dtype=np.float32).reshape(3, 2)
    store.put({"obs": {"pos": pos, "cam": {"id": ["a", None, "c"]}}})
    with store.take("c") as batch:
        table = pa.table(batch.arrow())
        store.put(batch.arrow())
    store.put(pa.concat_tables([table.slice(2), table.slice(0, 2)]))
    for order in ([0, 1, 2], [2, 0, 1]):
        with store.take("c") as batch:
            assert is_identical(batch["obs"]["pos"], pos[order])
            assert batch["obs"]["cam"] == {"id": [["a", None, "c"][row] for row in order]}


def test_optional_inputs_chunks_and_empty_shares(create):
    shares = hr.Consumer(["x", "text", "tokens"], 2, ranks=2, optional=["hint"])
    draws = hr.Consumer(["tokens"], 2, select="uniform", reuse=2, chunk=2, chunk_fields=["tokens"])
    store = create(shares=shares, draws=draws)
    store.put({"x": np.ones((1, 3), np.int8), "text": ["a"], "tokens": [[4, 4, 4]]})
    assert pa.table(store.take("draws").arrow()).to_pydict() == {"tokens": [[4, 4]] * 2}
    store.seal()
    tables = [pa.table(batch.arrow()) for batch in [store.take("shares", rank=rank) for rank in (0, 1)]]
    assert sorted(map(len, tables)) == [0, 1]
    assert pa.concat_tables(tables).to_pylist() == [{"x": [1] * 3, "text": "a", "tokens": [4] * 3, "hint": None}]


def test_random_columns_come_out_as_valid_arrow_or_are_refused(create):
    store, rng, exported = create(c=hr.Consumer(["t"], 1000)), random.Random(16), 0
    for _ in range(150):
        try:
            found, array = trip(store, any_kind(rng)(rng.randint(1, 5)))
        except hr.BadInput as refusal:
            assert "agree on no Arrow type" in str(refusal)  # noqa: PT017
            continue
        exported += 1
        if not any(word in str(array.type) for word in ("struct", "map", "json")):
            np.testing.assert_equal(array.to_pylist(), listed(found))
    assert exported > 120
