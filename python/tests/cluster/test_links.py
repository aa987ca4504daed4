"""A link between the nodes that is slow, or is cut. It is the spare one, so that Ray's own is left alone."""

import contextlib
import time

import pytest

import headrace as hr
from cluster.nodes import on_first
from support import PATIENCE_S, counters, in_thread, output_of, wait_until
from wiretap import Wiretap

SPARE = "10.0.1.1:0"


@contextlib.contextmanager
def link_cut():
    """Neither end is told."""
    output_of("ip", "link", "set", "spare", "down")
    try:
        yield
    finally:
        output_of("ip", "link", "set", "spare", "up")


def lent(store):
    return on_first(lambda: counters(store)["lent"])


@pytest.mark.parametrize("tls", [False, True], ids=["plain", "TLS"])
def test_a_short_cut_is_ridden_out_and_after_a_long_one_the_client_has_died_and_comes_back(create, tls):
    store = create(listen=SPARE, tls=tls, grace=5)
    store.put({"x": range(4)})
    held = store.take("c")
    with link_cut():
        acking = in_thread(held.ack, waits=True)
    acking.result(PATIENCE_S)

    store.put({"x": range(4, 8)})
    held = store.take("c")
    with link_cut():
        with pytest.raises(hr.HostLost, match=r"out of reach for 5.0 s \(`grace`\).*outcome is unknown"):
            store.put({"x": [8]})
        wait_until(lambda: lent(store) == 0)
    with pytest.raises(hr.BatchExpired):
        held.ack()
    assert store.take("c", timeout=PATIENCE_S)["x"].tolist() == [4, 5, 6, 7]
    assert store.stats()["put"] == 8


def test_on_a_slow_link_a_call_is_one_round_trip_and_a_loop_fetches_during_its_step(create):
    store = create(score=hr.Consumer(["x"], 1, outputs=["y"]), train=hr.Consumer(["y"], 1), listen=SPARE, tls=False)
    with contextlib.closing(Wiretap(store)) as tap, hr.attach(tap.address, token=store.token) as remote:

        def cycle():
            remote.put({"x": [0]})
            remote.take("score").ack({"y": [1]})
            remote.take("train").ack()

        cycle(), cycle()  # Until it knows the types.
        tap.delay_s, turns, start = 0.05, tap.turns, time.monotonic()
        cycle()
        assert tap.turns - turns == 5
        assert time.monotonic() - start >= 10 * tap.delay_s

        store.put({"x": [1, 2]})
        loop = remote.batches("score", timeout=PATIENCE_S)
        batch = next(loop)
        wait_until(lambda: counters(store, "score")["lent"] == 2)
        batch.ack({"y": [1]})
        assert next(loop)["x"].tolist() == [2]
        loop.close()
