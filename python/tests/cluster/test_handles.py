import asyncio
import ctypes
import gc
import os
import pickle
import signal
import socket
import threading
from pathlib import Path

import numpy as np
import pytest
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy, PlacementGroupSchedulingStrategy

import headrace as hr
import headrace.ray
from cluster.nodes import FIRST, SECOND, on_first, run
from headrace import _core
from headrace.ray import _keeper
from headrace.ray._remote import RemoteConnection
from support import PATIENCE_S, SMALL, await_asleep, counters, drain, in_thread, wait_until

CONSUMERS = {"c": hr.Consumer(["x"], 4)}


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_there_is_no_route_out():
    routes = [line.split()[1] for line in Path("/proc/net/route").read_text().splitlines()[1:]]
    assert routes == [socket.inet_aton("10.0.0.0")[::-1].hex().upper()]


def test_a_store_from_its_creation_to_its_end(name):
    def read_twice(store):
        ids = store.put({"x": [2, 3]})
        return np.shares_memory(store.get(ids, ["x"])["x"], store.get(ids, ["x"])["x"])

    with pytest.raises(hr.Timeout, match=f"no store `{name}` in the Ray namespace"):
        headrace.ray.attach(name, timeout=0)
    finding = in_thread(lambda: headrace.ray.attach(name, PATIENCE_S))
    with headrace.ray.create(name, consumers=CONSUMERS, **SMALL, **FIRST) as store:
        directory = store._address.directory
        assert on_first(os.path.exists, directory / "slab")
        assert not directory.exists()
        with finding.result(PATIENCE_S) as found, pickle.loads(pickle.dumps(found)) as copy:
            copy.put({"x": [0, 1]})
        assert on_first(read_twice, store)
        assert not ray.get(run.options(**SECOND).remote(read_twice, store))
        with pytest.raises(hr.BadInput, match="is live"):
            headrace.ray.create(name, consumers=CONSUMERS)
        assert drain(store) == [[0, 1, 2, 3], [2, 3]]
    assert not on_first(os.path.exists, directory)
    with pytest.raises(hr.Timeout):
        headrace.ray.attach(name, timeout=0)


def test_a_kept_store_in_a_placement_group_resumes_and_is_never_taken_for_leftovers(name):
    group = ray.util.placement_group([{"first": 1}])
    options = {"consumers": CONSUMERS, "scheduling_strategy": PlacementGroupSchedulingStrategy(group, 0), **SMALL}
    with headrace.ray.create(name, keep=True, **options) as store:
        store.put({"x": [1]})
    with pytest.raises(hr.BadInput, match="was kept"):
        headrace.ray.create(name, **options)
    with headrace.ray.create(name, keep=True, **options) as store:
        assert not store._address.directory.exists()
        assert drain(store) == [[1]]
    ray.util.remove_placement_group(group)


def test_an_option_that_neither_knows_is_refused(name):
    with pytest.raises(hr.BadInput, match="capasity"):
        headrace.ray.create(name, consumers=CONSUMERS, capasity=5)


def test_a_node_that_is_gone_is_refused_by_create_and_is_no_error_in_close(name, monkeypatch):
    gone = NodeAffinitySchedulingStrategy(ray.NodeID.from_random().hex(), soft=False)
    with pytest.raises(hr.BadInput, match="Ray will not start the store's actor"):
        headrace.ray.create(name, consumers=CONSUMERS, scheduling_strategy=gone)
    monkeypatch.setattr(_keeper, "_pinned", lambda options: options)
    monkeypatch.setattr(_keeper, "_address_from", lambda _: None)
    _keeper.Owner(name, {}, {"scheduling_strategy": gone}).close(drain=True)


def test_a_remote_store_lacks_no_name_that_a_local_one_has(create):
    store = create()
    store.put({"x": range(4)})
    batch = store.take("c")
    assert public(hr.Store) == public(store)
    assert public(hr.Batch) == public(batch)
    for name in public(hr.Store):
        getattr(store, name)
    for name in public(hr.Batch):
        getattr(batch, name)
    assert public(_core.Connection) <= public(RemoteConnection)
    assert public(_core.Hold) <= public(batch._hold)


@pytest.mark.parametrize("width", [70_000, 400_000], ids=["inside the call", "through the object store"])
def test_large_columns_arrive_whole_and_outlive_their_pages(create, width):
    store = create(c=hr.Consumer(["x", "rows"], 4), memory="64MiB")
    x = np.random.default_rng(0).random((4, width))
    rows = [row[: 20_000 * length] for length, row in enumerate(x)]
    kept = []
    for scale in (1, 2, 3):
        store.put({"x": x * scale, "rows": rows})
        with store.take("c") as batch:
            kept.append((batch["x"], batch["rows"]))
    assert store.stats()["used_bytes"] == 0
    store.close()
    for scale, (dense, ragged) in enumerate(kept, 1):
        np.testing.assert_equal((dense, list(ragged)), (x * scale, rows))
        assert not dense.flags.writeable


@pytest.mark.parametrize("width", [1, 9 << 20], ids=["inside the call", "through the object store"])
def test_a_write_to_an_array_that_crossed_the_network_reaches_no_other_reader(create, width):
    store = create(c=hr.Consumer(["x"], 1), other=hr.Consumer(["x"], 1), memory="64MiB")
    store.put({"x": np.ones((1, width), np.uint8)})
    held, batch = store.take("other")["x"], store.take("c")
    ctypes.memset(batch["x"].ctypes.data, 7, width)
    batch.release()
    assert held.max() == store.take("c")["x"].max() == b"\1"[0] == 1


def test_a_large_published_value_crosses_whole(create):
    store, weights = create(memory="64MiB"), {"a": np.arange(1_500_001), "b": np.ones(3, np.float16)}
    store.publish("w", weights, version=1)
    np.testing.assert_equal(store.latest("w"), (weights, 1))


def test_waiting_takes_hold_up_no_other_call(create):
    store = create(c=hr.Consumer(["x"], 1))
    takes = [in_thread(lambda: store.take("c")) for _ in range(40)]
    wait_until(lambda: len(store._attachment()._line.link.sleepers) >= 40)
    store.put({"x": range(40)})
    assert sorted(take.result(PATIENCE_S)["x"][0] for take in takes) == list(range(40))


def test_a_task_that_ends_gives_back_its_batch(create):
    store = create()
    store.put({"x": range(4)})
    assert ray.get(run.options(**SECOND).remote(lambda handle: len(handle.take("c")), store)) == 4
    assert drain(store) == [[0, 1, 2, 3]]


def test_a_signal_handler_can_use_the_store_and_ctrl_c_swallows_no_batch(create):
    def handle(*_):
        store.put({"x": range(4)})
        wait_until(lambda: counters(store)["lent"] == 4)
        raise KeyboardInterrupt

    def interrupt(thread=threading.current_thread()):  # noqa: B008
        wait_until(lambda: store._attachment()._line.link.sleepers)
        await_asleep(thread.native_id)
        signal.pthread_kill(thread.ident, signal.SIGUSR1)

    store = create()
    store.stats()
    earlier = signal.signal(signal.SIGUSR1, handle)
    in_thread(interrupt)
    with pytest.raises(KeyboardInterrupt):
        store.take("c")
    signal.signal(signal.SIGUSR1, earlier)
    assert drain(store) == [[0, 1, 2, 3]]
    assert counters(store)["redelivered"] == 0


def test_loops_that_are_collected_on_rays_own_thread_give_their_batches_back(create, name):
    def inside_with():
        with hr.attach(name) as other:
            yield from other.batches("c")

    async def first_of(loop):
        await anext(loop)

    def collect(_):
        collectors.append(threading.current_thread())
        gc.collect()

    store, collectors = create(), []
    store.put({"x": range(32)})
    dataset = pytest.importorskip("headrace.torch").Dataset(store, "c")
    cycle = [store.batches("c"), inside_with(), iter(dataset), store.abatches("c")]
    for loop in cycle[:3]:
        next(loop)
    asyncio.run(first_of(cycle[3]))
    answer = run.options(**SECOND).remote(lambda: wait_until(lambda: store.stats()["sealed"])).future()
    answer.add_done_callback(collect)
    cycle.append(cycle)
    del cycle, loop
    store.seal()
    wait_until(lambda: collectors)
    assert collectors != [threading.current_thread()]
    in_thread(lambda: wait_until(lambda: counters(store)["ready"] == 32)).result(PATIENCE_S)
