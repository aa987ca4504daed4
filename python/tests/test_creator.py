"""What becomes of a store and its workers when its creator closes it, raises or is killed."""

import os
import shutil
import signal
import subprocess

import pytest

import headrace as hr
from headrace._host import _jvm
from headrace._layout import Control
from headrace._transport._files import LockFile
from support import PATIENCE_S, SMALL, await_asleep, cli, counters, drain, in_thread, is_running, wait_until

CREATE = f'hr.create(name, consumers={{"c": hr.Consumer(["x"], 4)}}, **{SMALL}'
WORKER = """
    for batch in hr.attach(name).batches("c"):
        print(batch["x"])
        input()
    print("ended")
"""


def proceed(process):
    print(file=process.stdin, flush=True)


@pytest.fixture
def orphan(script, home, name):
    """Kills the creator of a store of 8 samples, and returns a client that was attached."""

    def make(grace):
        creator = script(f"store = {CREATE}, grace={grace}); store.put({{'x': range(8)}}); print('put'); input()")
        creator.expect("put")
        store = hr.attach(name)
        creator.end(signal.SIGKILL)
        wait_until(lambda: LockFile(home / name).is_held(Control.ORPHAN_LOCK))
        return store

    return make


def test_an_orphan_serves_its_clients_and_goes_after_the_last(orphan, home, name):
    with orphan(grace=0) as store:
        host = store.stats()["host_pid"]
        assert f"process {host}, orphaned" in cli("ls")
        with pytest.raises(subprocess.CalledProcessError):
            cli("rm", name)
        assert drain(store) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    wait_until(lambda: not is_running(host) and not (home / name).exists())


def test_an_orphan_with_clients_is_refused_or_resumed_and_then_is_kept(orphan, create):
    with orphan(grace=60) as store:
        held, host = store.take("c"), store.stats()["host_pid"]
        for options in ({}, {"keep": True, "capacity": 5}):
            with pytest.raises(hr.BadInput, match=rf"\[{os.getpid()}\] are still attached"):
                create(**options)
        waiting = in_thread(lambda: store.join(PATIENCE_S), waits=True)
        with create(keep=True) as heir:
            held.ack()
            heir.take("c").ack()
            waiting.result(PATIENCE_S)
            store.put({"x": [8]})
    wait_until(lambda: not is_running(host))
    with pytest.raises(hr.BadInput, match="was kept"):
        create()
    assert drain(create(keep=True)) == [[8]]


@pytest.mark.parametrize("is_attached", [True, False])
def test_an_orphan_is_replaced_on_request_or_when_nobody_is_attached(orphan, create, is_attached):
    with orphan(grace=600) as store:
        host = store.stats()["host_pid"]
        if not is_attached:
            store.close()
        assert create(replace=is_attached).stats()["put"] == 0
        if is_attached:
            with pytest.raises(hr.HostLost, match="the store has gone"):
                store.take("c")
    wait_until(lambda: not is_running(host))


def test_close_waits_for_a_worker_even_through_the_death_of_the_host(create, script):
    store, worker = create(), script(WORKER)
    store.put({"x": range(8)})
    store.seal()
    worker.expect("[0 1 2 3]")
    host = store.stats()["host_pid"]
    closing = in_thread(store.close, waits=True)
    os.kill(host, signal.SIGKILL)
    proceed(worker)
    worker.expect("[4 5 6 7]")
    assert not closing.done()
    proceed(worker)
    worker.expect("ended")
    closing.result(PATIENCE_S)


@pytest.mark.parametrize("ending", ["store.close(drain=False)", "with store: 1 / 0", "store.close()"])
def test_no_drain_an_exception_and_ctrl_c_do_not_wait(script, home, name, ending):
    source = f"store = {CREATE}, grace=600); store.put({{'x': range(8)}}); store.seal(); print(); input()\n{ending}"
    creator = script(source, stderr=subprocess.DEVNULL)
    creator.expect("")  # So its client has the first place.
    with hr.attach(name) as worker, pytest.raises((hr.HostLost, hr.UpstreamLost)), worker.take("c"):  # noqa: PT012
        proceed(creator)
        if ending == "store.close()":
            wait_until(lambda: not LockFile(home / name).is_held(0))
            await_asleep(creator.pid)
            creator.send_signal(signal.SIGINT)
        creator.wait(PATIENCE_S)
    assert not (home / name).exists()


RAISER = """
    import multiprocessing, threading, time
    fork = multiprocessing.get_context("fork")

    def work(store):
        try:
            store.take("c")
        except hr.UpstreamLost as error:
            print(error)

    def main():
        store = {create}, keep=True)
        store.put({{"x": [1]}})
        {worker}(target=work, args=[store]).start()
        while not store.stats()["consumers"]["c"]["waiting_workers"]:
            time.sleep(0.005)
        {ending}

    {start}
"""


@pytest.mark.parametrize(
    ("worker", "start", "ending", "cause"),
    [
        ("threading.Thread", "main()", "raise KeyError('lr')", "KeyError: 'lr'"),
        ("fork.Process", "fork.Process(target=main).start()", "raise KeyError('lr')", "KeyError: 'lr'"),
        ("fork.Process", "sys.exit(main())", "return 3", "SystemExit: 3"),
    ],
)
def test_an_uncaught_exception_fails_the_job_until_the_store_is_resumed(script, create, worker, start, ending, cause):
    source = RAISER.format(create=CREATE, worker=worker, start=start, ending=ending)
    creator = script(source, stderr=subprocess.DEVNULL)
    creator.expect(f"the job has failed: its creator raised {cause}")
    creator.wait(PATIENCE_S)
    assert drain(create(keep=True)) == [[1]]


def test_a_worker_is_lost_only_if_its_exit_is_a_failure(create, script):
    store = create(grace=0)
    source = "def main():\n store = hr.attach(name); store.put({{'x': [1]}}); sys.exit({})\n{}"
    for status, start in [(0, "main()"), (1, "try: main()\nexcept SystemExit: pass")]:
        assert script(source.format(status, start)).wait(PATIENCE_S) == 0
    with pytest.raises(hr.Timeout):
        store.take("c", timeout=0.3)
    assert script(source.format(1, "main()")).wait(PATIENCE_S) == 1
    with pytest.raises(hr.UpstreamLost, match="SystemExit: 1"):
        store.take("c", timeout=PATIENCE_S)


def test_the_files_stay_when_the_supervisor_gives_up(create, monkeypatch, caplog):
    store = create(grace=0)
    store.put({"x": [1]})
    with monkeypatch.context() as patch:
        patch.setattr(_jvm, "java_command", lambda *_: ["false"])
        os.kill(store.stats()["host_pid"], signal.SIGKILL)
        with pytest.raises(hr.HostLost):
            store.take("c", timeout=PATIENCE_S)
    assert "has failed 4 times, and is not started again" in caplog.text
    store.close()
    assert drain(create(grace=0, keep=True)) == [[1]]


def test_a_restore_needs_replace_while_the_kept_store_has_samples(create, tmp_path):
    with create(keep=True) as store:
        store.put({"x": [1]})
        store.snapshot(tmp_path / "saved", b"first")
        store.put({"x": [2]})
    with pytest.raises(hr.BadInput, match="was kept with 2 samples"):
        create(keep=True, restore=tmp_path / "saved")
    store = create(restore=tmp_path / "saved", replace=True)
    assert (store.meta, drain(store)) == (b"first", [[1]])


def test_a_deleted_store_and_its_clients_leave_its_successor_alone(create, home, name):
    old = create()
    old.put({"x": [1]})
    shutil.rmtree(home / name)
    new = create()
    ids = new.put({"x": [7], "y": [70]})
    with pytest.raises(hr.Error, match="has been removed"):
        old.put({"x": [2], "y": [-1]})
    assert old.stats()["table_bytes"] == 0
    old.close()
    os.kill(new.stats()["host_pid"], signal.SIGKILL)
    assert new.get(ids, ["y"])["y"].tolist() == [70]
    assert counters(new)["ready"] == 1


def test_stats_never_show_a_dead_host_as_alive_while_another_starts(create):
    store = create()
    dead = store.stats()["host_pid"]
    os.kill(dead, signal.SIGKILL)
    wait_until(lambda: not is_running(dead))
    wait_until(lambda: store.stats()["host_alive"])
    assert store.stats()["host_pid"] != dead
