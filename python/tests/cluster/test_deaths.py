"""The promises, under real kills."""

import os
import pickle
import random
import signal
import time

import numpy as np
import pytest
import ray

import headrace as hr
import headrace.ray
from cluster.nodes import FIRST, SECOND, Worker, directory_of, inside, kill_on_first, on_first, pid_of
from support import PATIENCE_S, SMALL, counters, drain, in_thread, pause, wait_until

CONSUMERS = {"c": hr.Consumer(["x"], 4)}


def test_a_dead_workers_batches_come_again_and_its_crash_is_not_read_as_success(create):
    def work(worker):
        worker.store = store
        store.put({"x": range(9)})
        worker.loop = store.batches("c")
        next(worker.loop)

    store, worker = create(grace=0.1), Worker.options(**SECOND).remote()
    pid = pid_of(worker)
    inside(worker, work)
    wait_until(lambda: counters(store)["lent"] == 8)
    pause(pid)
    with pytest.raises(hr.Timeout, match="8 lent"):
        store.take("c", timeout=0.3)
    os.kill(pid, signal.SIGKILL)
    for values in ([0, 1, 2, 3], [4, 5, 6, 7]):
        with store.take("c", timeout=PATIENCE_S) as batch:
            assert batch["x"].tolist() == values
    with pytest.raises(hr.UpstreamLost, match=r"which wrote `x`, gave up \(its connection from 10\.0\.0\.2 was lost"):
        store.take("c", timeout=PATIENCE_S)


def test_a_driver_that_exits_without_closing_has_not_died(create, script):
    store = create(grace=0)
    source = f"import pickle; store = pickle.loads({pickle.dumps(store)!r}); store.put({{'x': [1]}})"
    assert script(source).wait(PATIENCE_S) == 0
    with pytest.raises(hr.Timeout, match="c has 1 of 4"):
        store.take("c", timeout=1)


def test_a_handle_outlasts_its_processs_connection_to_ray(script):
    driver = script(f"""
        import ray, headrace.ray
        store = headrace.ray.create(name, consumers={{"c": hr.Consumer(["x"], 1)}}, grace=1, **{SMALL | FIRST})
        store.put({{"x": [1]}})
        batch = store.take("c")
        ray.shutdown()
        batch.ack()
        print(store.stats()["size"])
        store.close()
    """)
    driver.expect("0")
    assert driver.wait(PATIENCE_S) == 0


def test_a_restarted_actor_resumes_the_store_and_not_its_snapshot(create, name, tmp_path):
    with create() as store:
        store.put({"x": range(6)})
        store.snapshot(tmp_path / "saved")
    with headrace.ray.create(name, consumers=CONSUMERS, restore=tmp_path / "saved", **SMALL, **FIRST) as store:
        held, host = store.take("c"), store.stats()["host_pid"]
        store.put({"x": [6]})
        taking = in_thread(lambda: store.take("c")["x"].tolist(), waits=True)
        actor = pid_of(ray.get_actor(f"headrace:{name}"))
        on_first(pause, actor)  # So that the host is dead, and nobody replaces it, until Ray has restarted the actor.
        kill_on_first(host)
        kill_on_first(actor)
        wait_until(lambda: store.stats()["host_pid"] != host)
        headrace.ray.attach(name, PATIENCE_S).put({"x": [7]})
        assert taking.result(PATIENCE_S) == [4, 5, 6, 7]
        held.ack()
        assert (store.stats()["put"], counters(store)["acked"], counters(store)["redelivered"]) == (8, 4, 0)


def test_a_dead_creators_store_serves_on_and_then_is_removed_or_replaced(name):
    def orphan(**options):
        def create(worker):
            worker.store = headrace.ray.create(name, consumers=CONSUMERS, **options, **SMALL, **FIRST)
            return worker.store

        creator = Worker.options(**FIRST).remote()
        store = inside(creator, create)
        assert store.stats()["put"] == 0
        store.put({"x": [1]})
        kill_on_first(pid_of(creator))
        wait_until(lambda: f"headrace:{name}" not in ray.util.list_named_actors())
        return store

    first = orphan(grace=600)
    with pytest.raises(hr.BadInput, match="still attached"):
        headrace.ray.create(name, consumers=CONSUMERS, **SMALL, **FIRST)
    store = orphan(grace=0.1, replace=True)
    with first, pytest.raises(hr.HostLost, match="the store has gone"):
        first.take("c")
    with store:
        assert drain(store) == [[1]]
    wait_until(lambda: not on_first(os.path.exists, directory_of(store)))


def test_the_creators_close_lets_a_remote_worker_finish_and_its_exception_fails_the_job(name):
    def start_worker(store):
        worker = Worker.options(**SECOND).remote()
        work = worker.__ray_call__.remote(lambda _: [time.sleep(0.2) or len(batch) for batch in store.batches("c")])
        wait_until(lambda: counters(store)["workers"] == 1)
        return worker, work.future()

    with headrace.ray.create(name, consumers=CONSUMERS, **SMALL, **FIRST) as store:
        _worker, work = start_worker(store)
        store.put({"x": range(12)})
        store.seal()
    assert work.result(PATIENCE_S) == [4, 4, 4]

    store = headrace.ray.create(name, consumers=CONSUMERS, **SMALL, **FIRST)
    _worker, work = start_worker(store)
    with pytest.raises(KeyError), store:
        raise KeyError("lr")
    assert "its creator raised KeyError: 'lr'" in str(work.exception(PATIENCE_S))


def test_random_faults_lose_nothing_and_repeat_nothing(name):
    consumers = {"score": hr.Consumer(["x"], 7, outputs=["y"]), "train": hr.Consumer(["x", "y"], 16)}
    seen, is_enough = [], False

    def produce():
        first = 0
        while not is_enough:
            store.put({"x": np.arange(first, first + 20).repeat(2000).reshape(20, 2000)})
            first += 20
        store.seal()
        return first

    def score(_):
        for batch in store.batches("score"):
            batch.ack({"y": batch["x"] * 2})

    def start_scorer():
        scorer = Worker.options(**SECOND).remote()
        return pid_of(scorer), scorer, scorer.__ray_call__.remote(score)

    def train():
        for batch in store.batches("train"):
            assert (batch["y"] == batch["x"][:, :1] * 2).all()
            seen.extend(batch["x"][:, 0].tolist())

    with headrace.ray.create(name, consumers=consumers, capacity=128, memory="16MiB", **FIRST) as store:
        scorer, producing, training = start_scorer(), in_thread(produce), in_thread(train)
        chance = random.Random(0)
        for victim in chance.sample(["scorer", "actor", "host"], 3):
            goal = len(seen) + 150
            wait_until(lambda goal=goal: len(seen) > goal)
            time.sleep(chance.uniform(0, 0.01))
            if victim == "scorer":
                os.kill(scorer[0], signal.SIGKILL)
                scorer = start_scorer()
            elif victim == "actor":
                kill_on_first(pid_of(ray.get_actor(f"headrace:{name}")))
            else:
                kill_on_first(store.stats()["host_pid"])
        is_enough = True
        training.result(PATIENCE_S)
        assert sorted(seen) == list(range(producing.result(PATIENCE_S)))
