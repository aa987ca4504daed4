"""Threads and tasks as workers: what they drop comes back, they stay for each other, and one that raises is lost."""

import asyncio
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import headrace as hr
from support import PATIENCE_S, counters, drain, in_thread, sample_counts, wait_until

STAGES = {"s": hr.Consumer(["x"], 2, outputs=["y"]), "c": hr.Consumer(["y"], 2), "grace": 0.2}


@pytest.fixture
def kept_errors(monkeypatch):
    """Keeps the tracebacks of threads, as a logger might."""
    kept = []
    monkeypatch.setattr(threading, "excepthook", kept.append)
    return kept


def run_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def test_a_dropped_batch_comes_back_without_a_delivery_and_its_arrays_stay_right(create):
    store = create(c=hr.Consumer(["x"], 4, max_deliveries=1))
    store.put({"x": range(4)})
    values = store.take("c")["x"]
    assert counters(store)["lent"] == 0
    store.take("c", timeout=0).ack()
    store.put({"x": range(4, 8)})

    store.seal()
    cycle = [store.take("c")]
    cycle.append(cycle)
    gc.disable()
    try:
        del cycle
        assert drain(store) == [[4, 5, 6, 7]]
    finally:
        gc.enable()
    assert values.tolist() == [0, 1, 2, 3]
    assert sample_counts(store).items() >= {"acked": 8, "redelivered": 0, "dropped": 0}.items()


@pytest.mark.parametrize("take", [lambda store: store.take("c"), lambda store: asyncio.run(store.atake("c"))])
def test_a_loop_that_never_acks_is_refused_and_loses_nothing(create, take):
    store = create()
    store.put({"x": range(8)})
    store.seal()
    firsts = []

    def loop():
        while len(firsts) < 10 and (batch := take(store)):
            firsts.append(int(batch["x"][0]))

    with pytest.raises(hr.BadInput, match="ack or release"):
        loop()
    assert firsts[:3] == [0, 4, 0]
    gc.collect()  # `asyncio.run` leaves the error, and so the last batch, in a cycle.
    assert sorted(drain(store)) == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_a_thread_that_ends_gives_back_all_but_what_it_handed_on(create):
    store = create()
    store.put({"x": range(8)})
    store.seal()
    handed = []

    def work():
        handed.append(store.take("c"))
        own = store.take("c")
        assert own["x"][0] == 4

    run_thread(work)
    rest = in_thread(lambda: drain(store))
    wait_until(lambda: counters(store)["acked"] == 4 and counters(store)["waiting_workers"] == 1)
    assert counters(store)["lent"] == 4
    handed[0].release()
    assert rest.result(PATIENCE_S) == [[4, 5, 6, 7], [0, 1, 2, 3]]


@pytest.mark.parametrize("through_wait_for", [False, True])
def test_tasks_stay_for_a_batch_that_a_sibling_gives_back(create, through_wait_for):
    store = create()
    store.put({"x": range(4)})
    store.seal()

    async def work():
        return [batch["x"].tolist() async for batch in store.abatches("c")]

    async def main():
        batch = await (asyncio.wait_for(store.atake("c"), PATIENCE_S) if through_wait_for else store.atake("c"))
        siblings = asyncio.gather(*(work() for _ in range(20)))

        async def poll():
            with pytest.raises(hr.Timeout, match="lent"):
                await store.atake("c", timeout=0.1)

        await asyncio.create_task(poll())
        assert not siblings.done()
        batch.release()
        return await siblings

    assert [rows for rows in asyncio.run(main()) if rows] == [[[0, 1, 2, 3]]]


def test_tasks_never_wait_for_themselves(create):
    store = create(c=hr.Consumer(["x"], 1), d=hr.Consumer(["x"], 1))
    store.put({"x": range(3)})
    store.seal()

    async def accumulate():
        held = []
        while batch := await store.atake("c", timeout=PATIENCE_S):
            held.append(batch)
        for batch in held:
            await batch.aack()
        return len(held)

    async def main():
        gathered = await asyncio.gather(*(store.atake("d", timeout=PATIENCE_S) for _ in range(4)))
        return [batch is None for batch in gathered], sum(await asyncio.gather(accumulate(), accumulate()))

    assert asyncio.run(main()) == ([False, False, False, True], 3)


def test_a_cancelled_task_gives_its_batch_to_a_sibling(create):
    store = create()
    store.put({"x": range(4)})
    store.seal()

    async def hold(taken):
        batch = await store.atake("c")
        taken.set()
        await asyncio.Event().wait()
        batch.ack()

    async def main():
        taken = asyncio.Event()
        holder = asyncio.create_task(hold(taken))
        await taken.wait()
        holder.cancel()
        return (await store.atake("c", timeout=PATIENCE_S))["x"].tolist()

    assert asyncio.run(main()) == [0, 1, 2, 3]


def test_a_stage_thread_that_raises_is_lost_until_another_takes_its_place(create, kept_errors):
    store = create(**STAGES)
    store.put({"x": range(4)})
    kept = []

    def finish():
        with store.take("s") as batch:
            batch.ack({"y": batch["x"]})

    def fail():
        batch = store.take("s")
        kept.append(batch["x"])
        run_thread(finish)
        raise KeyError("no such model")

    run_thread(fail)
    assert len(kept_errors) == 1
    with store.take("c") as batch:
        assert batch["y"].tolist() == [2, 3]
    with pytest.raises(hr.UpstreamLost, match="KeyError: 'no such model'"):
        store.take("c", timeout=PATIENCE_S)

    finish()
    assert store.take("c")["y"].tolist() == kept[0].tolist() == [0, 1]
    assert counters(store, "s")["redelivered"] == 2


def test_a_stage_is_lost_when_its_last_task_has_gone_and_one_has_raised(create):
    store = create(**STAGES)
    store.put({"x": range(2)})

    async def fail():
        batch = await store.atake("s")
        raise KeyError(f"no model for {len(batch)}")

    async def main():
        failing = asyncio.create_task(fail())
        sibling = asyncio.create_task(linger())
        await asyncio.wait([failing])
        with pytest.raises(hr.Timeout):
            await store.atake("c", timeout=0.5)
        sibling.cancel()
        with pytest.raises(hr.UpstreamLost, match="no model for 2"):
            await store.atake("c", timeout=PATIENCE_S)
        assert isinstance(failing.exception(), KeyError)

    async def linger():
        async for _ in store.abatches("s"):
            await asyncio.Event().wait()

    asyncio.run(main())
    assert counters(store, "s")["lent"] == 0


@pytest.mark.parametrize("role", ["stage", "producer"])
def test_a_function_that_raises_in_a_pool_is_lost(create, role):
    store = create(**STAGES)

    def stage():
        batch = store.take("s")
        raise KeyError(f"no model for {len(batch)}")

    def producer():
        store.put({"y": [0]})
        raise KeyError("no model")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(store.put, {"x": range(2)}).result()
        failed = pool.submit(stage if role == "stage" else producer)
        with pytest.raises(hr.UpstreamLost, match="KeyError: 'no model"):
            store.take("c", timeout=PATIENCE_S)
        assert isinstance(failed.exception(), KeyError)
        assert counters(store, "s")["lent"] == 0


def test_a_refusal_that_a_pool_passes_on_loses_nobody(create):
    store = create(grace=0)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(store.put, {"x": [1]}).result()
        assert isinstance(pool.submit(store.put, {"x": ["text"]}).exception(), hr.BadInput)
        assert isinstance(pool.submit(lambda: store.take("c", timeout=0)).exception(), hr.Timeout)
        with pytest.raises(hr.Timeout):
            store.take("c", timeout=0.3)


def test_a_task_whose_timed_take_ran_out_of_turn_does_not_wait_for_itself(create):
    store = create()
    store.put({"x": range(4)})
    store.seal()
    turn = threading.Event()
    store._attachment().runner(("take", "c", None)).submit(turn.wait)
    in_thread(lambda: (wait_until(lambda: counters(store)["workers"]), turn.set()))

    async def main():
        with await store.atake("c", timeout=0) as batch:
            return batch["x"].tolist(), await store.atake("c", timeout=5)

    assert asyncio.run(main()) == ([0, 1, 2, 3], None)


def test_each_task_gets_the_end_of_a_cleared_partition_once(create):
    store = create()

    async def work(is_cleared):
        batch = await store.atake("c", partition="val")
        await is_cleared.wait()
        batch.ack()
        assert await store.atake("c", partition="val", timeout=PATIENCE_S) is None
        with pytest.raises(hr.Timeout):
            await store.atake("c", partition="val", timeout=0)

    async def main():
        is_cleared = asyncio.Event()
        workers = asyncio.gather(work(is_cleared), work(is_cleared))
        await asyncio.to_thread(wait_until, lambda: counters(store)["lent"] == 8)
        store.clear("val")
        is_cleared.set()
        await workers

    store.put({"x": range(8)}, partition="val")
    store.seal("val")
    asyncio.run(main())


def test_a_new_thread_is_not_given_an_end_that_an_ended_one_had_missed(create):
    store = create()
    store.seal("val")
    run_thread(lambda: store.put({"x": [0]}, partition="val-2"))
    store.clear("val")
    with pytest.raises(hr.Timeout):
        in_thread(lambda: store.take("c", partition="val", timeout=0)).result(PATIENCE_S)
