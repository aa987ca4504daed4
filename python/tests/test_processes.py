"""Stores across fork and spawn, and what is left when a process ends."""

import contextlib
import multiprocessing
import os
import signal
import zipfile

import pytest

import headrace as hr
from support import PATIENCE_S, ROOT, counters, drain, is_running, kill_host, pause, wait_until

CREATOR = """
    store = hr.create(name, consumers={"c": hr.Consumer(["x"], 4)}, capacity=64, memory="1MiB", grace=0.2)
    store.put({"x": [1]})
    print(store.stats()["host_pid"])
"""


def produce(store, values):
    store.put({"x": values})


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_store_can_be_given_to_a_child(create, caplog, method):
    store = create()
    store.put({"x": [0, 1]})
    child = multiprocessing.get_context(method).Process(target=produce, args=(store, [2, 3]))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert drain(store) == [[0, 1, 2, 3]]
    store.close()
    assert caplog.messages == []


def fail_at_once(_store):
    raise FileNotFoundError("no prompts")


def fail_in_a_block(store):
    with contextlib.suppress(FileNotFoundError), store:
        fail_at_once(store)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    ("method", "work"), [("fork", fail_at_once), ("spawn", fail_at_once), ("fork", fail_in_a_block)]
)
def test_a_child_that_raises_before_its_first_call_is_lost(create, method, work):
    store = create(grace=0.1)
    bystander = multiprocessing.get_context("fork").Process(target=fail_at_once, args=[None])
    bystander.start()
    bystander.join()
    with pytest.raises(hr.Timeout):
        store.take("c", timeout=0.3)

    child = multiprocessing.get_context(method).Process(target=work, args=[store])
    child.start()
    child.join()
    with pytest.raises(hr.UpstreamLost, match="FileNotFoundError: no prompts"):
        store.take("c", timeout=PATIENCE_S)


def test_a_forked_child_neither_uses_nor_closes_its_parents_store(script):
    parent = script("""
        with hr.create(name, consumers={"c": hr.Consumer(["x"], 2)}, capacity=64, memory="1MiB") as store:
            store.put({"x": range(4)})
            batch = store.take("c")
            if os.fork() == 0:
                try:
                    batch.ack()
                except hr.BadInput as error:
                    print(error)
                batch.release()
                store.take("c").ack()
                sys.exit()
            os.wait()
            print(store.stats()["consumers"]["c"]["lent"], batch["x"])
            batch.ack()
            store.join(0)
    """)
    parent.expect("this batch belongs to the process that took it, and not to its forked child")
    parent.expect("2 [0 1]")
    assert parent.wait() == 0


def test_a_forked_child_does_not_keep_its_dead_parents_batch(create, script):
    store = create()
    store.put({"x": range(4)})
    parent = script("""
        batch = hr.attach(name).take("c")
        if os.fork() == 0:
            print("forked")
        sys.stdin.read()
    """)
    parent.expect("forked")
    parent.end(signal.SIGKILL)
    assert drain(store) == [[0, 1, 2, 3]]


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "del store; raise RuntimeError",
        "os._exit(0)",
        "os.killpg(0, 2)",
        "os.killpg(0, 9)",
        "sys.stdin.read() if os.fork() == 0 else os.kill(os.getpid(), 9)",
        "os.kill(store.stats()['host_pid'], 9); store.close()",
    ],
)
def test_the_creators_end_leaves_no_host_and_no_file(script, home, name, ending):
    creator = script(f"{CREATOR}    {ending}", start_new_session=True)
    host = int(creator.stdout.readline())
    creator.wait()
    wait_until(lambda: not is_running(host) and not (home / name).exists())


def test_consumers_of_a_dead_creator_get_an_error_and_never_a_clean_end(script, name):
    creator = script(f"{CREATOR}    sys.stdin.read()")
    creator.stdout.readline()
    with hr.attach(name) as store:
        creator.end(signal.SIGKILL)
        with pytest.raises(hr.UpstreamLost, match=f"process {creator.pid}.* died"):
            store.take("c")


def test_a_dead_creator_is_missed_once_no_producer_lives_though_another_has_put_since(script, name):
    creator = script("""
        store = hr.create(name, consumers={"c": hr.Consumer(["x"], 2)}, capacity=16, memory="1MiB", grace=0.5)
        store.put({"x": [0, 1]})
        store.take("c").ack()
        print("ready")
        sys.stdin.read()
    """)
    creator.expect("ready")
    with hr.attach(name) as worker:
        creator.end(signal.SIGKILL)
        with hr.attach(name) as producer:
            producer.put({"x": [2]})
        with pytest.raises(hr.UpstreamLost, match=f"process {creator.pid}, which may have had samples to put"):
            worker.take("c", timeout=PATIENCE_S)


def test_a_worker_sees_a_clean_end_after_a_finished_store_has_closed(create, name):
    with create() as creator:
        worker = hr.attach(name)
        creator.seal()
    with worker:
        assert worker.take("c") is None
        worker.join()
        with pytest.raises(hr.HostLost):
            worker.put({"x": [1]})


def test_leftovers_are_replaced_and_a_live_store_is_refused(create, script):
    creator = script(f"{CREATOR}    sys.stdin.read()")
    host = int(creator.stdout.readline())
    with pytest.raises(hr.BadInput, match="is live"):
        create()
    pause(host)
    creator.end(signal.SIGKILL)
    os.kill(host, signal.SIGKILL)
    wait_until(lambda: not is_running(host))
    assert create().stats()["put"] == 0


def test_a_kept_store_resumes_under_the_same_call(create):
    with create(keep=True) as store:
        store.put({"x": range(8)})
        store.take("c").ack()
        _held = store.take("c")
    with pytest.raises(hr.BadInput, match="capacity is 4096, not 5"):
        create(keep=True, capacity=5)
    assert drain(create(keep=True)) == [[4, 5, 6, 7]]


def test_a_readers_exit_leaves_the_store(create, script, caplog):
    store = create()
    store.put({"x": range(4)})
    assert script("batch = hr.attach(name).take('c'); view = batch['x']").wait() == 0
    assert counters(store)["ready"] == 4
    assert drain(store) == [[0, 1, 2, 3]]
    store.close()
    assert caplog.messages == []


def test_attach_waits_for_the_store_to_appear(create, script):
    worker = script("print('attaching'); print(hr.attach(name).take('c')['x'])")
    worker.expect("attaching")
    create().put({"x": range(4)})
    worker.expect("[0 1 2 3]")
    assert worker.wait(PATIENCE_S) == 0


def test_files_of_another_release_are_refused(create, home, name):
    create(keep=True).close()
    with (home / name / "catalog").open("r+b") as catalog:
        catalog.write(b"HRCA\4")
    with pytest.raises(hr.Error, match="has format version 4, and this release reads version 3"):
        hr.attach(name)


def test_a_store_that_an_earlier_release_kept_is_waited_for(home, name):
    with zipfile.ZipFile(ROOT / "engine/src/test/resources/stores/version-1.zip") as kept:
        kept.extractall(home / name)
    with pytest.raises(hr.Timeout, match=r"has format version 1, .* no host of this release has resumed the store"):
        hr.attach(name, timeout=0.05)


def test_a_replacement_that_is_slow_to_begin_is_waited_for(create, script):
    store = create(grace=0.1)
    assert script("store = hr.attach(name); store.put({'x': [0]}); os._exit(1)").wait(PATIENCE_S) == 1
    with pytest.raises(hr.UpstreamLost):
        store.take("c", timeout=PATIENCE_S)
    replacement = script("store = hr.attach(name); print('loading'); input()")
    replacement.expect("loading")
    with pytest.raises(hr.Timeout):
        store.take("c", timeout=0.3)
    print(file=replacement.stdin, flush=True)
    replacement.wait(PATIENCE_S)
    with pytest.raises(hr.UpstreamLost):
        store.take("c", timeout=PATIENCE_S)


def test_a_host_whose_shell_is_killed_serves_on_and_is_still_watched(create, caplog):
    store = create()
    store.put({"x": [1]})
    host = store.stats()["host_pid"]
    os.kill(shell := os.getpgid(host), signal.SIGKILL)
    wait_until(lambda: not os.path.exists(f"/proc/{shell}"))  # noqa: PTH110
    store.put({"x": [2]})
    assert kill_host(store) == host
    assert drain(store) == [[1, 2]]
    assert [record.getMessage().partition(": ")[2] for record in caplog.records] == [
        "the host ended with status -9; starting another"
    ]
