"""Published values: as they were given, in place, never torn, and freed."""

import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headrace as hr
from headrace._values._dtypes import NUMBER_TYPES, readable_dtype_of
from samples import any_array
from support import PATIENCE_S, in_thread, kill_host, wait_until

MEBIBYTE = 1 << 20
PUBLISH_FOR_EVER = """
store = hr.attach(name)
for version in range({first}, 1 << 30):
    store.publish("w", {{part: np.full(50_000, version) for part in "abc"}}, version=version)
"""


def used_mebibytes(store):
    return store.stats()["used_bytes"] // MEBIBYTE


def test_arrays_come_back_as_they_were_given(create):
    rng = random.Random(0)
    given = {kind: any_array(rng, readable_dtype_of(kind), (3, 5)) for kind in NUMBER_TYPES}
    square = np.arange(36.0).reshape(6, 6)
    given |= {"": np.float32(2), "é": np.array(7), "empty": np.zeros((2, 0)), "strided": square.T[::2], "last": square}
    store = create()
    store.publish("w", given | {"big-endian": np.array([1, 2], ">i4")}, version=3)
    store.publish("nothing", {}, version=0)
    value, version = store.latest("w")
    assert (list(value), version, value["big-endian"].tolist()) == ([*given, "big-endian"], 3, [1, 2])
    for key, array in given.items():
        assert (value[key].dtype, value[key].shape, value[key].tobytes()) == (array.dtype, array.shape, array.tobytes())
        assert not value[key].flags.writeable
    assert store.latest("nothing") == ({}, 0)


@pytest.mark.filterwarnings("error")
def test_a_model_loads_what_another_has_published(create):
    torch = pytest.importorskip("torch")

    def model(seed):
        torch.manual_seed(seed)
        layers = torch.nn.Sequential(torch.nn.Embedding(9, 4), torch.nn.BatchNorm1d(4), torch.nn.Linear(4, 9))
        layers[2].weight = layers[0].weight
        layers.register_buffer("strided", torch.rand(3, 5).T)
        layers.register_buffer("empty", torch.rand(0, 2))
        return layers.bfloat16()

    store, trained, sampler = create(), model(0), model(1)
    store.publish("policy", trained.state_dict(keep_vars=True), version=1)
    weights, _ = store.latest("policy")
    sampler.load_state_dict(weights)
    for found in (weights, sampler.state_dict()):
        torch.testing.assert_close(found, trained.state_dict(), rtol=0, atol=0)


def test_a_value_is_read_in_place_and_freed_once_replaced_and_unreferenced(create):
    store = create()
    store.publish("w", {"a": np.full(MEBIBYTE, 1, np.int16), "b": np.zeros(1)}, version=1)
    kept = store.latest("w")[0]["a"][:4]
    assert np.shares_memory(kept, store.latest("w")[0]["a"])
    for version in range(2, 20):
        store.publish("w", {"a": np.full(MEBIBYTE, version, np.int16)}, version=version, timeout=PATIENCE_S)
    assert (kept.tolist(), used_mebibytes(store)) == ([1] * 4, 4)
    del kept
    assert used_mebibytes(store) == 2


def test_a_value_that_lies_in_pieces_is_whole(create):
    store = create(memory="4MiB")
    ids = [store.put({"x": np.zeros((1, 200_000), np.uint8)})[0] for _ in range(16)]
    store.drop(ids[::2])
    given = {str(part): np.full(100_000 + part, part, np.uint8) for part in range(12)}
    store.publish("w", given, version=0, timeout=PATIENCE_S)
    np.testing.assert_equal(store.latest("w")[0], given)


def test_a_tensor_keeps_its_values_past_a_replacement_and_the_close(create):
    torch = pytest.importorskip("torch")
    store = create()
    store.publish("w", {"a": torch.ones(100_000)}, version=0)
    kept = store.latest("w")[0]["a"][-2:]
    for version in range(1, 5):
        store.publish("w", {"a": torch.zeros(100_000)}, version=version)
    store.close()
    assert kept.tolist() == [1, 1]


def test_a_write_to_a_published_tensor_is_stopped_and_explained(create, script):
    torch = pytest.importorskip("torch")
    store = create()
    store.publish("w", {"a": torch.ones(2)}, version=0)
    reader = script("store = hr.attach(name); store.latest('w')[0]['a'].zero_()", stderr=subprocess.PIPE)
    assert "wrote to a read-only array of a store" in reader.stderr.read()
    assert store.latest("w")[0]["a"].tolist() == [1, 1]


def test_waits_end_when_their_version_comes(create):
    store = create()
    first = in_thread(lambda: store.latest("w")[1], waits=True)
    newer = in_thread(lambda: store.latest("w", newer_than=1)[1], waits=True)
    advanced = in_thread(lambda: store.wait_for_version(2), waits=True)
    store.publish("w", {}, version=1)
    store.advance(1)
    assert first.result(PATIENCE_S) == 1
    store.publish("w", {}, version=2)
    store.advance(3)
    assert (newer.result(PATIENCE_S), advanced.result(PATIENCE_S), store.version) == (2, 3, 3)


def test_no_kill_tears_a_value_or_leaks_its_pages(create, script):
    store, version = create(), -1
    for kills_host in (False, True, False):
        publisher = script(PUBLISH_FOR_EVER.format(first=version + 1))
        for turn in range(40):
            if turn == 20 and kills_host:
                kill_host(store)
            value, version = store.latest("w", newer_than=version, timeout=PATIENCE_S)
            assert all((array == version).all() for array in value.values())
        publisher.end(signal.SIGKILL)
        value, version = store.latest("w")
        assert [(array.min(), array.max()) for array in value.values()] == [(version, version)] * 3
    del value
    wait_until(lambda: used_mebibytes(store) == 1)


def test_a_reader_keeps_its_value_through_the_hosts_death_and_not_past_its_own(create, script):
    store = create()
    store.publish("w", {"a": np.ones(MEBIBYTE, np.int32)}, version=1)
    reader = script("""
        store = hr.attach(name)
        value, version = store.latest("w")
        print(version); input(); print(value["a"].sum()); input()
    """)
    reader.expect("1")
    kill_host(store)
    for version in range(2, 6):
        store.publish("w", {"a": np.zeros(MEBIBYTE, np.int32)}, version=version)
    print(file=reader.stdin, flush=True)
    reader.expect(str(MEBIBYTE))
    assert used_mebibytes(store) == 8
    reader.end(signal.SIGKILL)
    wait_until(lambda: used_mebibytes(store) == 4)


def test_mistakes_are_refused_and_leave_the_value(create):
    store = create()
    store.publish("weights", {"a": np.ones(2)}, version=1)
    for value, says in [
        ([np.ones(2)], "a published value must be a dict"),
        ({"a": {"b": np.ones(2)}}, "`a` cannot be published: it must be an array or a tensor, and is of type dict"),
        ({"a": np.array(["text"])}, "`a` cannot be published: the store has no type for <U4"),
        ({"a": np.ma.masked_all(2)}, "`a` cannot be published: it has nulls"),
        ({"a": np.broadcast_to(np.uint8(0), 1 << 31)}, "`a` cannot be published: a dimension must be"),
        ({1: np.ones(2)}, "the name of a published array must be a str"),
    ]:
        with pytest.raises(hr.BadInput, match=says):
            store.publish("weights", value, version=2)
    with pytest.raises(hr.BadInput, match="a version must be an integer"):
        store.publish("weights", {}, version=2.5)
    with pytest.raises(hr.BadInput, match="name cannot be empty"):
        store.publish("", {}, version=2)
    with pytest.raises(hr.StoreFull, match="memory"):
        store.publish("weights", {"a": np.zeros(17 * MEBIBYTE, np.uint8)}, version=2)
    with pytest.raises(hr.Timeout, match="did you mean `weights`"):
        store.latest("weigths", timeout=0)
    assert store.latest("weights")[1] == 1


def on_new_thread(work):
    return in_thread(work).result(PATIENCE_S)


def roll_back_and_reach_again(trainer, version):
    trainer.advance(5, rewind=True)
    trainer.publish("policy", {"w": np.zeros(2)}, version=version)
    trainer.advance(version)


def test_the_threads_of_a_process_share_the_weights_that_a_rewind_made_void(create):
    store = create()
    store.publish("reference", {"w": np.ones(2)}, version=0)
    store.publish("policy", {"w": np.ones(2)}, version=7)
    with ThreadPoolExecutor(1) as fetcher, ThreadPoolExecutor(1) as writer:
        fetcher.submit(store.latest, "policy").result()
        fetcher.submit(store.latest, "reference").result()
        roll_back_and_reach_again(store, 7)

        writer.submit(store.put, {"x": [1]}, version=7).result()
        assert store.stats()["size"] == 0

        writer.submit(store.latest, "policy").result()
        fetcher.submit(store.put, {"x": [2]}, version=7).result()
        assert store.stats()["size"] == 1


def test_each_thread_that_had_rolled_back_weights_gets_the_next_ones(create):
    store = create()
    store.publish("policy", {"w": np.ones(2)}, version=9)
    store.latest("policy")
    roll_back_and_reach_again(store, 5)

    for _ in range(2):
        assert on_new_thread(lambda: store.latest("policy", newer_than=9, timeout=0)[1]) == 5
    with pytest.raises(TimeoutError):
        store.latest("policy", newer_than=5, timeout=0)
