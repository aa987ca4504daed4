"""Consumers that come and go while the job runs."""

import asyncio

import pytest

import headrace as hr
from support import PATIENCE_S, counters, drain, in_thread, kill_host, wait_until

EVAL = hr.Consumer(["x"], 2)


def test_a_change_lasts_through_a_kill_a_resume_and_a_snapshot(create, script, tmp_path):
    made = {"c": hr.Consumer(["x"], 4), "gone": hr.Consumer(["x"], 1)}
    store = create(keep=True, **made)
    store.put({"x": range(4)})
    script("""
        with hr.attach(name) as store:
            store.remove_consumer("gone")
            store.add_consumer("eval", hr.Consumer(["x"], 2))
        print("changed")
    """).expect("changed")
    kill_host(store)
    assert list(store.stats()["consumers"]) == ["c", "eval"]
    store.take("eval").ack()
    store.snapshot(tmp_path / "saved")
    store.close()
    for options in ({"keep": True}, {"restore": tmp_path / "saved", "replace": True}):
        with create(**options, **made) as store:
            assert store.consumers == {"c": made["c"], "eval": EVAL}
            assert counters(store, "eval").items() >= {"ready": 2, "acked": 2}.items()
            assert (drain(store, "eval"), drain(store)) == ([[2, 3]], [[0, 1, 2, 3]])
            store.join(PATIENCE_S)


def test_a_removal_ends_its_workers_and_frees_what_waited_for_it(create, name):
    store = create(c=hr.Consumer(["x"], 4), slow=hr.Consumer(["x", "y"], 1))
    store.put({"x": range(4)})
    store.take("c").ack()
    with hr.attach(name) as worker:
        waiting = in_thread(lambda: list(worker.batches("slow")), waits=True)
        store.remove_consumer("slow")
        assert waiting.result(PATIENCE_S) == []
        assert (list(worker.consumers), worker.take("slow"), worker.stats()["size"]) == (["c"], None, 0)
        with pytest.raises(hr.BadInput, match=r"no consumer `slow`; it has \[c\]"):
            worker.measure("slow")


def test_a_loop_ends_when_its_consumer_is_removed_during_a_step(create):
    store = create()
    store.put({"x": range(8)})
    store.add_consumer("eval", EVAL)
    steps = []
    for batch in store.batches("eval"):
        steps.append(batch["x"].tolist())
        store.remove_consumer("eval")
    assert steps == [[0, 1]]


def test_a_name_that_is_used_again_means_the_new_consumer(create, name):
    async def take(worker):
        with await worker.atake("eval", timeout=PATIENCE_S) as batch:
            return batch["y"].tolist()

    store = create()
    store.put({"x": range(4), "y": range(4, 8)})
    store.add_consumer("eval", EVAL)
    with hr.attach(name) as worker, hr.attach(name) as tasks:
        old = worker.take("eval")
        store.remove_consumer("eval")
        store.add_consumer("eval", hr.Consumer(["y"], 1))
        with pytest.raises(hr.BatchExpired):
            old.ack({"z": [0, 0]})
        with worker.take("eval") as batch:
            assert batch["y"].tolist() == [4]
        assert asyncio.run(take(tasks)) == [5]
        assert counters(worker, "eval")["acked"] == 2


def test_a_worker_that_has_missed_a_change_is_told_the_end_with_no_host(create, script):
    store = create(keep=True, c=hr.Consumer(["x"], 4), gone=EVAL)
    worker = script("store = hr.attach(name); print('attached'); input(); print(store.take('c'))")
    worker.expect("attached")
    store.remove_consumer("gone")
    store.seal()
    store.close(drain=False)
    print(file=worker.stdin, flush=True)
    worker.expect("None")


def test_a_lossy_consumer_holds_up_nothing_and_counts_what_it_missed(create):
    store = create(capacity=4, c=hr.Consumer(["x"], 4), log=hr.Consumer(["x"], 2, lossy=True))
    store.put({"x": range(4)})
    seen = store.take("log")
    store.take("c").ack()
    store.put({"x": range(4, 8)}, timeout=PATIENCE_S)
    assert (seen["x"].tolist(), counters(store, "log")["dropped_by"]["missed"]) == ([0, 1], 2)


def test_old_samples_are_dropped_unless_they_are_retained(create):
    store = create(max_age=0.05, retain=["kept"])
    store.put({"x": [1]}, partition="kept")
    store.put({"x": [2]})
    wait_until(lambda: counters(store)["dropped_by"]["aged"] == 1)
    assert [page["x"].tolist() for page in store.scan()] == [[1]]


def test_mistakes_are_refused(create):
    store = create()
    for mistake, says in [
        (lambda: store.add_consumer("eval", ["x"]), r"consumer `eval` must be a headrace\.Consumer"),
        (lambda: store.add_consumer("", EVAL), "a consumer's name cannot be empty"),
        (lambda: store.add_consumer("c", EVAL), "other options"),
        (lambda: store.add_consumer("eval", hr.Consumer(["x"], 2, lossy=True, outputs=["y"])), "lossy"),
        (lambda: store.remove_consumer(None), "a consumer's name must be a str"),
        (lambda: store.take(["c"]), r"no consumer `\['c'\]`"),
    ]:
        with pytest.raises(hr.BadInput, match=says):
            mistake()
    assert list(store.consumers) == ["c"]


def test_removing_a_stage_drops_what_it_left_between_turns(create):
    store = create(roll=hr.Consumer(["text"], 2, outputs=["text"]), train=hr.Consumer(["text"], 1))
    store.put({"text": ["a", "b"]})
    store.take("roll").ack({"text": ["a, half", "b, whole"]}, again=[True, False])
    store.seal()

    store.remove_consumer("roll")

    assert [batch["text"] for batch in store.batches("train")] == [["b, whole"]]
    assert store.stats()["consumers"]["train"]["dropped_by"]["by_caller"] == 1
