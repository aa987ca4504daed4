"""Steps of episodes and their windows; importance weights, epochs and mixtures."""

import asyncio
import contextlib
import signal
from collections import Counter

import numpy as np
import pytest

import headrace as hr
from support import PATIENCE_S, counters, kill_host


def windows(batch, field="x"):
    """Each step that is past an end of the episode is negated."""
    return np.where(batch.present(field), batch[field], -batch[field]).tolist()


def ready(store):
    """All that the consumer can have now, oldest first."""
    found = []
    while counters(store)["ready"]:
        with store.take("c", timeout=PATIENCE_S) as batch:
            found += windows(batch)
    return found


def around(batch=1, **options):
    return hr.Consumer(["x"], batch, window={"x": (-1, 1)}, **options)


def test_a_window_waits_for_its_steps_and_stays_in_its_episode(create):
    store = create(c=around())
    store.put({"x": [1, 11]}, episodes=[0, 1])
    assert ready(store) == []
    store.put({"x": [2, 12]}, episodes=[0, 1], last=[True, False])
    assert ready(store) == [[-1, 1, 2], [-11, 11, 12], [1, 2, -2]]
    store.put({"x": [3, 4]}, episodes=[0, 0])
    assert ready(store) == [[-3, 3, 4]]
    store.seal()
    assert [windows(batch) for batch in store.batches("c")] == [[[11, 12, -12]], [[3, 4, -4]]]
    assert store.stats()["size"] == 0


def test_a_window_adds_an_axis_to_each_kind_of_value(create):
    window = dict.fromkeys(["frame", "obs", "text", "tokens"], (0, 1))
    store = create(c=hr.Consumer([*window, "action"], 2, window=window))
    frames, positions = np.arange(12, dtype=np.uint8).reshape(2, 2, 3), np.array([0.5, 1.5])
    columns = {
        "frame": frames,
        "obs": {"pos": positions},
        "text": ["a", "b"],
        "tokens": [[1], [2, 3]],
        "action": [7, 8],
    }
    store.put(columns, episodes=[5, 5], last=[False, True])
    steps = np.array([[0, 1], [1, 1]])
    with store.take("c") as batch:
        np.testing.assert_array_equal(batch["frame"], frames[steps], strict=True)
        np.testing.assert_equal(batch["obs"], {"pos": positions[steps]})
        np.testing.assert_equal(batch["tokens"], [[[1], [2, 3]], [[2, 3], [2, 3]]])
        assert batch["text"] == [["a", "b"], ["b", "b"]]
        assert batch["action"].tolist() == [7, 8]
        assert batch.present("obs").tolist() == [[True, True], [True, False]]
        (_, second) = batch.minibatches(1)
        np.testing.assert_equal((second["frame"], second.present("frame")), (frames[steps[1:]], [[True, False]]))


def test_whole_windows_are_drawn_alike_and_broken_ones_never(create):
    store = create(c=around(4, select="uniform", reuse=None, seed=0), capacity=6, when_full="evict")
    for step in range(1, 21):
        store.put({"x": [step]}, episodes=[0])
    with store.take("c", batch=4000) as batch:
        drawn = Counter(map(tuple, windows(batch)))
    assert sorted(drawn) == [(step - 1, step, step + 1) for step in range(16, 20)]
    assert all(850 < count < 1150 for count in drawn.values())


@pytest.mark.parametrize(
    "limit", [{"select": "uniform", "reuse": 4, "samples_per_insert": 4, "min_size": 20}, {"max_pending": 8}]
)
def test_no_limit_holds_back_the_put_that_a_window_waits_for(create, limit):
    store = create(c=hr.Consumer(["x"], 4, window={"x": (0, 3)}, **limit), capacity=1000)
    for _ in range(30):
        store.put({"x": range(8)}, episodes=range(8), timeout=0)
        with contextlib.suppress(hr.Timeout):
            while True:
                store.take("c", timeout=0).ack()
    assert counters(store)["acked"] >= 200


def test_a_producers_death_ends_its_episodes(create, script):
    store = create(c=around())
    actor = script("""
        store = hr.attach(name)
        store.put({"x": [1, 2]}, episodes=[0, 0])
        print("put", flush=True)
        signal.pause()
    """)
    actor.expect("put")
    with pytest.raises(hr.BadInput, match="episode 0 is being put by"):
        store.put({"x": [3]}, episodes=[0])
    actor.end(signal.SIGKILL)
    assert [windows(batch) for batch in (store.take("c"), store.take("c"))] == [[[-1, 1, 2]], [[1, 2, -2]]]


def test_an_episode_goes_on_under_a_new_host_and_ends_in_a_snapshot(create, tmp_path):
    store = create(c=around())
    store.put({"x": [1, 2]}, episodes=[0, 0])
    assert ready(store) == [[-1, 1, 2]]
    kill_host(store)
    store.put({"x": [3]}, episodes=[0])
    store.snapshot(tmp_path / "saved")
    store.close(drain=False)
    restored = create(c=around(), restore=tmp_path / "saved")
    restored.put({"x": [4]}, episodes=[0], last=[True])
    assert ready(restored) == [[1, 2, 3], [2, 3, -3], [-4, 4, -4]]


def test_an_episode_outlasts_the_task_that_put_its_step(create):
    store = create(c=around())

    async def play():
        for step in 1, 2, 3:
            await asyncio.create_task(store.aput({"x": [step]}, episodes=[0], last=[step == 3]))

    asyncio.run(play())
    assert ready(store) == [[-1, 1, 2], [1, 2, 3], [2, 3, -3]]


def test_mistakes_with_steps_are_refused(create):
    for cause, consumer in {
        "`y`": lambda: hr.Consumer(["x"], 1, window={"y": (0, 1)}),
        "in that order": lambda: hr.Consumer(["x"], 1, window={"x": (1, 0)}),
        "shares above zero": lambda: hr.Consumer(["x"], 1, select="uniform", reuse=1, mix={"a": 0}),
        "mix": lambda: hr.Consumer(["x"], 1, mix={"a": 1}),
    }.items():
        with pytest.raises(hr.BadInput, match=cause):
            create(c=consumer())
    store = create(c=around())
    for cause, options in {
        "needs `episodes`, which": {},
        "`last` marks": {"last": [True]},
        "1 values for 2 samples": {"episodes": [0, 1]},
        "last": {"episodes": [0], "last": [True, False]},
    }.items():
        with pytest.raises(hr.BadInput, match=cause):
            store.put({"x": [1]}, **options)
    assert store.stats()["put"] == 0


def test_weights_are_scaled_by_the_largest_that_any_drawable_sample_has(create):
    store = create(c=hr.Consumer(["x"], 4, select="priority", alpha=0.5, reuse=None), when_full="evict")
    ids = store.put({"x": [0, 1, 2]}, priorities=[1e-12, 4, 16])
    for least, expected in (1e-12, [1, 5e-7, 2.5e-7]), (0, [0, 1, 0.5]):
        store.prioritize(ids[:1], [least])
        with store.take("c", batch=100) as batch:
            np.testing.assert_allclose(batch.weights(0.5), np.sqrt(expected)[batch["x"]], rtol=1e-5)
            (part,) = batch.minibatches(100, shuffle=True)
            np.testing.assert_equal(part.weights(0.5), batch.weights(0.5)[part.rows])


def test_a_new_sample_has_the_highest_priority_among_the_live_ones(create):
    store = create(c=hr.Consumer(["x"], 4, select="priority", reuse=None), when_full="evict")
    outlier, _ = store.put({"x": [0, 1]}, priorities=[1e9, 3])
    store.prioritize([outlier], [1])
    store.put({"x": [2]})
    with store.take("c", batch=100) as batch:
        np.testing.assert_allclose(batch.probabilities, np.array([1, 3, 3])[batch["x"]] / 7)


def test_a_shuffled_order_draws_each_sample_once_in_an_epoch(create):
    store = create(c=hr.Consumer(["x"], 4, select="shuffled", reuse=3, seed=0))
    store.put({"x": range(10)})
    store.seal()
    batches = [batch["x"].tolist() for batch in store.batches("c")]
    epochs = np.concatenate(batches).reshape(3, 10).tolist()
    assert all(len(set(batch)) == len(batch) for batch in batches)
    assert all(sorted(epoch) == list(range(10)) for epoch in epochs)
    assert epochs[0] != epochs[1] != sorted(epochs[1])


def test_a_mix_has_its_shares_and_retained_samples_stay_in_it(create):
    learner = hr.Consumer(["x"], 8, select="uniform", reuse=None, mix={"demos": 0.25, "online": 0.75})
    store = create(c=learner, capacity=20, when_full="evict", retain=["demos"])
    store.put({"x": [-1, -2]}, partition="demos")
    with pytest.raises(hr.Timeout, match="online"):
        store.take("c", timeout=0)
    for step in range(50):
        store.put({"x": [step]}, partition="online")
        with store.take("c") as batch:
            assert Counter(batch.partitions) == {"demos": 2, "online": 6}
            assert [name == "demos" for name in batch.partitions] == (batch["x"] < 0).tolist()
