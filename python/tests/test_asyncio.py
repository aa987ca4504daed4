import asyncio
import random

import pytest

import headrace as hr
from support import counters, drain


def test_tasks_run_a_pipeline_through_a_store_that_is_full(create):
    store = create(score=hr.Consumer(["x"], 4, outputs=["y"]), train=hr.Consumer(["y"], 4), capacity=8)

    async def produce():
        await asyncio.gather(*(store.aput({"x": [value]}) for value in range(2000)))
        store.seal()

    async def score():
        async for batch in store.abatches("score"):
            await batch.aack({"y": batch["x"] * 2})

    async def train():
        return [value async for batch in store.abatches("train") for value in batch["y"].tolist()]

    async def main():
        return await asyncio.gather(produce(), score(), score(), train())

    assert sorted(asyncio.run(main())[-1]) == list(range(0, 4000, 2))


def test_a_timeout_holds_behind_a_call_that_has_none(create):
    store = create()

    async def main():
        patient = asyncio.create_task(store.atake("c"))
        await asyncio.sleep(0)
        with pytest.raises(hr.Timeout, match="c has 0 of 4"):
            await store.atake("c", timeout=0.01)
        await store.aput({"x": range(4)})
        return (await patient)["x"].tolist()

    assert asyncio.run(main()) == [0, 1, 2, 3]


def test_a_cancelled_put_that_was_waiting_never_lands(create):
    store = create(capacity=4)
    store.put({"x": range(4)})
    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(store.aput({"x": [4]}), 0.1))
    assert drain(store) == [[0, 1, 2, 3]]


def test_cancelling_at_any_moment_loses_nothing(create):
    store = create(c=hr.Consumer(["x"], 1))
    chance = random.Random(0)

    async def cancel_soon(call):
        task = asyncio.create_task(call)
        for _ in range(chance.randrange(1, 30)):
            await asyncio.sleep(0)
        task.cancel()
        return (await asyncio.gather(task, return_exceptions=True))[0]

    async def main():
        for value in range(300):
            assert isinstance(await cancel_soon(store.atake("c")), asyncio.CancelledError)
            store.put({"x": [value]})
            batch = await cancel_soon(store.atake("c"))
            if isinstance(batch, asyncio.CancelledError):
                batch = store.take("c", timeout=10)
            assert batch["x"] == [value]
            with batch:
                await cancel_soon(batch.aack())

    asyncio.run(main())
    assert counters(store).items() >= {"ready": 0, "lent": 0, "acked": 300, "redelivered": 0, "dropped": 0}.items()


def test_leaving_the_loop_early_releases_the_batch(create):
    store = create()
    store.put({"x": range(8)})

    async def main():
        async for batch in store.abatches("c"):
            if batch["x"][0] == 4:
                break
        return counters(store)

    assert asyncio.run(main()).items() >= {"ready": 4, "lent": 0, "acked": 4, "redelivered": 0, "dropped": 0}.items()
