import json
import logging
import math

import numpy as np
import pytest

import headrace as hr
from headrace._transport._description import Description
from support import PATIENCE_S, SMALL, cli, counters, drain, in_thread, wait_until

STAGES = {"score": hr.Consumer(["x"], 4, outputs=["y"]), "train": hr.Consumer(["x", "y"], 4)}


def test_a_stage_adds_a_field_and_the_stream_ends(create):
    store = create(**STAGES)
    ids = store.put({"x": range(10)})
    store.seal()
    with pytest.raises(hr.Timeout, match="train has 0 of 4; 10 samples lack `y`, which score outputs"):
        store.take("train", timeout=0.01)
    with pytest.raises(hr.Timeout, match="still has 10 samples"):
        store.join(0)
    with pytest.raises(hr.Sealed):
        store.put({"x": [1]})
    for batch in store.batches("score"):
        batch.ack({"y": batch["x"] * 2})
    trained = [(batch.ids, batch["y"].tolist()) for batch in store.batches("train")]
    assert [values for _, values in trained] == [[0, 2, 4, 6], [8, 10, 12, 14], [16, 18]]
    assert np.concatenate([ids for ids, _ in trained]).tolist() == ids.tolist()
    assert ids.dtype == np.int64
    store.join(0)
    assert store.take("train") is None


def test_ways_to_end_a_batch(create):
    store = create()
    store.put({"x": range(8)})
    for _ in store.batches("c"):
        break
    with pytest.raises(ZeroDivisionError), store.take("c"):
        raise ZeroDivisionError
    store.take("c").release()
    assert counters(store).items() >= {"ready": 8, "lent": 0, "acked": 0, "redelivered": 8, "dropped": 0}.items()

    first, second = store.take("c"), store.take("c")
    with first:
        assert (len(first), "x" in first, "y" in first, first.keys) == (4, True, False, [None] * 4)
    with second:
        second.ack(retry=[True, False, False, False], delay=0, drop=np.array([False, False, False, True]))
    second.release()
    for use in (second.ack, lambda: second["x"]):
        with pytest.raises(hr.BadInput, match="has been acked or released"):
            use()
    assert drain(store) == [[4]]
    assert counters(store).items() >= {"ready": 0, "lent": 0, "acked": 7, "redelivered": 13, "dropped": 1}.items()


def test_an_ack_that_close_has_overtaken_is_an_error(create, name):
    store = create()
    store.put({"x": range(4)})
    worker = hr.attach(name)
    with pytest.raises(hr.BadInput, match="the store is closed"), worker.take("c"):
        worker.close()
    assert drain(store) == [[0, 1, 2, 3]]


def test_a_refused_ack_changes_nothing(create):
    store = create(**STAGES)
    store.put({"x": range(4)})
    with pytest.raises(hr.BadInput, match="lacks `y`"), store.take("score"):
        pass
    batch = store.take("score", timeout=0)
    for arguments, cause in [
        ({}, "lacks `y`"),
        ({"columns": {"y": [1]}}, "field `y` has 1 values for 4 samples"),
        ({"retry": [0, 1, 2, 3]}, "retry must be a list or array of booleans"),
        ({"drop": [True]}, "drop has 1 values for 4 samples"),
        ({"retry": [True] * 4, "drop": [True] * 4}, "both"),
    ]:
        with pytest.raises(hr.BadInput, match=cause):
            batch.ack(**arguments)
    with pytest.raises(hr.BadInput, match=r"`y` is not among this consumer's inputs: \['x'\]"):
        batch["y"]
    batch.ack({"y": batch["x"]})
    assert drain(store, "train", "y") == [[0, 1, 2, 3]]


def test_births_keys_amend_and_drop(create):
    store = create()
    ids = store.put({"x": [10, 11, 12]}, keys=["a", "é", "c"], births=[3, 1, 2])
    (blank,) = store.put({}, n=1)
    assert store.find(["é", "unknown"]).tolist() == [ids[1], -1]
    with pytest.raises(hr.BadInput, match="`a`"):
        store.put({"x": [0]}, keys=["a"])
    store.amend([blank, ids[0]], {"x": [13, 20]})
    with store.take("c") as batch:
        assert store.drop([ids[2], -1, 2**63 - 1, -(2**63)]) == 1
        with pytest.raises(hr.SampleGone):
            store.amend(ids, {"x": [0, 0, 0]})
        assert store.get(ids[:2], ["x"])["x"].tolist() == [20, 11]
        assert batch["x"].tolist() == [11, 12, 20, 13]
    assert batch.keys == ["é", "c", "a", None]
    assert (counters(store)["acked"], counters(store)["dropped"]) == (3, 1)


def test_commands_and_replies_too_long_for_the_ring(create):
    rows = 20_000
    store = create(c=hr.Consumer(["x", "y"], rows), capacity=rows)
    order = np.random.default_rng(0).permutation(rows)
    ids = store.put({"x": [[row] * (row % 3) for row in range(rows)]}, births=order)
    store.amend(ids[::-1], {"y": np.arange(rows)[::-1]})
    with store.take("c") as batch:
        assert batch["y"].tolist() == np.argsort(order).tolist()
        assert [row.tolist() for row in batch["x"]] == [[row] * (row % 3) for row in batch["y"].tolist()]


def test_the_ring_and_the_slab_wrap(create):
    store = create(c=hr.Consumer(["x"], 1), memory="1MiB")
    random = np.random.default_rng(0)
    for _ in range(500):
        rows, size = [(1, 1), (1, 5000), (1, 70_000), (random.integers(1, 300), 9)][random.integers(4)]
        values = [random.bytes(size) for _ in range(rows)]
        store.put({"x": values}, timeout=0)
        for value in values:
            with store.take("c", timeout=0) as batch:
                assert batch["x"] == [value]


def test_a_full_store_makes_puts_wait(create):
    store = create(capacity=4)
    store.put({"x": range(4)})
    with pytest.raises(hr.StoreFull, match="can never fit"):
        store.put({"x": range(5)})
    with pytest.raises(hr.StoreFull, match="Raise `capacity`"):
        store.put({"x": [4]}, timeout=0.01)
    putting = in_thread(lambda: store.put({"x": [4]}), waits=True)
    store.take("c").ack()
    putting.result(PATIENCE_S)
    assert drain(store) == [[4]]


def test_drop_last_and_max_deliveries(create, caplog):
    store = create(c=hr.Consumer(["x"], 2, drop_last=True, max_deliveries=1))
    store.put({"x": range(5)})
    store.take("c").ack(retry=[True, False])
    assert drain(store) == [[2, 3]]
    assert counters(store)["dropped"] == 2
    wait_until(lambda: "reached max_deliveries" in caplog.text)


def test_a_late_ack_changes_nothing_and_the_late_worker_keeps_its_values(create):
    store = create(c=hr.Consumer(["x"], 4, ack_timeout=0.05))
    ids = store.put({"x": range(4)})
    late = store.take("c")
    values = late["x"]
    wait_until(lambda: counters(store)["ready"] == 4)
    with pytest.raises(hr.BatchExpired):
        late.ack({"x": [0] * 4})
    assert store.get(ids, ["x"])["x"].tolist() == values.tolist() == [0, 1, 2, 3]


def test_fail_ends_waiting_and_later_calls(create):
    store = create()
    taking = in_thread(lambda: store.take("c"), waits=True)
    store.fail("out of 😀" * 1000)
    for call in (lambda: taking.result(PATIENCE_S), lambda: store.put({"x": [1]}), store.seal):
        with pytest.raises(hr.UpstreamLost, match="the job has failed: out of 😀"):
            call()


def test_a_snapshot_restores_unfinished_work_and_meta(create, tmp_path, monkeypatch):
    consumer = hr.Consumer(["x", "y"], 2)
    with create(c=consumer) as store:
        ids = store.put({"x": range(8)})
        store.amend(ids[:6], {"y": range(6)})
        store.take("c").ack()
        store.take("c")
        assert store.meta == b""
        monkeypatch.chdir(tmp_path)
        store.snapshot("é saved", meta=b"step 1")
    store = create(c=consumer, restore="é saved")
    assert store.meta == b"step 1"
    held = [store.take("c") for _ in range(2)]
    assert [batch["x"].tolist() for batch in held] == [[2, 3], [4, 5]]
    with pytest.raises(hr.Timeout, match="2 samples lack `y`"):
        store.take("c", timeout=0)


def test_stats_are_what_the_command_prints(create, name):
    store = create(**STAGES)
    store.put({"x": range(10)})
    store.take("score").ack({"y": range(4)})
    _held = store.take("train")
    assert json.dumps(store.stats()) == json.dumps(json.loads(cli("stats", name, "--json")))


def test_the_hosts_warnings_reach_logging(create, caplog):
    with create() as store:
        store.put({"x": [1], "spare\nfield %s": [2]})
    assert [(record.name, record.levelno) for record in caplog.records] == [("headrace", logging.WARNING)] * 2
    assert r"no consumer reads the field `spare\nfield %s`" in caplog.messages[0]
    assert "closed with 1 sample" in caplog.messages[1]


def test_names_are_any_text(tmp_path):
    odd = "é +%20\n'$(x)"
    with hr.create(tmp_path / odd, consumers={odd: hr.Consumer([odd], 1)}, **SMALL) as store:
        with hr.attach(str(tmp_path / odd)) as other:
            other.put({odd: [1]})
        assert drain(store, odd, odd) == [[1]]
    assert list(tmp_path.iterdir()) == []


def test_a_client_asks_for_types_only_when_they_are_new_to_it(create, name, monkeypatch):
    store, asked, refresh = create(), [], Description.refresh
    with hr.attach(name) as worker:
        worker.stats()  # A remote handle attaches at its first call.
        store.put({"x": range(12)})
        store.put({"x": range(12, 16)})  # A type that a write has fixed is learned at the next.
        monkeypatch.setattr(Description, "refresh", lambda *arguments: (asked.append(1), refresh(*arguments)))
        for first, times_asked in ((0, 0), (4, 1), (8, 2), (12, 2)):
            batch = worker.take("c")
            assert len(asked) == times_asked
            assert batch["x"][0] == first
            batch.ack({"y": [0.5] * 4})
            store.put({"x": [first]})
        assert len(asked) == 2


def test_bad_arguments_are_refused_and_the_store_goes_on(create):
    store = create()
    for call, cause in [
        (lambda: store.take("other"), r"no consumer `other`; it has \[c\]"),
        (lambda: store.batches("other"), "no consumer `other`"),
        (lambda: store.take("c", timeout=-1), "a timeout"),
        (lambda: store.take("c", timeout=math.nan), "a timeout"),
        (lambda: store.join("soon"), "a timeout"),
        (lambda: store.put([1]), "columns must be a dict"),
        (lambda: store.put({"": [1]}), "cannot be empty"),
        (lambda: store.put({1: [1]}), "must be a str"),
        (lambda: store.put({"x" * 256: [1]}), "at most 255 bytes"),
        (lambda: store.put({str(field): [1] for field in range(257)}), "at most 256 fields"),
        (lambda: store.put({}, n=-1), "n must be from 0"),
        (lambda: store.put({"x": [1]}, keys="a"), "keys must be a list"),
        (lambda: store.put({"x": [1]}, keys=[""]), "a key cannot be empty"),
        (lambda: store.put({"x": [1]}, keys=["a", "b"]), "there are 2 keys for 1 samples"),
        (lambda: store.put({"x": [1]}, births=[0.5]), "births must be a list or array of integers"),
        (lambda: store.put({"x": [1]}, births=[1, 2]), "has 1 values for 2 samples"),
        (lambda: store.drop([[1]]), "ids must be a list or array of integers"),
        (lambda: store.drop([2**63]), "must fit int64"),
        (lambda: store.get([], "x"), "fields must be a list"),
        (lambda: store.snapshot("a\0b"), "NUL"),
        (lambda: store.snapshot("a", meta="text"), "meta must be bytes"),
    ]:
        with pytest.raises(hr.BadInput, match=cause):
            call()
    store.put({"x": [1]})
    assert drain(store) == [[1]]
    store.close()
    with pytest.raises(hr.BadInput, match="the store is closed"):
        store.put({"x": [1]})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: hr.Consumer("x", 1), "inputs must be a list"),
        (lambda: hr.Consumer(["x"], 0), "batch must be from 1"),
        (lambda: hr.Consumer(["x"], 1.5), "batch must be an integer"),
        (lambda: hr.Consumer(["x"], 1, ack_timeout="1s"), "ack_timeout must be a number of seconds"),
        (lambda: hr.Consumer(["x"], 1, drop_last="false"), "drop_last must be True or False"),
        (lambda: hr.create("bad", consumers=STAGES, keep="no"), "keep must be True or False"),
        (lambda: hr.Field("int"), "'int' is not a type"),
        (lambda: hr.Field("int8", [-1]), "a dimension must be from 0"),
        (lambda: hr.Field("text", [3]), "has no shape"),
        (lambda: hr.create("..", consumers={}), "cannot be a store's name"),
        (lambda: hr.create("bad", consumers={"c": ["x"]}), r"consumer `c` must be a headrace\.Consumer"),
        (lambda: hr.create("bad", consumers={}), "needs a consumer that is not lossy, or `retain`"),
        (lambda: hr.create("bad", consumers=STAGES, memory="lots"), "`lots` is not a size"),
        (lambda: hr.create("bad", consumers=STAGES, restore="/no/such/file"), "/no/such/file"),
    ],
)
def test_a_bad_spec_is_refused_and_leaves_nothing(home, make, cause):
    with pytest.raises(hr.BadInput, match=cause):
        make()
    assert not (home / "bad").exists()


def test_errors_derive_from_pythons_own():
    assert issubclass(hr.BadInput, ValueError)
    with pytest.raises(TimeoutError, match="there is no store at"):
        hr.attach("absent", timeout=0)
