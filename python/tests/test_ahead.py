"""What a remote loop's fetching ahead may change, and what it may not."""

import asyncio

import pytest

import headrace as hr
import remote
from headrace import _remote_batches
from headrace._ahead import Lookahead
from support import PATIENCE_S, counters, drain, in_thread, sample_counts, wait_until


@pytest.fixture(params=["batches", "abatches"])
def batches(request):
    def through_asyncio(store, **options):
        loop = store.abatches("c", **options)
        while (batch := asyncio.run(following(loop))) is not None:
            yield batch

    async def following(loop):
        return await anext(loop, None)

    return through_asyncio if request.param == "abatches" else lambda store, **options: store.batches("c", **options)


@pytest.fixture(autouse=True)
def no_step_is_long(monkeypatch):
    monkeypatch.setattr(_remote_batches, "LONGEST_STEP_S", 2 * PATIENCE_S)


@pytest.fixture(autouse=True)
def remote_store(monkeypatch):
    monkeypatch.setattr(hr, "create", remote.create)


@pytest.fixture
def await_answers(monkeypatch):
    """Waits until the fetch of every step that has begun has been answered."""
    unanswered, begin = [], Lookahead.begin

    def begin_and_note(ahead, fetch, patience_s):
        def fetch_and_note():
            try:
                return fetch()
            finally:
                unanswered.pop()

        unanswered.append(fetch)
        begin(ahead, fetch_and_note, patience_s)

    monkeypatch.setattr(Lookahead, "begin", begin_and_note)
    return lambda: wait_until(lambda: not unanswered)


def test_the_next_batch_comes_during_the_step_and_goes_back_unseen_from_a_loop_left_early(create, batches):
    store = create()
    store.put({"x": range(14)})
    for step, batch in enumerate(batches(store)):
        wait_until(lambda: counters(store)["lent"] == 8)
        assert (batch["x"][0], counters(store)["acked"]) == (4 * step, 4 * step)
        if step == 1:
            break
    assert sample_counts(store) == {"ready": 10, "acked": 4} | dict.fromkeys(
        ["lent", "delayed", "redelivered", "dropped", "evicted"], 0
    )
    assert drain(store) == [[4, 5, 6, 7], [8, 9, 10, 11], [12, 13]]
    assert counters(store)["redelivered"] == 4


def test_a_loop_left_early_ends_its_fetch_before_it_gives_its_batch_back(create, batches, monkeypatch, await_answers):
    store, releases, release = create(), [], hr.Batch.release

    def count_and_release(batch):
        releases.append((batch["x"][0], counters(store)["lent"]))
        release(batch)

    monkeypatch.setattr(hr.Batch, "release", count_and_release)
    store.put({"x": range(8)})
    for _ in batches(store):
        await_answers()
        break
    assert releases == [(4, 8), (0, 4)]


def test_a_rank_can_retry_rows_of_what_was_the_last_step(create, batches, await_answers):
    store = create(c=hr.Consumer(["x"], 2, ranks=2))
    store.put({"x": [0, 1]})
    store.seal()
    loops = [batches(store, rank=rank) for rank in (0, 1)]
    first, second = map(next, loops)
    await_answers()
    first.ack(retry=[True], delay=0)
    second.ack()
    shares = list(map(next, loops))
    assert sorted((share.step, share["x"].tolist()) for share in shares) == [(1, []), (1, [0])]


def test_a_busy_worker_takes_nothing_from_one_that_waits_and_stays_for_what_comes_back(
    create, name, batches, await_answers
):
    store = create()
    store.put({"x": range(4)})
    loop = batches(store)
    next(loop)
    await_answers()
    with hr.attach(name) as other:
        taking = in_thread(lambda: other.take("c"), waits=True)
        store.put({"x": range(4, 8)})
        store.seal()
        taking.result(PATIENCE_S)
        rest = in_thread(lambda: [batch["x"].tolist() for batch in loop])
        wait_until(lambda: counters(store)["acked"] == 4)
    assert rest.result(PATIENCE_S) == [[4, 5, 6, 7]]


def test_a_long_step_gives_the_next_batch_back(create, name, batches, monkeypatch, await_answers):
    monkeypatch.setattr(_remote_batches, "LONGEST_STEP_S", 0.2)
    store = create()
    store.put({"x": range(8)})
    loop = batches(store)
    next(loop)
    await_answers()
    with hr.attach(name) as other, other.take("c", timeout=PATIENCE_S) as batch:
        assert batch["x"].tolist() == [4, 5, 6, 7]
    assert counters(store)["redelivered"] == 0


def test_no_batch_is_staler_than_its_consumer_allows(create, batches, await_answers):
    store = create(c=hr.Consumer(["x"], 1, max_staleness=0))
    for version in (0, 0, 1):
        store.put({"x": [0]}, version=version)
    store.seal()
    versions = []
    for batch in batches(store):
        versions += batch.versions.tolist()
        await_answers()
        store.advance(1)
    assert versions == [0, 1]


def test_no_sample_comes_that_was_dropped_or_cleared_after_it_was_fetched(create, batches):
    store = create(c=hr.Consumer(["x"], 2))
    ids = store.put({"x": range(5)})
    store.put({"x": [5, 6]}, partition="val")
    store.put({"x": [7, 8]})
    store.seal()
    spoilers, steps = [lambda: store.drop(ids[2:3]), lambda: store.clear("val")], []
    for batch in batches(store):
        steps.append(batch["x"].tolist())
        if spoilers:
            wait_until(lambda: counters(store)["lent"] == 4)
            spoilers.pop(0)()
    assert steps == [[0, 1], [3, 4], [7, 8]]
    assert counters(store)["redelivered"] == 0


@pytest.mark.parametrize(
    "option",
    [{"max_wait": 1}, {"ack_timeout": 60}, {"max_deliveries": 2}, {"select": "uniform", "reuse": 2, "seed": 0}],
)
def test_nothing_is_fetched_ahead_where_holding_a_batch_has_a_cost(option):
    assert not _remote_batches.suits(hr.Consumer(["x"], 1, **option))
