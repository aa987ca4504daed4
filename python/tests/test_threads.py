import queue
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headrace as hr
from support import PATIENCE_S, await_asleep, counters, drain, in_thread, wait_until


def test_threads_share_a_store_and_each_others_batches(create):
    store = create(
        score=hr.Consumer(["x"], 8, outputs=["y"]), train=hr.Consumer(["x", "y"], 5), capacity=64, memory="4MiB"
    )
    taken = queue.SimpleQueue()

    def produce(first):
        for start in range(first, first + 1000, 10):
            store.put({"x": np.arange(start, start + 10).repeat(1000).reshape(10, 1000)})

    def take_ahead():
        while (batch := store.take("score")) is not None:
            taken.put(batch)

    def score():
        for batch in iter(taken.get, None):
            batch.ack({"y": batch["x"] + 1})

    def train():
        rows = [(batch["x"].copy(), batch["y"].copy()) for batch in store.batches("train")]
        assert all((x == x[:, :1]).all() and (y == x + 1).all() for x, y in rows)
        return [value for x, _ in rows for value in x[:, 0]]

    producers = [in_thread(lambda first=first: produce(first)) for first in (0, 1000, 2000)]
    stage = [in_thread(work) for work in (take_ahead, score, score)]
    trainers = [in_thread(train) for _ in range(2)]
    for producer in producers:
        producer.result(PATIENCE_S)
    store.seal()
    assert sorted(value for trainer in trainers for value in trainer.result(PATIENCE_S)) == list(range(3000))
    for _ in range(2):
        taken.put(None)
    assert [future.result(PATIENCE_S) for future in stage] == [None] * 3


def test_a_slow_step_beside_a_waiting_take_is_not_a_stall(create):
    store = create(capacity=4)
    store.put({"x": range(4)})
    with ThreadPoolExecutor(1) as ahead:
        batch = ahead.submit(store.take, "c").result()
        following = ahead.submit(store.take, "c")
        in_thread(lambda: (time.sleep(1.5), batch.ack()))
        store.put({"x": range(4, 8)})
        assert following.result()["x"].tolist() == [4, 5, 6, 7]


def test_threads_that_have_ended_leave_their_clients_to_new_ones(create, home, name):
    store = create()
    for value in range(50):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(store.put, {"x": [value]}).result()
    assert len(list((home / name).glob("client-*"))) == 1


def test_close_ends_another_threads_wait(create, name):
    create()
    store = hr.attach(name)
    taking = in_thread(lambda: store.take("c"), waits=True)
    store.close()
    with pytest.raises(hr.BadInput, match="the store is closed"):
        taking.result(PATIENCE_S)


@pytest.mark.parametrize("call", ["store.take('c')", "store.put({'x': [1, 2]})", "store.join()", "hr.attach('absent')"])
def test_ctrl_c_ends_a_wait(create, script, call):
    store = create(c=hr.Consumer(["x"], 4), slow=hr.Consumer([], 1), capacity=4)
    store.put({"x": range(3)})
    waiter = script(f"""
        store = hr.attach(name)
        try:
            print("waiting")
            {call}
        except KeyboardInterrupt:
            store.put({{"x": [3]}})
    """)
    waiter.expect("waiting")
    await_asleep(waiter.pid)
    assert waiter.end(signal.SIGINT) == 0
    assert drain(store) == [[0, 1, 2, 3]]


@pytest.mark.parametrize(
    "take",
    [
        'store.take("c", timeout=10)',
        'store.take("c", **{"timeout": 10})',
        'next(loop := store.batches("c", timeout=10))',
    ],
)
def test_ctrl_c_at_any_moment_swallows_no_batch(create, script, take):
    store = create(c=hr.Consumer(["x"], 1))
    store.put({"x": range(1000)})
    worker = script(f"""
        import random
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        random.seed(0)
        store, values, delay, tracebacks = hr.attach(name), [], 1e-5, []
        while len(values) < 1000:
            batch = loop = None
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-6 + random.random() * delay)
                batch = {take}
                while True:
                    pass
            except KeyboardInterrupt as interrupt:
                tracebacks.append(interrupt)  # As an interactive session keeps them.
            # Half of the signals come too soon, whatever the machine's speed.
            delay *= 1.1 if batch is None else 0.9
            if batch is not None:
                with batch:
                    values += batch["x"].tolist()
        print(sorted(values) == list(range(1000)))
    """)
    worker.expect("True")
    assert counters(store).items() >= {"ready": 0, "lent": 0, "acked": 1000, "dropped": 0}.items()
    # A loop that is left has handed its batch over, as far as it can tell.
    assert counters(store)["redelivered"] == 0 or "batches" in take


def test_ctrl_c_swallows_no_batch_that_an_ack_has_brought(create, script):
    store = create(c=hr.Consumer(["x"], 1))
    store.put({"x": range(2000)})
    store.seal()
    worker = script("""
        import random
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        random.seed(0)
        store, values, delay, tracebacks = hr.attach(name), set(), 1e-5, []
        while first := next(loop := store.batches("c", timeout=10), None):
            values.update(first["x"].tolist())
            second = None
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-6 + random.random() * delay)
                second = next(loop, None)
                while True:
                    pass
            except KeyboardInterrupt as interrupt:
                tracebacks.append(interrupt)
            delay *= 1.1 if second is None else 0.9
            if second is not None:
                with second:
                    values.update(second["x"].tolist())
            loop.close()
        print(values == set(range(2000)))
    """)
    worker.expect("True")
    assert counters(store).items() >= {"ready": 0, "lent": 0, "acked": 2000, "dropped": 0}.items()


def test_a_signal_handler_can_use_the_store_during_a_wait(create, script, tmp_path):
    store = create()
    worker = script(f"""
        store = hr.attach(name)
        signal.signal(signal.SIGTERM, lambda *_: (store.snapshot({str(tmp_path / "saved")!r}), print("saved")))
        print("waiting")
        print(store.take("c")["x"].sum())
    """)
    worker.expect("waiting")
    await_asleep(worker.pid)
    worker.terminate()
    worker.expect("saved")
    store.put({"x": range(4)})
    worker.expect("6")
    assert (tmp_path / "saved").exists()
    wait_until(lambda: counters(store)["ready"] == 4)


def test_a_crowd_whose_rings_are_no_longer_polled_is_heard_again(create):
    store = create(c=hr.Consumer(["x"], 1))
    crowd = [in_thread(lambda: store.take("c").ack(), waits=True) for _ in range(20)]
    for version in range(2000):
        store.advance(version)
    store.put({"x": np.arange(len(crowd))})
    assert [future.result(PATIENCE_S) for future in crowd] == [None] * len(crowd)
    assert store.stats()["size"] == 0


def test_a_long_wait_wakes_less_and_less_often(create):
    store = create(c=hr.Consumer(["x"], 1))
    store.put({"y": [0]})
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
    with pytest.raises(hr.Timeout):
        store.take("c", timeout=1.5)
    assert resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw - before < 25
