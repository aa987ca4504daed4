"""What only a remote client meets. The plugin in remote.py runs the other tests through one."""

import contextlib
import ctypes
import gc
import os
import pickle
import signal
import socket
import threading
from pathlib import Path

import numpy as np
import pytest

import headrace as hr
from headrace._layout import Network
from headrace._network._dialogue import Dialogue, call_frame
from headrace._transport import _background, _commands
from headrace._transport._entrance import Entrance
from support import (
    PATIENCE_S,
    await_asleep,
    counters,
    drain,
    gateway_of,
    in_thread,
    is_running,
    kill_host,
    pause,
    reach,
    wait_until,
)
from wiretap import Wiretap

EITHER = pytest.mark.parametrize("tls", [False, True], ids=["plain", "TLS"])


@EITHER
def test_values_cross_whole_and_the_token_never_does(create, tls, caplog):
    store = create(c=hr.Consumer(["x", "rows", "text"], 4), memory="64MiB", listen=0, tls=tls)
    x, kept = np.random.default_rng(0).random((4, 100_000)), []
    rows = [row[: 20_000 * length] for length, row in enumerate(x)]
    with contextlib.closing(Wiretap(store)) as tap, hr.attach(tap.address, token=store.token) as remote:
        for scale in (1, 2, 3):
            remote.put({"x": x * scale, "rows": rows, "text": ["in the clear"] * 4})
            with remote.take("c") as batch:
                kept.append((batch["x"], batch["rows"]))
        shown = repr(remote) + repr(store) + repr(remote._lifetime.place) + str(remote.stats()) + caplog.text
    for scale, (dense, ragged) in enumerate(kept, 1):
        np.testing.assert_equal((dense, list(ragged)), (x * scale, rows))
        assert not dense.flags.writeable
    secret = store.token[:32]
    assert secret not in shown + Path(f"/proc/{gateway_of(store)}/cmdline").read_text()
    assert secret.encode() not in tap.heard
    assert bytes.fromhex(secret) not in tap.heard
    assert (b"in the clear" not in tap.heard) == tls == ("." in store.token)


@EITHER
def test_a_wrong_token_is_refused_and_not_repeated(create, tls):
    store = create(listen=0, tls=tls)
    secret, _, pin = store.token.partition(".")
    for wrong in ["0" * 32 + store.token[32:], f"{secret}.{'0' * 64}", *([secret] if pin else [])]:
        with pytest.raises(hr.BadInput, match=f"^the token is not that of the store at {store.address}$"):
            hr.attach(store.address, token=wrong)
    for address, token, refusal in [
        (store.token, store.address, "an address is needed"),
        (store.address, store.token[1:], "not a store's token"),
        (store.address, store.token.encode(), "must be a str"),
    ]:
        with pytest.raises(hr.BadInput, match=refusal) as raised:
            hr.attach(address, token=token)
        assert secret[1:] not in str(raised.value)
    with pytest.raises(hr.Timeout, match="give its `token` too"):
        hr.attach(store.address, 0)


def test_what_is_not_a_store_is_refused_and_nothing_is_waited_for():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        greeting = in_thread(lambda: (caller := listener.accept()[0], caller.sendall(b"220 ready\r\n")))
        with pytest.raises(hr.BadInput, match="is not a Headrace store"):
            hr.attach(address, token="0" * 32)
        greeting.result(PATIENCE_S)[0].close()
    with pytest.raises(hr.Timeout, match=f"there is no store at {address} .Connection refused., after 0.2 s"):
        hr.attach(address, 0.2, token="0" * 32)


def test_a_store_listens_only_if_asked_and_where_it_can(create):
    for options, refusal in [
        ({"tls": True}, "needs `listen`"),
        ({"listen": -1}, "listen"),
        ({"listen": "a b"}, "PORT"),
    ]:
        with pytest.raises(hr.BadInput, match=refusal):
            create(**options)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(hr.Error, match="cannot listen on"):
        create(listen=taken.getsockname()[1])
    store = create()
    assert (store.address, store.token) == (None, None)
    with pytest.raises(LookupError):
        gateway_of(store)


def test_a_pickled_store_uses_shared_memory_where_it_can_and_the_network_elsewhere(create, monkeypatch):
    def is_in_place(copy):
        with copy:
            return np.shares_memory(copy.get(ids, ["x"])["x"], copy.get(ids, ["x"])["x"])

    store = create(listen=0)
    ids, pickled = store.put({"x": [1, 2]}), pickle.dumps(store)
    assert is_in_place(pickle.loads(pickled))
    with reach(store) as remote:
        assert not is_in_place(pickle.loads(pickle.dumps(remote)))
        assert (remote.address, remote.token) == (store.address, store.token)
    monkeypatch.setattr("headrace._place._home_of", lambda _: ("another machine",))
    assert not is_in_place(pickle.loads(pickled))


def test_memory_is_reused_only_once_nothing_refers_to_it(create):
    store = create(c=hr.Consumer(["x"], 1), other=hr.Consumer(["x"], 1), listen=0)
    store.put({"x": np.arange(1, 4, dtype=np.uint8).repeat(1 << 20).reshape(3, -1)})
    with reach(store) as remote:
        with remote.take("c") as batch:
            first = batch["x"]
        with remote.take("c") as batch:
            address = batch["x"].ctypes.data
            ctypes.memset(address, 7, 1 << 20)
        assert (remote.take("c")["x"].ctypes.data, first.max()) == (address, 1)
        assert [batch["x"].max() for batch in [remote.take("other") for _ in range(3)]] == [1, 2, 3]


@EITHER
def test_a_call_whose_reply_is_lost_is_applied_once_and_its_batches_are_taken_back(create, tls):
    store = create(score=hr.Consumer(["x"], 2, outputs=["y"]), train=hr.Consumer(["y"], 4), listen=0, tls=tls)
    store.put({"x": range(6)})
    with contextlib.closing(Wiretap(store)) as tap, hr.attach(tap.address, token=store.token) as remote:

        def despite_a_cut(call, has_landed):
            tap.is_deaf = True
            cutting = in_thread(lambda: (wait_until(has_landed), tap.cut()))
            result = call()
            cutting.result(PATIENCE_S)
            return result

        remote.put({"x": [6]})
        remote.take("score").ack({"y": [0, 1]})
        assert remote.fields.keys() == {"x", "y"}  # So that a write asks nothing first.
        acked, held = remote.take("score"), remote.take("score")
        despite_a_cut(lambda: acked.ack({"y": [2, 3]}), lambda: counters(store, "score")["acked"] == 4)
        ids = despite_a_cut(lambda: remote.put({"x": [7]}), lambda: store.stats()["put"] == 8)
        assert (remote.stats()["put"], remote.get(ids, ["x"])["x"].tolist()) == (8, [7])
        with pytest.raises(hr.BatchExpired, match="connection to the store was lost"):
            held.ack({"y": [4, 5]})
        assert remote.take("score")["x"].tolist() == [4, 5]
        assert remote.take("train")["y"].tolist() == [0, 1, 2, 3]


def test_a_client_rides_out_the_deaths_of_the_host_and_the_gateway(create):
    store = create(listen=0)
    with reach(store) as remote:
        remote.put({"x": range(4)})
        held, taking = remote.take("c"), in_thread(lambda: remote.take("c").ack(), waits=True)
        kill_host(store)
        remote.put({"x": range(4, 10)})
        taking.result(PATIENCE_S)
        held.ack()
        os.kill(gateway := gateway_of(store), signal.SIGKILL)
        wait_until(lambda: not is_running(gateway))
        assert remote.find(["none"]).tolist() == [-1]
        remote.put({"x": [10]})
        assert drain(remote) == [[8, 9, 10]]
        assert counters(remote)["redelivered"] == 0


def test_a_write_that_is_asked_to_make_way_still_waits_for_the_next_host(create):
    store = create(listen=0)
    with reach(store) as remote:
        remote.put({"x": range(16)})
        remote.seal()
        seen = []
        for batch in remote.batches("c"):  # Its take for the next batch comes on the ack's connection.
            seen += batch["x"].tolist()
            if len(seen) <= 8:
                os.kill(store.stats()["host_pid"], signal.SIGKILL)
            batch.ack()
        assert seen == list(range(16))


def test_a_store_that_is_resumed_with_another_token_sends_its_old_clients_away(create):
    store = create(listen=0, keep=True, grace=1)
    with reach(store) as remote:
        remote.put({"x": [1]})
        old = gateway_of(store)
        store.close()
        resumed = create(listen=0, tls=True, keep=True, grace=1)
        wait_until(lambda: not is_running(old))
        with pytest.raises(hr.HostLost):
            remote.put({"x": [2]})
        assert resumed.stats()["put"] == 1


def test_a_refused_restore_is_no_death(create):
    store = create(listen=0, grace=0.2)
    with reach(store) as remote, pytest.raises(hr.BadInput):
        remote.restore(__file__)
    with pytest.raises(hr.Timeout), hr.attach(store.address, token=store.token) as worker:
        worker.take("c", timeout=1)


def test_the_next_gateway_removes_the_copy_of_a_snapshot_that_the_last_one_had(create, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    store = create(listen=0)
    with Dialogue(Entrance.checked(store.address, store.token), PATIENCE_S) as dialogue, dialogue.socket:
        dialogue.hello(os.urandom(Network.ID_BYTES), flags=Network.ERRAND)
        dialogue.socket.sendall(call_frame(1, _commands.restore(b""), payload_bytes=1000))
        wait_until(lambda: list(temporary.glob("headrace-*")))
        os.kill(gateway_of(store), signal.SIGKILL)
        wait_until(lambda: not list(temporary.glob("headrace-*")))


def test_a_token_in_the_place_of_the_timeout_is_not_repeated(create):
    store = create(listen=0)
    with pytest.raises(hr.BadInput, match="token=") as refusal:
        hr.attach(store.address, store.token)
    assert store.token not in str(refusal.value)


def test_timeouts_hold_while_the_gateway_is_stopped_and_its_end_is_an_error(create):
    store = create(listen=0, grace=0.2)
    with reach(store) as remote:
        pause(gateway := gateway_of(store))
        with pytest.raises(hr.Timeout, match=f"the store at {store.address} has not answered"):
            remote.take("c", timeout=0)
        os.kill(gateway, signal.SIGCONT)
        remote.put({"x": range(4)})
        remote.take("c").ack()
        remote.seal()
        store.close(drain=False)
        assert in_thread(lambda: remote.take("c")).result(PATIENCE_S) is None
        with pytest.raises(hr.HostLost, match="has closed"):
            remote.advance(1)
        os.kill(gateway, signal.SIGKILL)
        with pytest.raises(hr.HostLost, match=r"out of reach for 0.2 s \(`grace`\)"):
            remote.stats()


@EITHER
def test_a_killed_workers_batch_comes_again_though_its_forked_child_lives(create, script, tls):
    store = create(listen=0, tls=tls)
    worker = script("""
        store = hr.attach(input(), token=input())
        store.put({"x": range(4)})
        batch = store.take("c")
        values = batch["x"]
        if os.fork() == 0:
            store.put({"x": values + 4})
            print("forked")
        sys.stdin.read()
    """)
    print(store.address, store.token, sep="\n", file=worker.stdin, flush=True)
    worker.expect("forked")
    worker.end(signal.SIGKILL)
    wait_until(lambda: counters(store)["lent"] == 0)
    assert drain(store) == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_a_put_that_ctrl_c_ends_halfway_never_lands(create):
    def interrupt(thread=threading.current_thread()):  # noqa: B008
        await_asleep(thread.native_id)
        signal.pthread_kill(thread.ident, signal.SIGUSR1)

    store, x = create(c=hr.Consumer(["x"], 1), memory="256MiB", listen=0), np.ones((1, 64 << 20), np.uint8)
    with reach(store) as remote:
        remote.put({"x": x})
        pause(gateway := gateway_of(store))
        earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
        in_thread(interrupt)
        with pytest.raises(KeyboardInterrupt):
            remote.put({"x": x})
        signal.signal(signal.SIGUSR1, earlier)
        x[:] = 2
        os.kill(gateway, signal.SIGCONT)
        remote.put({"x": x})
        remote.seal()
        assert [(batch["x"].min(), batch["x"].max()) for batch in remote.batches("c")] == [(1, 1), (2, 2)]


def test_loops_that_are_collected_on_a_carrier_give_their_batches_back(create):
    store = create(listen=0)
    store.put({"x": range(16)})
    with reach(store) as remote:
        cycle = [remote.batches("c")]
        next(cycle[0])
        cycle.append(cycle)
        wait_until(lambda: counters(store)["lent"] == 8)
        del cycle
        _background.start_carrier("collector", gc.collect)
        wait_until(lambda: counters(store)["ready"] == 16)


@EITHER
def test_a_snapshot_is_the_callers_own_file(create, tmp_path, tls):
    store, x = create(listen=0, tls=tls), np.arange(800_000).reshape(4, -1)
    with reach(store) as remote:
        ids = remote.put({"x": x})
        remote.snapshot(tmp_path / "saved", b"step 7")
        assert list(tmp_path.iterdir()) == [tmp_path / "saved"]
        with pytest.raises(hr.Error, match=r"cannot write the snapshot .*: No such file"):
            remote.snapshot(tmp_path / "absent/saved")
        remote.drop(ids)
        for path in (tmp_path / "absent", tmp_path, Path(__file__)):
            with pytest.raises(hr.BadInput, match=str(path)):
                remote.restore(path)
        remote.restore(tmp_path / "saved")
        assert remote.meta == store.meta == b"step 7"
        np.testing.assert_equal(remote.take("c")["x"], x)
