"""Minibatches and padding, without PyTorch."""

import json

import numpy as np
import pytest

import headrace as hr
from headrace._values._packing import Packing
from support import ROOT

VECTORS = (ROOT / "engine/src/test/resources/vectors/minibatches.jsonl").read_text().splitlines()


def rows_of(parts):
    return [part.rows.tolist() for part in parts]


def plain(column):
    if isinstance(column, dict):
        return [dict(zip(column, row, strict=True)) for row in zip(*map(plain, column.values()), strict=True)]
    rows = column.tolist() if isinstance(column, np.ndarray) else column
    return [row.tolist() if isinstance(row, np.ndarray) else row for row in rows]


@pytest.mark.parametrize("vector", list(map(json.loads, VECTORS)), ids=lambda vector: vector["case"])
def test_packs_as_the_vectors_say(vector):
    lengths, bounds = np.array(vector["lengths"], np.int64), vector.get("bounds")
    packing = Packing(vector.get("size", 99), vector.get("max_tokens", 99), bounds and np.array(bounds))
    parts = packing.cut(np.array(vector.get("order", range(len(lengths))), np.int64), lengths)
    assert [part.tolist() for part in parts] == vector["parts"]


def test_a_part_reads_like_its_rows_of_the_batch(create):
    columns = {
        "dense": np.arange(8.0).reshape(4, 2),
        "ragged": [[1], [], [2, 3], [4, 5, 6]],
        "image": [np.full((row, 4 - row), row, np.uint8) for row in range(4)],
        "text": ["a", "", "é", None],
        "chat": [{"a": 1}, [], None, "b"],
        "count": [1, None, 3, 4],
        "reward": [None, 0.5, 1.5, None],
        "tokens": [[1], None, [2, 3], []],
        "obs": {"pos": np.arange(4), "room": list("wxyz")},
    }
    store = create(c=hr.Consumer(list(columns), 4, optional=["never"]))
    store.put(columns, keys=list("abcd"), groups=list("ppqq"), version=3)
    with store.take("c") as batch:
        parts = list(batch.minibatches(3, epochs=3, shuffle=True, seed=1))
        assert [len(part) for part in parts] == [3, 1] * 3
        for part in parts:
            for field in [*columns, "never", "obs.room"]:
                assert plain(part[field]) == [plain(batch[field])[row] for row in part.rows], field
                assert part.present(field).tolist() == batch.present(field)[part.rows].tolist()
            for label in ("ids", "keys", "groups", "versions"):
                assert list(getattr(part, label)) == [getattr(batch, label)[row] for row in part.rows]
        unread = next(batch.minibatches())
    assert plain(parts[0]["dense"]) == columns["dense"][parts[0].rows].tolist()
    with pytest.raises(hr.BadInput, match="acked"):
        unread["dense"]


def test_each_epoch_has_every_row_once_in_an_order_of_its_own(create):
    store = create(c=hr.Consumer(["x"], 32))
    store.put({"x": range(32)})
    batch = store.take("c")
    first, second = rows_of(batch.minibatches(epochs=2, shuffle=True, seed=7))
    assert first != second
    assert sorted(first) == sorted(second) == list(range(32))
    assert rows_of(batch.minibatches(shuffle=True, seed=7)) == [first]
    assert rows_of(batch.minibatches(20)) == [list(range(20)), list(range(20, 32))]
    for options, cause in [
        ({"size": 0}, "size must be from 1"),
        ({"epochs": 1.5}, "epochs must be an integer"),
        ({"shuffle": "no"}, "shuffle must be True or False"),
        ({"max_tokens": 5}, "needs a ragged input, or the consumer's length_field"),
    ]:
        with pytest.raises(hr.BadInput, match=cause):
            batch.minibatches(**options)


def test_lengths_are_counted_as_the_host_counts_them(create):
    columns = {
        "integers": [4, None, 2, -9, 7, 3],
        "texts": ["éé", None, "ab", "", "abcdefg", "abc"],
        "arrays": [np.ones((length, 2)) for length in (4, 0, 2, 0, 7, 3)],
    }
    consumers = {name: hr.Consumer([name], 6, length_field=name) for name in columns}
    store = create(c=hr.Consumer(list(columns), 6), **consumers)
    store.put(columns)
    for name in ["c", *columns]:
        with store.take(name) as batch:
            assert rows_of(batch.minibatches(max_tokens=6)) == [[0, 1, 2, 3], [4], [5]], name


def test_every_rank_gets_as_many_parts(create):
    random = np.random.default_rng(5)
    store = create(c=hr.Consumer(["tokens"], 24, ranks=3, length_field="tokens"), d=hr.Consumer(["tokens"], 2, ranks=2))
    ids = store.put({"tokens": [np.ones(length) for length in random.geometric(0.1, 24 * 20 + 2)]})
    store.seal()
    with pytest.raises(hr.BadInput, match="under ranks, max_tokens needs the consumer's length_field"):
        store.take("d", rank=0).minibatches(max_tokens=5)
    seen = []
    for shares in zip(*(store.batches("c", rank=rank) for rank in range(3)), strict=True):
        seen += [sample for share in shares for sample in share.ids]
        for size, budget in [(3, None), (None, 25), (2, 30), (None, None)]:
            cuts = [
                list(share.minibatches(size, max_tokens=budget, epochs=2, shuffle=True, seed=random.integers(99)))
                for share in shares
            ]
            assert len({len(parts) for parts in cuts}) == 1
            for share, parts in zip(shares, cuts, strict=True):
                assert sorted(sample for part in parts for sample in part.ids) == sorted([*share.ids] * 2)
                assert all(len(part) <= (size or 8) for part in parts)
                assert all(len(part) == 1 or part["tokens"].lengths.sum() <= (budget or 999) for part in parts)
    assert sorted(seen) == ids.tolist()


def test_replicas_shuffle_alike(create):
    store = create(c=hr.Consumer(["x"], 32, replicas=2))
    store.put({"x": range(32)})
    first, second = (store.take("c", rank=0, replica=replica) for replica in (0, 1))
    assert rows_of(first.minibatches(4, shuffle=True)) == rows_of(second.minibatches(4, shuffle=True))


def test_pads_on_either_side_to_any_length():
    tokens = hr.Ragged(np.array([9, 5, 6, 7, 9]), [1, 3, 3, 4])
    assert tokens.padded(-1, "left").tolist() == [[5, 6], [-1, -1], [-1, 7]]
    assert tokens.padded(length=3).tolist() == [[5, 6, 0], [0, 0, 0], [7, 0, 0]]
    assert tokens.mask("left", 3).tolist() == [[False, True, True], [False] * 3, [False, False, True]]
    steps = hr.Ragged(np.arange(6).reshape(3, 2), [0, 1, 3])
    assert steps.padded(side="left").tolist() == [[[0, 0], [0, 1]], [[2, 3], [4, 5]]]
    assert steps.mask().tolist() == [[True, False], [True, True]]
    assert hr.Ragged([], [0]).mask(length=4).shape == (0, 4)
    with pytest.raises(hr.BadInput, match="row 0 has a length of 2, and cannot be padded to 1"):
        tokens.padded(length=1)
    with pytest.raises(hr.BadInput, match="side must be one of 'left', 'right'"):
        tokens.mask("top")


def test_the_side_is_that_of_the_first_dimension_that_varies(create):
    fields = {"both": hr.Field("int64", [None, None]), "last": hr.Field("int64", [2, None])}
    store = create(c=hr.Consumer(list(fields), 2), fields=fields)
    store.put({"both": [[[1, 2]], [[3], [4]]], "last": [[[1], [2]], [[3, 4], [5, 6]]]})
    batch = store.take("c")
    assert batch["both"].padded(side="left").tolist() == [[[0, 0], [1, 2]], [[3, 0], [4, 0]]]
    assert batch["last"].padded(side="left").tolist() == [[[0, 1], [0, 2]], [[3, 4], [5, 6]]]
    for name in fields:
        assert (batch[name].mask("left", 3) == (batch[name].padded(0, "left", 3) > 0)).all()
