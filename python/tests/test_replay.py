import asyncio
import enum
import os
import pickle
import signal
from collections import Counter

import numpy as np
import pytest

import headrace as hr
from support import PATIENCE_S, counters, drain, in_thread, wait_until


def draws(store, batches, consumer="c"):
    rows = []
    for _ in range(batches):
        with store.take(consumer, timeout=PATIENCE_S) as batch:
            rows += batch["x"].tolist()
    return rows


def flat(batches):
    return [row for batch in batches for row in batch]


def episode(number, steps):
    """Each step says where it is from."""
    return np.stack([np.full(steps, number), np.arange(steps)], axis=1).astype(np.int32)


def test_priority_draws_in_proportion_and_says_how_likely_each_was(create):
    store = create(c=hr.Consumer(["x"], 500, select="priority", alpha=0.5, reuse=None, seed=1), when_full="evict")
    store.put({"x": range(5)}, priorities=[1, 4, 9, 16, 0])
    chances = np.array([0.1, 0.2, 0.3, 0.4])
    with store.take("c") as batch:
        np.testing.assert_allclose(batch.probabilities, chances[batch["x"]], rtol=1e-6)
        assert batch.starts is None
    counts = np.bincount(draws(store, 20))
    assert ((counts - 10_000 * chances) ** 2 / (10_000 * chances)).sum() < 16.27  # Chi-squared: 3 degrees, p = 0.001.


def test_an_ack_sets_its_rows_priorities_or_changes_nothing(create):
    store = create(c=hr.Consumer(["x"], 64, select="priority", reuse=1000))
    store.put({"x": [0, 1]})
    batch = store.take("c")
    only_ones = batch["x"].astype(np.float32)
    for priorities in ([1], -only_ones, ["1"] * 64):
        with pytest.raises(hr.BadInput, match="priorit"):
            batch.ack(priorities=priorities)
    batch.ack(priorities=only_ones, retry=[True] + [False] * 63, version=3)
    assert set(draws(store, 1)) == {1}

    store.put({"x": [2]})
    batch = store.take("c")
    asyncio.run(batch.aack(priorities=batch["x"] - 1))
    assert set(draws(store, 1)) == {2}


def test_prioritize(create):
    store = create(c=hr.Consumer(["x"], 64, select="priority", reuse=1000))
    a, b, gone = store.put({"x": [0, 1, 2]})
    store.drop([gone])
    assert store.prioritize([a, gone, b, b], np.array([0, 9, 0, 5], np.float16)) == 3
    for ids, priorities in [([a, b], [1, -1]), ([a, b], [1, np.nan]), ([a], [np.inf]), ([a], [1, 1]), ([a], ["1"])]:
        with pytest.raises(hr.BadInput, match="priorit"):
            store.prioritize(ids, priorities)
        with pytest.raises(hr.BadInput, match=r"priorit|samples"):
            store.put({"x": ids}, priorities=priorities)
    assert set(draws(store, 1)) == {1}
    assert store.prioritize([], []) == 0
    store.put({"x": [3]})
    with store.take("c") as batch:
        assert batch.probabilities[batch["x"] == 3].min() >= 0.5  # It has the highest live priority.


def test_a_random_batch_has_each_rows_own_values(create):
    fields = ["x", "wide", "ragged", "text"]
    store = create(c=hr.Consumer(fields, 200, select="uniform", reuse=100))
    for x in range(0, 40, 4):
        xs = np.arange(x, x + 4)
        columns = [xs, np.tile(xs[:, None], 33), [[n] * (n % 3) for n in xs.tolist()], [str(n) for n in xs]]
        store.put(dict(zip(fields, columns, strict=True)), keys=columns[3], groups=xs, version=x, priorities=xs)
    with store.take("c") as batch:
        xs = batch["x"]
        assert (batch["wide"] == xs[:, None]).all()
        assert [row.tolist() for row in batch["ragged"]] == [[n] * (n % 3) for n in xs]
        assert batch["text"] == batch.keys == [str(n) for n in xs]
        np.testing.assert_equal((batch.ids, batch.groups, batch.versions), (store.find(batch.keys), xs, xs // 4 * 4))
        np.testing.assert_allclose(batch.probabilities, np.full(200, 1 / 40))


def test_each_sample_gives_its_quota_and_a_draw_given_back_is_not_spent(create):
    store = create(c=hr.Consumer(["x"], 4, select="uniform", reuse=3, min_size=4), old=hr.Consumer(["x"], 4, reuse=2))
    store.put({"x": range(3)})
    with pytest.raises(hr.Timeout, match="min_size"):
        store.take("c", timeout=0)
    store.put({"x": [3]})
    store.take("c").release()
    store.take("c").ack(retry=[True] * 4)
    assert sorted(flat(drain(store))) == sorted([0, 1, 2, 3] * 3)
    with store.take("old") as batch:
        assert (batch.probabilities, batch.starts) == (None, None)
    assert drain(store, "old") == [[0, 1, 2, 3]]
    store.join(timeout=PATIENCE_S)


def test_the_members_of_a_str_enum_stand_for_their_values(create):
    word = enum.Enum("Word", {"FIELD": "x", "ORDER": "uniform", "FULL": "evict"}, type=str)
    store = create(c=hr.Consumer([word.FIELD], 2, select=word.ORDER, reuse=None), when_full=word.FULL)
    store.put({word.FIELD: [7]})
    assert draws(store, 1) == [7, 7]


def test_a_seed_repeats_the_draws(create):
    def uniform(seed):
        return hr.Consumer(["x"], 32, select="uniform", reuse=9, seed=seed)

    store = create(a=uniform(-5), b=uniform(-5), c=uniform(0))
    store.put({"x": range(100)})
    assert draws(store, 2, "a") == draws(store, 2, "b") != draws(store, 2, "c")


def test_eviction_makes_room_and_leaves_a_held_batch_alone(create):
    store = create(c=hr.Consumer(["x"], 4, select="uniform", reuse=None), when_full="evict", capacity=8)
    store.put({"x": np.full((8, 1000), -1)})
    held = store.take("c")
    for x in range(100):
        store.put({"x": np.full((1, 1000), x)}, timeout=0)
    assert (held["x"] == -1).all()
    held.ack()
    assert {row[0] for row in draws(store, 100)} == set(range(92, 100))
    assert counters(store)["evicted"] == 100


def test_a_put_with_bad_priorities_evicts_nothing(create):
    store = create(c=hr.Consumer(["x"], 4, select="priority", reuse=None), when_full="evict")
    ids = store.put({"x": np.zeros((12, 1 << 20), np.uint8)})
    for bad in (np.nan, np.inf, -1):
        with pytest.raises(hr.BadInput, match="a priority must be finite"):
            store.put({"x": np.zeros((8, 1 << 20), np.uint8)}, priorities=[1] * 7 + [bad])
    assert store.stats()["size"] == len(ids)


def test_chunks_lie_within_one_episode_while_the_store_wraps(create):
    consumer = hr.Consumer(
        ["x", "steps", "x2"], 16, select="uniform", reuse=None, chunk=5, chunk_fields=["steps", "x2"]
    )
    store = create(c=consumer, when_full="evict", capacity=8, memory="1MiB")
    lengths, starts, kept = np.random.default_rng(0).choice([0, 1, 4, 5, 6, 3000], 200), set(), []
    for number, length in enumerate(lengths):
        store.put({"x": [number], "steps": [episode(number, length)], "x2": [np.arange(length) / 2]}, timeout=0)
        with store.take("c") as batch:
            expected = [episode(x, lengths[x])[at : at + 5] for x, at in zip(batch["x"], batch.starts, strict=True)]
            np.testing.assert_equal(list(batch["steps"]), expected)
            np.testing.assert_equal(batch["x2"].values, np.concatenate(expected)[:, 1] / 2)
            np.testing.assert_equal(batch["x2"].lengths, np.minimum(lengths[batch["x"]], 5))
            starts |= set(batch.starts[lengths[batch["x"]] == 6])
            kept = kept or [batch["steps"], expected] * (number == 20)
    assert starts == {0, 1}
    store.close()
    np.testing.assert_equal(list(kept[0]), kept[1])


def test_chunks_are_read_in_place_and_are_otherwise_like_any_ragged(create):
    store = create(
        c=hr.Consumer(["dense", "images"], 2, chunk=3, chunk_fields=["dense", "images"]),
        fields={"images": hr.Field("uint8", [None, None])},
    )
    dense, images = np.arange(40).reshape(2, 10, 2), [np.arange(10 * n, dtype=np.uint8).reshape(10, n) for n in (1, 4)]
    ids = store.put({"dense": dense, "images": images})
    whole = store.get(ids, ["dense"])["dense"]
    with store.take("c") as batch:
        assert batch.probabilities is None
        chunks, windows = batch["dense"], [slice(start, start + 3) for start in batch.starts]
        np.testing.assert_equal(list(batch["images"]), [images[0][windows[0]], images[1][windows[1]]])
    assert isinstance(chunks, hr.Ragged)
    assert all(np.shares_memory(row, whole) and not row.flags.writeable for row in chunks)
    expected = np.stack([dense[0, windows[0]], dense[1, windows[1]]])
    np.testing.assert_equal(chunks.padded(), expected)
    np.testing.assert_equal(pickle.loads(pickle.dumps(chunks)).padded(), expected)
    np.testing.assert_equal(store.get(store.put({"again": chunks}), ["again"])["again"].padded(), expected)
    with pytest.raises(hr.BadInput, match="chunk"):
        store.put({"dense": dense[:1], "images": [images[0][:9]]})


def test_tensors_are_priorities_and_chunks_are_tensors(create):
    torch = pytest.importorskip("torch")
    store = create(c=hr.Consumer(["x"], 8, select="priority", reuse=99, chunk=2, chunk_fields=["x"]))
    ids = store.put({"x": [episode(0, 9), episode(1, 9)]}, priorities=torch.tensor([1, 0]))
    store.prioritize(torch.from_numpy(ids), torch.tensor([0, 1], dtype=torch.bfloat16, requires_grad=True))
    with store.take("c") as batch:
        assert [row.tolist() for row in batch.torch()["x"].unbind()] == [[[1, at], [1, at + 1]] for at in batch.starts]


def test_asyncio(create):
    store = create(c=hr.Consumer(["x"], 4, select="priority", reuse=2, samples_per_insert=2, slack=4))

    async def produce():
        for x in range(20):
            await store.aput({"x": [x]}, priorities=[x])
        store.seal()

    async def consume():
        return [batch["x"].tolist() async for batch in store.abatches("c")]

    async def main():
        return (await asyncio.gather(produce(), consume()))[1]

    assert Counter(flat(asyncio.run(main()))) == dict.fromkeys(range(20), 2)


def test_quotas_and_priorities_survive_kills_and_a_snapshot(create, script, tmp_path):
    consumer = hr.Consumer(["x"], 4, select="priority", reuse=4)
    store = create(c=consumer)
    store.prioritize(store.put({"x": range(3)}), [0, 1, 0])
    worker = script("store = hr.attach(name); batch = store.take('c'); print(batch['x']); input()")
    worker.expect("[1 1 1 1]")
    worker.end(signal.SIGKILL)
    wait_until(lambda: counters(store)["lent"] == 0)
    os.kill(store.stats()["host_pid"], signal.SIGKILL)
    store.take("c").ack(retry=[True, False, False, False])
    store.snapshot(tmp_path / "saved")
    store.close()
    store = create(c=consumer, restore=tmp_path / "saved")
    store.put({"x": [3] * 3}, priorities=[0] * 3)
    rows = draws(store, 1) + flat(drain(store))
    assert (rows[0], rows.count(1), len(rows)) == (1, 1, 20)


def test_whichever_side_runs_ahead_waits(create):
    store = create(c=hr.Consumer(["x"], 4, select="uniform", reuse=100, samples_per_insert=2, slack=4))
    store.put({"x": [0, 1]})
    with pytest.raises(hr.StoreFull, match="samples_per_insert"):
        store.put({"x": [2]}, timeout=0)
    draws(store, 2)
    with pytest.raises(hr.Timeout, match="samples_per_insert"):
        store.take("c", timeout=0)
    waiting = in_thread(lambda: draws(store, 1), waits=True)
    wait_until(lambda: counters(store)["waiting_workers"] == 1 and counters(store)["waiting_seconds"] > 0)
    assert counters(store)["workers"] == 2
    store.put({"x": [2, 3]})
    assert len(waiting.result(PATIENCE_S)) == 4


def test_the_rate_cap_is_named(create):
    store = create(c=hr.Consumer(["x"], 4, max_rate=np.float32(0.001)))
    store.put({"x": range(8)})
    draws(store, 1)
    with pytest.raises(hr.Timeout, match="max_rate"):
        store.take("c", timeout=0.01)


def test_a_job_measures_plans_and_is_paced(create):
    store = create(c=hr.Consumer(["x"], 4, select="uniform", reuse=1))
    with pytest.raises(hr.BadInput, match="pace"):
        store.wait_for_refill("c")
    store.put({"x": range(8)})
    draws(store, 2)
    rates = store.measure("c")
    assert list(rates) == list(hr.Throughput.__annotations__)
    for kind in ("accepted_episodes", "training_chunks"):
        assert rates[f"{kind}_per_wall_second"] * rates["window_seconds"] == pytest.approx(8)
        assert rates[f"{kind}_per_active_second"] >= rates[f"{kind}_per_wall_second"]
    assert store.measure("c")["training_chunks_per_wall_second"] == 0

    plan = hr.plan(
        accepted_episodes_per_second=1000,
        training_chunks_per_second=3000,
        min_chunks_per_episode=1,
        max_chunks_per_episode=8,
        hard_max_chunks_per_episode=8,
        profile_id="p",
        scope="s",
        qualified=True,
        batch_size=4,
        producer_envs=2,
        min_cache_episodes=10,
        first_publication_p95_seconds=0.002,
    )
    assert (plan["episode_sample_budget"], plan["buffer_size"], plan["refill_remaining_chunks"]) == (3, 10, 8)
    store.pace("c", plan)
    store.put({"x": range(8)})
    with pytest.raises(hr.StoreFull, match="plan"):
        store.put({"x": [8]}, timeout=0)
    rows = draws(store, 3)
    with pytest.raises(hr.Timeout, match="12"):
        store.wait_for_refill("c", timeout=0)
    refill = in_thread(lambda: store.wait_for_refill("c"), waits=True)
    rows += draws(store, 1)
    refill.result(PATIENCE_S)
    assert Counter(rows + flat(drain(store))) == dict.fromkeys(range(8), 3)

    for bad in [None, {}, plan | {"buffer_size": 2}, plan | {"active_chunks_per_second_cap": -1.0}]:
        with pytest.raises(hr.BadInput, match="plan"):
            store.pace("c", bad)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": "random"}, "select must be one of 'oldest', 'uniform', 'priority'"),
        ({"select": "uniform"}, "needs `reuse`"),
        ({"reuse": None}, "evict"),
        ({"reuse": 0}, "reuse must be from 1"),
        ({"alpha": float("nan")}, "alpha must be a finite number"),
        ({"alpha": -1}, "alpha must be a finite number, 0 or more"),
        ({"max_rate": 10**400}, "max_rate must be a finite number"),
        ({"seed": 1.5}, "seed must be an integer"),
        ({"chunk": 4}, "chunk needs chunk_fields"),
        ({"chunk": 4, "chunk_fields": "x"}, "chunk_fields must be a list"),
        ({"slack": 4}, "slack needs samples_per_insert"),
        ({"reuse": 2, "samples_per_insert": 2, "slack": 4}, "slack must be at least 17"),
    ],
)
def test_a_consumer_that_cannot_work_is_refused(create, options, message):
    with pytest.raises(hr.BadInput, match=message):
        create(c=hr.Consumer(["x"], 32, **options))
