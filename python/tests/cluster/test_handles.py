import os
import pickle
import socket
from pathlib import Path

import numpy as np
import pytest
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy, PlacementGroupSchedulingStrategy

import headrace as hr
import headrace.ray
from cluster.nodes import FIRST, SECOND, directory_of, on_first, run
from headrace.ray import _keeper
from support import PATIENCE_S, SMALL, drain, in_thread

CONSUMERS = {"c": hr.Consumer(["x"], 4)}


def test_there_is_no_route_out():
    routes = [line.split()[1] for line in Path("/proc/net/route").read_text().splitlines()[1:]]
    assert routes == [socket.inet_aton(network)[::-1].hex().upper() for network in ("10.0.0.0", "10.0.1.0")]


def test_a_store_from_its_creation_to_its_end(name):
    def read_twice(store):
        ids = store.put({"x": [2, 3]})
        return np.shares_memory(store.get(ids, ["x"])["x"], store.get(ids, ["x"])["x"])

    with pytest.raises(hr.Timeout, match=f"no store `{name}` in the Ray namespace"):
        headrace.ray.attach(name, timeout=0)
    finding = in_thread(lambda: headrace.ray.attach(name, PATIENCE_S))
    with headrace.ray.create(name, consumers=CONSUMERS, **SMALL, **FIRST) as store:
        directory = directory_of(store)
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
        assert not directory_of(store).exists()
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
    monkeypatch.setattr(_keeper, "_place_from", lambda _: None)
    _keeper.Owner(name, {}, {"scheduling_strategy": gone}).close(drain=True)


def test_a_store_listens_on_its_nodes_address_and_snapshots_to_its_nodes_files(create):
    store = create()
    assert store.address.startswith("10.0.0.1:")
    assert "." in store.token
    store.put({"x": [0]})
    path = directory_of(store).with_name("saved")
    store.snapshot(path)
    assert on_first(os.path.exists, path)
    assert not path.exists()


def test_a_large_published_value_crosses_whole(create):
    store, weights = create(memory="64MiB"), {"a": np.arange(1_500_001), "b": np.ones(3, np.float16)}
    store.publish("w", weights, version=1)
    np.testing.assert_equal(store.latest("w"), (weights, 1))


def test_a_task_that_ends_gives_back_its_batch(create):
    store = create()
    store.put({"x": range(4)})
    assert ray.get(run.options(**SECOND).remote(lambda handle: len(handle.take("c")), store)) == 4
    assert drain(store) == [[0, 1, 2, 3]]
