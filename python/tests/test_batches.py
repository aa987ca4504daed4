"""Groups, ranks, token budgets, staleness and partitions, as Python reaches them."""

import asyncio
import json
import threading

import numpy as np
import pytest

import headrace as hr
from support import PATIENCE_S, cli, counters, drain

EVERY_KIND = {
    "dense": np.ones((1, 3), np.float32),
    "ragged": [[1, 2]],
    "image": [np.ones((2, 3), np.uint8)],
    "text": ["a"],
    "json": [{"a": 1}],
}


@pytest.fixture
def one_sample_for_two_ranks(create):
    consumer = hr.Consumer(list(EVERY_KIND), 2, ranks=2, outputs=["y"])
    store = create(c=consumer, fields={"image": hr.Field("uint8", [None, None])})
    store.put(EVERY_KIND, groups=[5], version=3)
    store.seal()
    return store


def test_a_plain_batch_has_no_labels(create):
    store = create()
    store.put({"x": range(4)})
    batch = store.take("c")
    assert (batch.step, batch.partition) == (None, None)
    assert batch.groups.tolist() == batch.versions.tolist() == [-1] * 4
    assert batch.groups.dtype == batch.versions.dtype == np.int64


def test_labels_follow_scattered_columns_and_keys(create):
    store = create(c=hr.Consumer(["x", "text"], 4, group_size=2))
    for x, group in enumerate([7, 2**62, 7, 2**62]):
        columns = {"x": [[x] * x], "text": ["é" * x]}
        store.put(columns, keys=[f"k{x}"], births=[x], groups=[group], version=x, partition="é 1")
    with store.take("c") as batch:
        assert batch.keys == ["k0", "k2", "k1", "k3"]
    assert batch.groups.tolist() == [7, 7, 2**62, 2**62]
    assert batch.versions.tolist() == [0, 2, 1, 3]
    assert (batch.step, batch.partition) == (None, "é 1")


def test_dropped_and_incomplete_groups_are_counted_as_the_command_counts_them(create, name):
    store = create(c=hr.Consumer(["x"], 2, group_size=2), plain=hr.Consumer(["x"], 8))
    ids = store.put({"x": range(5)}, groups=[0, 1, 0, 1, 2])
    store.drop(ids[:1])
    assert counters(store)["incomplete_groups"] == 1
    assert json.dumps(store.stats()) == json.dumps(json.loads(cli("stats", name, "--json")))
    assert drain(store) == [[1, 3]]
    assert counters(store)["dropped"] == 3


def test_ranks_get_the_same_steps_and_balanced_shares(create):
    store = create(c=hr.Consumer(["x"], 4, ranks=2, length_field="x"))
    store.put({"x": [9, 8, 2, 1, 5]})
    store.seal()
    shares = [[(b.step, b["x"].sum()) for b in store.batches("c", rank=rank, timeout=PATIENCE_S)] for rank in (0, 1)]
    assert sorted(shares) == [[(0, 10), (1, 0)], [(0, 10), (1, 5)]]


@pytest.mark.parametrize("results", [None, {}, {"y": []}, {"y": np.empty(0)}])
def test_an_empty_share_is_read_and_acked_like_any_other(one_sample_for_two_ranks, results):
    store = one_sample_for_two_ranks
    empty, full = sorted((store.take("c", rank=rank) for rank in (0, 1)), key=len)
    assert empty
    assert (len(empty), empty.step, empty.keys) == (0, 0, [])
    assert empty.ids.shape == empty.groups.shape == empty.versions.shape == (0,)
    assert (empty["dense"].shape, empty["text"], empty["json"]) == ((0, 3), [], [])
    assert (empty["ragged"].padded().shape, empty["image"].padded().shape) == ((0, 0), (0, 0, 0))
    full.ack({"y": np.ones(1)})
    empty.ack(results, retry=[], drop=[], version=4)
    assert [store.take("c", rank=rank, timeout=PATIENCE_S) for rank in (0, 1)] == [None, None]


def test_an_empty_share_as_tensors(one_sample_for_two_ranks):
    torch = pytest.importorskip("torch")
    empty = min((one_sample_for_two_ranks.take("c", rank=rank) for rank in (0, 1)), key=len)
    tensors = empty.torch()
    assert (tensors["dense"].shape, tensors["image"], tensors["text"]) == ((0, 3), [], [])
    assert (tensors["ragged"].size(0), tensors["ragged"].values().shape) == (0, (0,))
    empty.ack({"y": torch.empty(0), "z": tensors["ragged"]})


def test_a_dataset_takes_one_ranks_shares_of_one_partition(create):
    dataset = pytest.importorskip("headrace.torch").Dataset
    store = create(c=hr.Consumer(["x"], 2, ranks=2))
    store.put({"x": [9, 9]}, partition="val")
    store.put({"x": [0, 1, 2]}, partition="train")
    store.seal("train")
    shares = [[step["x"].tolist() for step in dataset(store, "c", rank=rank, partition="train")] for rank in (0, 1)]
    assert shares == [[[0], [2]], [[1], []]]


def test_a_token_budget_closes_batches(create):
    store = create(c=hr.Consumer(["x"], 4, length_field="x", max_tokens=10))
    store.put({"x": [4, 5, 2, 30, 1]})
    assert drain(store) == [[4, 5], [2], [30], [1]]


def test_puts_amends_and_acks_give_versions(create):
    store = create(first=hr.Consumer(["x"], 2), c=hr.Consumer(["x", "y"], 8, max_staleness=1))
    ids = store.put({"x": range(4)}, version=9)
    store.put({"x": [4]}, version=1)
    store.take("first").ack({"y": [0, 0]}, drop=[True, False], version=5)
    asyncio.run(store.take("first").aack({"y": [0, 0]}, version=3))
    store.amend(ids[3:4], {"y": [1]}, version=4)
    store.seal()
    store.take("first").ack({"y": [0]})
    store.advance(5)
    batch = store.take("c")
    assert (batch["x"].tolist(), batch.versions.tolist()) == ([1, 3], [5, 4])


def test_max_pending_holds_puts_back(create):
    store = create(c=hr.Consumer(["x"], 2, max_pending=2))
    store.put({"x": [0, 1]})
    with pytest.raises(hr.StoreFull, match="max_pending"):
        store.put({"x": [2]}, timeout=0)


def test_partitions_are_sealed_and_cleared_one_by_one(create):
    store = create(c=hr.Consumer(["x"], 4, partitions=["train-*", "val"]))
    store.put({"x": [1]}, partition="val")
    store.put({"x": [2]}, partition="train-0")
    with pytest.raises(hr.BadInput, match="test"):
        store.put({"x": [3]}, partition="test")
    store.seal("val")
    assert [(batch.partition, len(batch)) for batch in store.batches("c", partition="val")] == [("val", 1)]
    with pytest.raises(hr.Sealed):
        store.put({"x": [3]}, partition="val")
    store.clear("train-0")
    assert store.stats()["size"] == 0


def test_bad_arguments_are_refused_and_change_nothing(create):
    store = create(c=hr.Consumer(["x"], 2, ranks=2))
    for cause, call in [
        ("2 samples", lambda: store.put({"x": [1]}, groups=[1, 2])),
        ("groups must be", lambda: store.put({"x": [1]}, groups=[0.5])),
        ("version cannot be negative", lambda: store.put({"x": [1]}, version=-1)),
        ("version must be an integer", lambda: store.advance(1.5)),
        ("cannot be empty", lambda: store.seal("")),
        ("must be a str", lambda: store.clear(None)),
        ("rank", lambda: store.take("c")),
        ("rank", lambda: store.take("c", rank=2)),
        ("rank", lambda: next(store.batches("c", rank=-1))),
        ("must be a list", lambda: hr.Consumer(["x"], 2, partitions="train")),
    ]:
        with pytest.raises(hr.BadInput, match=cause):
            call()
    assert (store.stats()["put"], store.stats()["sealed"]) == (0, False)


def test_options_that_cannot_combine_are_refused_with_the_reason(create):
    with pytest.raises(hr.BadInput, match="max_tokens cannot be used with ranks"):
        create(c=hr.Consumer(["x"], 2, ranks=2, length_field="x", max_tokens=9))


def test_a_task_that_waits_on_one_partition_holds_up_no_other_and_threads_do_not_pile_up(create):
    store = create(c=hr.Consumer(["x"], 1))

    async def main():
        waiting = asyncio.create_task(store.atake("c", partition="val"))
        threads = threading.active_count()
        for step in range(50):
            await store.aput({"x": [step]}, partition=f"step-{step}", version=step)
            store.seal(f"step-{step}")
            batches = store.abatches("c", rank=0, partition=f"step-{step}")
            assert [(batch.step, *batch.versions) async for batch in batches] == [(step, step)]
        assert threading.active_count() < threads + 10
        waiting.cancel()

    asyncio.run(asyncio.wait_for(main(), PATIENCE_S))


def test_a_task_that_completes_a_group_overtakes_one_that_max_pending_holds_back(create):
    store = create(c=hr.Consumer(["x"], 2, group_size=2, max_pending=2))

    async def main():
        puts = asyncio.gather(*(store.aput({"x": [0]}, groups=[group]) for group in [0, 1, 2, 0, 1, 2]))
        taken = []
        for _ in range(3):
            with await store.atake("c") as batch:
                taken += batch.groups.tolist()
        await puts
        assert sorted(taken) == [0, 0, 1, 1, 2, 2]

    asyncio.run(asyncio.wait_for(main(), PATIENCE_S))


@pytest.mark.parametrize("partition", [None, "b"])
def test_a_loop_that_is_left_gives_back_the_batch_that_its_last_ack_brought(create, partition):
    store = create(c=hr.Consumer(["x"], 2))
    for number in range(6):
        store.put({"x": [number] * 2}, partition="ab"[number % 2])
    store.seal()
    seen = []
    for batch in store.batches("c", partition=partition):
        seen.append(batch["x"][0])
        if len(seen) == 2:
            break
    del batch
    assert seen == ([0, 1] if partition is None else [1, 3])
    assert sorted(rows[0] for rows in drain(store)) == sorted(set(range(6)) - {seen[0]})
