"""A store as a table: scans, upserts and restores."""

import pickle

import numpy as np
import pytest

import headrace as hr
from headrace._layout import Command
from support import PATIENCE_S, counters, drain, in_thread, wait_until


def scanned(store, field="x", **options):
    return [value for page in store.scan([field], **options) for value in page[field].tolist()]


def test_a_scan_is_oldest_first_across_pages_and_consumes_nothing(create):
    count = 3 * Command.PAGE_ROWS + 5
    store = create(capacity=2 * count)
    births = np.random.default_rng(0).permutation(count)
    store.put({"x": births}, births=births)
    store.put({"x": range(count, count + 5000)})
    held = store.take("c")
    before = counters(store)
    assert scanned(store) == list(range(count + 5000))
    assert counters(store) == before
    held.ack()
    assert scanned(store) == list(range(4, count + 5000))


def test_a_page_reads_like_a_batch_and_has_every_field_by_default(create):
    store = create(retain=["*"])
    ids = store.put({"x": [1], "obs": {"pos": [[1, 2]]}, "text": ["é"]}, keys=["k"], groups=["g"], version=4).tolist()
    ids += store.put({"x": [2]}, partition="p").tolist()
    (page,) = store.scan()
    assert (page.ids.tolist(), page.keys, page.partitions) == (ids, ["k", None], [None, "p"])
    assert (page.groups.tolist(), page.versions.tolist()) == (["g", -1], [4, -1])
    assert (page["x"].tolist(), page["text"], page["obs"]["pos"][0].tolist()) == ([1, 2], ["é", None], [1, 2])
    assert page.present("obs").tolist() == [True, False]
    assert scanned(store, lacking=["text"]) == scanned(store, partition="p") == [2]
    assert scanned(store, lacking=["never written"]) == [1, 2]
    assert scanned(store, partition="no such") == []
    assert store.fields == {
        "x": hr.Field("int64"),
        "obs": hr.Field("nested"),
        "obs.pos": hr.Field("int64", [None]),
        "text": hr.Field("text"),
    }
    assert store.partitions == {name: {"size": 1, "put": 1, "sealed": False} for name in ("", "p")}
    with pytest.raises(hr.BadInput, match="cannot be pickled"):
        pickle.dumps(page)


def test_a_page_keeps_its_values_only_while_it_is_referred_to(create):
    store = create()
    ids = store.put({"x": np.ones((4, 1 << 15)), "y": np.ones((4, 1 << 15))})
    pages = store.scan()
    page = next(pages)
    store.drop(ids)
    assert store.stats()["used_bytes"] == 2 << 20
    kept = page["x"]
    del page
    assert (store.stats()["used_bytes"], kept.sum()) == (1 << 20, 1 << 17)
    del kept
    assert store.stats()["used_bytes"] == 0
    assert list(pages) == []


def test_a_scan_sees_each_sample_that_stays_once_while_others_come_and_go(create, script):
    store = create(capacity=20_000)
    ids = store.put({"x": range(18_000)})
    store.drop(ids[1::2])
    script("""
        store = hr.attach(name)
        while True:
            store.drop(store.put({"x": [-1] * 500}, births=range(500)))
    """)
    wait_until(lambda: store.stats()["put"] > 18_000)
    for _ in range(10):
        assert [x for x in scanned(store) if x >= 0] == list(range(0, 18_000, 2))


def test_racing_upserts_make_each_key_once(create, script):
    store = create(retain=["*"])
    source = """
        store, rng = hr.attach(name), np.random.default_rng({0})
        print("ready"); input()
        for block in np.arange(2000).reshape(-1, 40):
            for part in rng.permutation(block).reshape(-1, 8):
                store.upsert([f"k{{key}}" for key in part], {{"x": part, "by{0}": part}})
    """
    writers = [script(source.format(writer)) for writer in range(3)]
    for writer in writers:
        writer.expect("ready")
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [writer.wait(PATIENCE_S) for writer in writers] == [0] * 3
    (page,) = store.scan()
    assert (store.stats()["put"], sorted(page["x"])) == (2000, list(range(2000)))
    assert page.keys == [f"k{x}" for x in page["x"]]
    assert all(page[f"by{writer}"].tolist() == page["x"].tolist() for writer in range(3))


def test_an_upsert_takes_the_options_of_a_put(create):
    store = create(capacity=3, c=hr.Consumer(["x"], 2))
    (first,) = store.upsert(["a"], {"x": [1]}, groups=[7], version=5)
    ids = store.upsert(iter(["b", "a"]), {"x": [2, 3]}, groups=[8, 9], priorities=[1, 1], version=6)
    (page,) = store.scan()
    assert ids[1] == first
    assert (page["x"].tolist(), page.groups.tolist(), page.versions.tolist()) == ([3, 2], [7, 8], [6, 6])
    with pytest.raises(hr.StoreFull):
        store.upsert(["a", "c", "d"], {"x": [4, 5, 6]}, timeout=0)
    assert store.upsert([], {"x": []}).tolist() == []
    assert scanned(store) == [3, 2]


def test_only_missing_takes_a_null_for_a_value(create):
    store = create()
    ids = [*store.put({"y": [1.0, None]}), *store.put({}, n=1)]
    store.amend(ids, {"y": [7.0, 8.0, 9.0]}, only_missing=True)
    assert scanned(store, "y") == [1.0, None, 9.0]


def test_a_restore_reaches_the_clients_that_are_attached(create, name, tmp_path):
    store = create()
    store.put({"x": range(4)}, keys=list("abcd"))
    store.advance(7)
    store.snapshot(tmp_path / "first", b"a long first note")
    store.snapshot(tmp_path / "second", b"second")
    store.take("c").ack()
    with hr.attach(name) as worker:
        assert worker.meta == b""
        for path, meta in (("first", b"a long first note"), ("second", b"second")):
            store.advance(9)
            waiting = in_thread(lambda: worker.take("c"), waits=True)
            store.restore(tmp_path / path)
            with waiting.result(PATIENCE_S) as batch:
                assert (batch["x"].tolist(), batch.keys) == ([0, 1, 2, 3], list("abcd"))
            assert (worker.meta, worker.version) == (meta, 7)
        worker.put({"x": [4]})
    assert drain(store) == [[4]]


def test_mistakes_are_refused(create, tmp_path):
    store = create()
    ids = store.put({"x": [1], "reward": [1.0]})
    (tmp_path / "junk").write_bytes(b"no snapshot" * 100)
    for mistake, says in [
        (lambda: store.scan("x"), "fields must be a list"),
        (lambda: store.scan(["rewards"]), "did you mean `reward`"),
        (lambda: store.scan(lacking="x"), "lacking must be a list"),
        (lambda: store.scan(partition=3), "a partition's name must be a str"),
        (lambda: next(store.scan(["x"]))["reward"], r"`reward` is not among .*\['x'\]"),
        (lambda: store.upsert(None, {"x": [1]}), "an upsert needs keys"),
        (lambda: store.upsert("ab", {"x": [1, 2]}), "keys must be a list"),
        (lambda: store.upsert(["a"], {"x": [1, 2]}), "1 keys for 2 samples"),
        (lambda: store.amend(ids, {"x": [2]}, only_missing="no"), "only_missing must be True or False"),
    ]:
        with pytest.raises(hr.BadInput, match=says):
            mistake()
    store.drop(ids)
    for path in ("junk", "absent"):
        with pytest.raises(hr.BadInput, match=path):
            store.restore(tmp_path / path)
    assert store.stats()["put"] == 1


def test_an_upsert_that_needs_memory_evicts_other_samples_than_its_own(create):
    store = create(when_full="evict", memory="8MiB")
    frame = np.ones((1, 1 << 20), np.uint8)
    store.upsert(["first"], {"frame": frame, "x": [1]})
    for number in range(20):
        store.upsert(["first", str(number)], {"frame": np.concatenate([frame, frame])})
    assert store.stats()["consumers"]["c"]["dropped_by"]["evicted"] > 0
    assert store.get(store.find(["first"]), ["x"])["x"].tolist() == [1]
