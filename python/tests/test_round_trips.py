"""What is put comes back equal, with no declaration, or is refused with the reason."""

import asyncio
import enum
import functools
import itertools
import random

import numpy as np
import pytest

import headrace as hr
from headrace._layout import Limits
from headrace._values._dtypes import BFLOAT16_BITS, readable_dtype_of
from samples import EVERY_KIND, any_kind, assert_rows_equal, fill_with_every_kind, is_identical, rows_of
from support import SMALL

NEW_NAMES = (f"new{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def store(home):
    with hr.create("trips", consumers={"c": hr.Consumer([], 1)}, **SMALL) as store:
        yield store


def trip(store, *columns):
    field = next(NEW_NAMES)
    ids = np.concatenate([store.put({field: column}) for column in columns])
    return store.get(ids, [field])[field]


@pytest.mark.parametrize("seed", range(2))
def test_random_columns_come_back_equal_or_are_refused(create, seed):
    store, rng, refusals = create(), random.Random(seed), []
    fields, puts = 120, 4
    for field in map(str, range(fields)):
        make, given = any_kind(rng), {}
        name, wrap = rng.choice([(field, lambda same: same), (f"all.{field}", lambda leaf, key=field: {key: leaf})])
        for _ in range(puts):
            column = (make if rng.random() < 0.9 else any_kind(rng))(rng.randint(1, 4))
            try:
                ids = store.put({name.partition(".")[0]: wrap(column)})
                given.update(zip(ids.tolist(), rows_of(column), strict=True))
            except hr.BadInput as refusal:
                refusals.append((name, str(refusal)))
        if given:
            ids = rng.sample(list(given), rng.randint(1, len(given)))
            found, expected = store.get(ids, [name])[name], [given[sample] for sample in ids]
            assert_rows_equal(found, expected)
            copy = store.put({f"copy of {field}": found})
            assert_rows_equal(store.get(copy, [f"copy of {field}"])[f"copy of {field}"], rows_of(found))
    assert all(reason.startswith(f"field `{name}`") for name, reason in refusals)
    assert len(refusals) < fields * puts / 5


@pytest.mark.parametrize(
    "rows",
    [
        [True, 2],
        [2**53 + 1, 0.5],
        [10**30, None],
        [(1, 2), (3, 4)],
        [(), []],
        [[1, None], [True, 0]],
        ["a", b"b", 1],
        ["nul\0", None],
        [[np.zeros((1, 2)), np.zeros((2, 1))], []],
        [np.zeros(1), np.zeros((1, 1))],
        [{1: np.int8(2), "a": -np.inf}, None],
    ],
    ids=repr,
)
def test_what_no_array_would_keep_comes_back_as_it_is(store, rows):
    assert is_identical(trip(store, rows), rows)


def test_subclasses_of_text_and_bytes_come_back_as_what_they_equal(store):
    color = enum.Enum("Color", {"RED": "red"}, type=str)
    assert is_identical(trip(store, [color.RED, np.str_("nul\0")]), ["red", "nul\0"])
    assert is_identical(trip(store, [np.bytes_(b"nul\0")]), [b"nul\0"])
    padded = np.array([b"a\0b", b"c"])
    assert trip(store, padded) == list(padded)


@pytest.mark.parametrize("dtype", [np.float16, np.float64, readable_dtype_of("bfloat16"), BFLOAT16_BITS])
@pytest.mark.parametrize("shape", [(3,), (3, 2)])
def test_floats_with_nulls_are_masked_over_nan(store, dtype, shape):
    given = np.ma.masked_array(np.zeros(shape, dtype))
    given[1] = np.ma.masked
    found = trip(store, trip(store, given))
    beneath = np.asarray(found)
    if beneath.dtype.kind == "V":
        beneath = (beneath.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    expected = np.zeros(shape, bool)
    expected[1] = True
    assert np.isnan(beneath).tolist() == np.ma.getmaskarray(found).view(bool).tolist() == expected.tolist()
    assert (found.itemsize, found.flags.writeable) == (given.itemsize, False)


def test_other_columns_have_none_for_a_null(store):
    for rows in ([2**63 - 1, None], [None, True]):
        found = trip(store, rows)
        assert found.dtype == object
        assert is_identical(found.tolist(), rows)
    pairs = np.ma.masked_array([[1, 2], [3, 4]], [[1, 1], [0, 0]], np.int8)
    assert is_identical(list(trip(store, pairs)), [None, pairs.data[1]])
    assert is_identical(trip(store, [[1], None]), [np.array([1]), None])
    assert trip(store, [None], [np.ma.masked]) == [None, None]


def test_the_nulls_of_pandas_are_nulls(store):
    pandas = pytest.importorskip("pandas")
    assert trip(store, ["a", pandas.NA, pandas.NaT]) == ["a", None, None]
    exact = pandas.array([2**53 + 1, None], "Int64")
    for column in (exact, pandas.Index(exact), pandas.Series(exact)):
        assert trip(store, column).tolist() == [2**53 + 1, None]
    for row in (exact, pandas.DataFrame({"a": [2**53 + 1], "b": [0.5]})):
        with pytest.raises(hr.BadInput, match="row 0"):
            trip(store, [row])
    with pytest.raises(hr.BadInput, match="cannot have nulls"):
        hr.Ragged(exact, [0, 2])


def test_a_type_waits_for_evidence(store):
    assert is_identical(trip(store, [0, 1], [0.5], [2]), np.array([0, 1, 0.5, 2]))
    assert is_identical(list(trip(store, [[]], [[1]], [[0.5]])), [np.zeros(0), np.ones(1), np.full(1, 0.5)])
    assert trip(store, [[]], np.ones((1, 2), np.int8)).padded().tolist() == [[0, 0], [1, 1]]
    images = [np.full((1, 2, 3), 1, np.uint8), np.full((2, 4, 3), 2, np.uint8), np.full((1, 1, 3), 3, np.uint8)]
    assert is_identical(list(trip(store, images[:1], images[1:2], images[2][None])), images)
    assert is_identical(trip(store, [[], None], [["a"]], [[b"b"]], ["c"]), [[], None, ["a"], [b"b"], "c"])


def test_a_whole_float_makes_floats_only_of_integers_that_had_no_type(store):
    assert is_identical(trip(store, [0, 1], [2], [1.0, -0.0]), np.array([0, 1, 2, 1, -0.0]))
    assert is_identical(trip(store, [[0]], [None, [1.0, 2]]), [np.zeros(1), None, np.array([1.0, 2])])
    assert is_identical(trip(store, np.arange(2), [2.0]), np.arange(3))
    assert is_identical(trip(store, [2**53 + 1], [2.0]), np.array([2**53 + 1, 2]))


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ([2**53 + 1], [0.5], "is int64, and this write is float64"),
        ([0.5], [2**53 + 1], "is float64, and this write is int64"),
        (np.arange(2), [0.5], "is int64, and this write is float64"),
        ([0, 1], np.ones(1, np.float32), "is int64, and this write is float32"),
        ([0, 1], [True], "is int64, and this write is bool"),
        ([True], [1], "is bool, and this write is int64"),
        ([0.5], [True, 0.5], "mix booleans with other numbers"),
        (np.zeros((1, 2)), np.zeros((1, 3)), r"is float64\[2\], and this write is float64\[3\]"),
        ([[]], [1], "empty lists"),
        ({"a": [1]}, [None], "leaf by leaf"),
        ({"a": [1]}, [{"a": 2}], "give a dict of columns"),
    ],
)
def test_a_type_never_widens_at_the_cost_of_a_value(store, first, second, cause):
    with pytest.raises(hr.BadInput, match=cause):
        trip(store, first, second)


def test_a_writer_may_not_have_heard_that_a_type_has_widened(create, name):
    store = create(c=hr.Consumer(["x", "chat"], 4))
    with hr.attach(name) as other:
        for writer, x, chat in [(store, 1, {}), (store, 2, {}), (other, 0.5, b""), (store, 3, ["a"])]:
            writer.put({"x": [x], "chat": [{"a": chat}]})
    batch = store.take("c")
    assert is_identical(batch["x"], np.array([1, 2, 0.5, 3]))
    assert batch["chat"] == [{"a": {}}, {"a": {}}, {"a": b""}, {"a": ["a"]}]


def test_an_optional_nested_input_that_no_row_has_is_null_even_once_it_has_been_written(create):
    store = create(c=hr.Consumer(["x"], 2, optional=["obs"]))
    store.put({"x": [0, 1], "obs": {"pos": [0.5, 1.5]}})
    store.put({"x": [2, 3]})
    with store.take("c") as batch:
        assert batch["obs"]["pos"].tolist() == [0.5, 1.5]
    with store.take("c") as batch:
        assert batch["obs"] == [None, None]


def test_an_optional_input_is_read_if_it_is_there(create):
    store = create(c=hr.Consumer(["x"], 2, optional=["hint", "weight"]))
    store.put({"x": [0, None]}, keys=["a", "b"])
    with store.take("c") as batch:
        assert (batch["hint"], "hint" in batch, batch.keys) == ([None, None], True, ["a", "b"])
    assert (batch.present("x").tolist(), batch.present("hint").tolist()) == ([True, False], [False, False])
    ids = store.put({"x": [2, 3], "hint": ["a", "b"]})
    store.amend(ids[1:], {"weight": np.ones(1, np.float32)})
    batch = store.take("c")
    assert (batch["hint"], batch["weight"].tolist()) == (["a", "b"], [None, 1])
    assert (batch.present("x").tolist(), batch.present("weight").tolist()) == ([True, True], [False, True])
    with pytest.raises(hr.BadInput, match="`other` is not among"):
        batch.present("other")


def test_a_dict_of_columns_is_stored_leaf_by_leaf(create):
    store = create(whole=hr.Consumer(["obs"], 3, outputs=["out"]), leaf=hr.Consumer(["obs.pos", "out.value"], 2))
    ids = store.put({"obs": {"pos": np.eye(2), "camera": {"name": ["a", "b"]}, "none": {}}}, keys=["a", "b"])
    store.put({"obs": {"speed": [0.5]}})
    batch = store.take("whole")
    obs = batch["obs"]
    assert (obs["camera"], obs["none"], obs["speed"].tolist()) == ({"name": ["a", "b", None]}, {}, [None, None, 0.5])
    assert ("obs.camera" in batch, batch["obs.camera"], batch.keys) == (True, obs["camera"], ["a", "b", None])
    assert batch.present("obs.pos").tolist() == [True, True, False]
    batch.ack({"out": {"value": [1, 2, 3]}})
    assert store.get(ids, ["obs"])["obs"].keys() == {"pos", "camera", "none"}
    batch = store.take("leaf")
    assert (batch["obs.pos"].tolist(), batch["out.value"].tolist(), "obs" in batch) == ([[1, 0], [0, 1]], [1, 2], False)


def test_dicts_of_columns_that_cannot_be_stored_are_refused(store):
    endless = {}
    endless["a"] = endless
    for columns, cause in [
        ({"a": endless}, f"at most {Limits.NESTING} deep"),
        ({"a": [functools.reduce(lambda inner, _: [inner], range(10**4), 0)]}, f"at most {Limits.NESTING} deep"),
        ({"a": {"b": [1]}, "a.b": [1]}, "`a.b` is given twice"),
        ({"a": {"b": [1], "c": [1, 2]}}, "`a.c` has 2 values for 1 samples"),
        ({"a": {}}, "needs `n`"),
    ]:
        with pytest.raises(hr.BadInput, match=cause):
            store.put(columns)


def test_an_empty_share_keeps_the_fixed_dimensions(create):
    store = create(c=hr.Consumer(["obs", "points", "images"], 2, ranks=2))
    images = [np.zeros((1, 2, 3)), np.zeros((1, 4, 3))]
    store.drop(store.put({"obs": {"pos": np.zeros((2, 4))}, "points": [np.zeros((2, 3))] * 2, "images": images})[1:])
    store.seal()
    batch = store.take("c", rank=1)
    shapes = batch["obs"]["pos"].shape, batch["points"].padded().shape, batch["images"].padded().shape
    assert shapes == ((0, 4), (0, 0, 3), (0, 0, 0, 3))


def test_chunks_of_a_field_that_has_widened(create):
    store = create(c=hr.Consumer(["x"], 16, select="uniform", reuse=100, chunk=2, chunk_fields=["x"], seed=1))
    rows = dict(
        zip([*store.put({"x": [[1, 2, 3]]}), *store.put({"x": [[0.5, 1.5]]})], [[1, 2, 3], [0.5, 1.5]], strict=True)
    )
    batch = store.take("c")
    expected = [rows[sample][start : start + 2] for sample, start in zip(batch.ids, batch.starts, strict=True)]
    assert [chunk.tolist() for chunk in batch["x"]] == expected


def test_groups_can_be_text(create):
    store = create(c=hr.Consumer(["x"], 6, group_size=2))
    store.put({"x": [0, 1, 2]}, groups=["7", "7\0", "7\0"])
    store.put({"x": [3]}, groups=np.array(["7"]))
    store.put({"x": [4, 5]}, groups=[7, 7])
    with store.take("c") as batch:
        assert dict(zip(batch["x"].tolist(), batch.groups, strict=True)) == dict(
            enumerate(["7", "7\0", "7\0", "7", 7, 7])
        )
    store.put({"x": range(6)}, groups=[1, 1, 2, 2, 3, 3])
    assert store.take("c").groups.dtype == np.int64
    for groups, cause in [(["a", 1], "must be a str"), (["a", ""], "cannot be empty"), (["a", "é" * 128], "255 bytes")]:
        with pytest.raises(hr.BadInput, match=cause):
            store.put({"x": [0, 1]}, groups=groups)


def test_every_kind_survives_a_snapshot_and_passes_through_asyncio(create, tmp_path):
    with create(c=EVERY_KIND) as store:
        check = fill_with_every_kind(store)
        store.snapshot(tmp_path / "saved")
    store = create(c=EVERY_KIND, restore=tmp_path / "saved")

    async def relay():
        batch = await store.atake("c")
        check(batch)
        await store.aput({field: batch[field] for field in EVERY_KIND.inputs}, groups=batch.groups)
        await batch.aack()
        check(await store.atake("c"))

    asyncio.run(relay())


@pytest.mark.parametrize(
    ("depth", "wrap"),
    [
        (60, lambda x: [x, x]),
        (60, lambda x: (x, x)),
        (60, lambda x: {"a": x, "b": x}),
        (4, lambda x: [x] * 1000),
        (1, lambda _: ["x" * 2**20] * 2**20),
    ],
)
def test_a_value_that_is_vast_only_by_repeating_its_parts_is_refused(store, depth, wrap):
    value = 1
    for _ in range(depth):
        value = wrap(value)
    with pytest.raises(hr.BadInput, match="past the limit of 1 GiB"):
        trip(store, [value])
