"""How writes find memory: in pieces, and by eviction."""

import concurrent.futures

import numpy as np
import pytest

import headrace as hr

PAGE = 4096


def filled(number, size):
    return np.full(size, number % 251, "uint8")


def test_columns_with_no_room_in_one_piece_are_written_in_several(create):
    store = create(c=hr.Consumer(["x"], 1), memory="2MiB", capacity=1000)
    ids = store.put({"x": [filled(0, PAGE)] * 500})
    store.drop([each for number, each in enumerate(ids) if number % 10])
    ragged = [filled(number, number * 997 % 30_000 if number % 7 else 0) for number in range(40)]
    dense = np.stack([filled(number, 5000) for number in range(40)])
    keys = [f"{number:0250}" for number in range(40)]

    ids = store.put({"x": ragged}, keys=keys, births=range(40, 0, -1), timeout=0)
    store.amend(ids, {"y": dense}, timeout=0)

    got = store.get(store.find(keys), ["x", "y"])
    assert [row.tobytes() for row in got["x"]] == [row.tobytes() for row in ragged]
    assert np.array_equal(got["y"], dense)


def test_many_puts_of_several_columns_share_a_store_that_has_room_for_one(create):
    store = create(c=hr.Consumer(["x", "y"], 1), memory="1MiB")
    column = np.zeros((1, 400_000), "uint8")

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        puts = [pool.submit(store.put, {"x": column, "y": column}) for _ in range(30)]
        for _ in puts:
            store.take("c", timeout=30).ack()
        assert sum(len(put.result()) for put in puts) == 30


def test_a_refused_write_evicts_nothing(create):
    store = create(c=hr.Consumer(["x"], 2, group_size=2, outputs=["y"]), memory="1MiB", when_full="evict")
    store.put({"x": np.zeros((20, 50_000), "uint8")}, groups=np.arange(20) // 2, keys=map(str, range(20)))
    more = np.zeros((2, 50_000), "uint8")

    for options, cause in [
        ({}, "needs `groups`"),
        ({"groups": [0, 0]}, "group 0"),
        ({"groups": [50, 50], "keys": ["new", "3"]}, "already live"),
    ]:
        with pytest.raises(hr.BadInput, match=cause):
            store.put({"x": more}, **options)
    batch = store.take("c")
    with pytest.raises(hr.BadInput, match="must write its outputs"):
        batch.ack({"z": more})
    assert store.stats()["size"] == 20

    batch.ack({"y": more})
    # One group shares its first and last pages, and so frees too few.
    assert store.stats()["consumers"]["c"]["evicted"] == 4


def test_a_snapshot_keeps_its_values_while_puts_take_their_pages(create, tmp_path):
    options = {"memory": "32MiB", "when_full": "evict"}
    store = create(c=hr.Consumer(["x", "number"], 1), **options)

    def put(number):
        store.put({"x": filled(number, (1, 1 << 20)), "number": [number]}, timeout=0)

    for number in range(40):
        put(number)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        saving = pool.submit(store.snapshot, tmp_path / "saved")
        while not saving.done():
            put(number := number + 1)
        saving.result()
    store.close()

    restored = create(c=hr.Consumer(["x", "number"], 1), restore=tmp_path / "saved", **options)
    restored.seal()
    intact = [np.all(batch["x"] == batch["number"][0] % 251) for batch in restored.batches("c")]
    assert len(intact) > 25
    assert all(intact)


def test_an_ack_fails_when_only_an_idle_clients_views_could_make_room(create):
    store = create(c=hr.Consumer(["x"], 1), memory="1MiB", grace=0)
    ids = store.put({"x": [filled(0, 900_000)]})
    kept = store.get(ids, ["x"])["x"]
    store.drop(ids)
    store.put({"x": [filled(1, 10)]})

    with concurrent.futures.ThreadPoolExecutor() as pool:
        acking = pool.submit(lambda: store.take("c").ack({"y": [filled(2, 500_000)]}))
        with pytest.raises(hr.StoreFull, match="Views that readers still hold"):
            acking.result(timeout=60)
    assert not kept[0].any()
