"""What a call confirmed survives the death of any process."""

import os
import random
import signal
import time

import pytest

import headrace as hr
from samples import EVERY_KIND, fill_with_every_kind
from support import PATIENCE_S, await_asleep, counters, drain, in_thread, kill_host, pause, wait_until


def test_a_stopped_worker_keeps_its_batch_and_a_dead_one_loses_it(create, script):
    store = create()
    store.put({"x": range(4)})
    worker = script("batch = hr.attach(name).take('c'); print('holding'); sys.stdin.read()")
    worker.expect("holding")
    pause(worker.pid)
    with pytest.raises(hr.Timeout, match="4 lent"):
        store.take("c", timeout=0.3)
    worker.end(signal.SIGKILL)
    assert drain(store) == [[0, 1, 2, 3]]
    assert counters(store)["redelivered"] == 4


def test_a_writer_that_dies_waiting_leaves_no_sample_and_no_pages(create, script):
    store = create(capacity=4)
    store.put({}, n=4)
    writer = script("hr.attach(name).put({'x': np.ones((4, 100_000))})")
    wait_until(lambda: store.stats()["used_bytes"] > 0)
    writer.end(signal.SIGKILL)
    wait_until(lambda: store.stats()["used_bytes"] == 0)
    assert store.stats()["put"] == 4


@pytest.mark.parametrize(
    ("ending", "fate"),
    [
        ("os.kill(os.getpid(), 9)", "died"),
        ("raise RuntimeError('no GPU')", r"gave up \(RuntimeError: no GPU\)"),
        ("with store: 1 / 0", r"gave up \(ZeroDivisionError"),
    ],
)
def test_a_producers_crash_is_not_read_as_success(create, script, ending, fate):
    store = create(grace=0.1)
    producer = script(f"store = hr.attach(name)\nstore.put({{'x': range(5)}})\n{ending}")
    store.take("c").ack()
    with pytest.raises(hr.UpstreamLost, match=f"process {producer.pid}, which wrote `x`, {fate}"):
        store.take("c")


def test_every_kind_of_value_survives_the_host(create):
    store = create(c=EVERY_KIND)
    check = fill_with_every_kind(store)
    kill_host(store)
    with store.take("c") as batch:
        check(batch)
    fill_with_every_kind(store)
    check(store.take("c"))


def test_create_restarts_a_dead_host(create, name, caplog):
    store = create(grace=0)
    store.put({"x": range(6)})
    held = store.take("c")
    with hr.attach(name) as other:
        taking = in_thread(lambda: other.take("c")["x"].tolist(), waits=True)
        dead = kill_host(store)
        store.put({"x": [6, 7]})
        assert taking.result(PATIENCE_S) == [4, 5, 6, 7]
    assert held["x"].tolist() == [0, 1, 2, 3]
    held.ack()
    assert store.stats()["host_pid"] != dead
    assert "starting another" in caplog.text


def test_a_paused_host_is_waited_for_and_a_timed_take_strands_nothing(create, script):
    store = create()
    store.put({"x": range(4)})
    worker = script("""
        store = hr.attach(name)
        print("attached")
        input()
        try:
            store.take("c")
        except KeyboardInterrupt:
            print("interrupted")
    """)
    worker.expect("attached")
    host = store.stats()["host_pid"]
    pause(host)
    print(file=worker.stdin, flush=True)
    with pytest.raises(hr.Timeout, match=f"process {host}, has not answered"):
        store.take("c", timeout=0)
    await_asleep(worker.pid)
    worker.send_signal(signal.SIGINT)
    worker.expect("interrupted")
    os.kill(host, signal.SIGCONT)
    assert drain(store) == [[0, 1, 2, 3]]


def test_with_no_host_after_grace_a_call_fails(script, name):
    creator = script("""
        with hr.create(name, consumers={"c": hr.Consumer(["x"], 4)}, memory="1MiB", capacity=4, keep=True, grace=0.2):
            input()
    """)
    with hr.attach(name, PATIENCE_S) as store:
        creator.communicate("\n")
        with pytest.raises(hr.HostLost, match=r"no other has taken over in 0\.2 s"):
            store.put({"x": [1]})


def test_a_put_or_an_ack_that_raised_does_not_land_on_the_next_host(create, name):
    first = create(keep=True, grace=0.1)
    first.put({"x": range(8)})
    with hr.attach(name) as store:
        store.put({"x": [8]})
        retried, given_back = store.take("c"), store.take("c")
        first.close()
        with pytest.raises(hr.HostLost, match="outcome is unknown"):
            store.put({"x": [9]})
        second = create(keep=True, grace=0.1)
        store.advance(0)
        assert second.stats()["put"] == 9

        second.close()
        with pytest.raises(hr.HostLost, match="outcome is unknown"):
            retried.ack()
        third = create(keep=True, grace=0.1)
        store.advance(0)
        assert counters(third)["acked"] == 0
        retried.ack()

        third.close()
        with pytest.raises(hr.HostLost), given_back:
            pass
        create(keep=True, grace=0.1)
        assert drain(store) == [[4, 5, 6, 7], [8]]


def test_a_put_that_was_interrupted_does_not_land_when_a_paused_host_goes_on(create, script):
    store = create()
    producer = script("""
        store = hr.attach(name)
        store.put({"x": [0]})
        print("put")
        input()
        try:
            print("putting")
            store.put({"x": [1]})
        except KeyboardInterrupt:
            print("interrupted")
        store.put({"x": [2]})
    """)
    producer.expect("put")
    host = store.stats()["host_pid"]
    pause(host)
    print(file=producer.stdin, flush=True)
    producer.expect("putting")
    await_asleep(producer.pid)
    producer.send_signal(signal.SIGINT)
    producer.expect("interrupted")
    os.kill(host, signal.SIGCONT)
    assert producer.wait() == 0
    assert drain(store) == [[0, 2]]


PRODUCER = """
    store = hr.attach(name)
    first = store.stats()["put"]
    while not os.path.exists(os.environ["HEADRACE_HOME"] + f"/{name}.enough"):
        store.put({"x": np.arange(first, first + 5).repeat(500).reshape(5, 500)})
        first += 5
    store.seal()
"""
SCORER = """
    for batch in hr.attach(name).batches("score"):
        batch.ack({"y": batch["x"] * 2})
"""


def test_random_kills_lose_nothing_and_repeat_nothing(create, script, home, name):
    store = create(score=hr.Consumer(["x"], 7, outputs=["y"]), train=hr.Consumer(["x", "y"], 16), capacity=256)
    seen = []

    def train():
        for batch in store.batches("train"):
            assert (batch["y"] == batch["x"][:, :1] * 2).all()
            seen.extend(batch["x"][:, 0].tolist())

    training = in_thread(train)
    workers = {source: script(source) for source in (PRODUCER, SCORER)}
    chance = random.Random(0)
    for victim in chance.sample([PRODUCER, SCORER, "host"] * 3, 9):
        goal = len(seen) + 500
        wait_until(lambda goal=goal: len(seen) > goal)
        time.sleep(chance.uniform(0, 0.01))
        if victim == "host":
            kill_host(store)
        else:
            workers[victim].end(signal.SIGKILL)
            workers[victim] = script(victim)
    (home / f"{name}.enough").touch()
    training.result(PATIENCE_S)
    assert sorted(seen) == list(range(store.stats()["put"]))
