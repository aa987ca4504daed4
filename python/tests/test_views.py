"""An array stays valid and unchanged for as long as anything refers to it, and no longer keeps its pages than that."""

import numpy as np
import pytest

import headrace as hr
from support import PATIENCE_S, counters, in_thread, wait_until

BLOCK_BYTES = 256 << 10


def block(value):
    return {"x": np.full((4, BLOCK_BYTES // 4), value, np.uint8)}


def churn(store):
    """Writes over every free page."""
    for _ in range(16):
        store.put(block(255), timeout=0)
        store.take("c").ack()


@pytest.fixture
def store(create):
    return create(memory="1MiB")


def by_ack(store, _):
    with store.take("c") as batch:
        return batch["x"]


def by_release(store, ids):
    batch = store.take("c")
    view = batch["x"]
    batch.release()
    assert counters(store)["ready"] == store.drop(ids)
    return view


def by_get(store, ids):
    view = store.get(ids, ["x"])["x"]
    store.drop(ids)
    return view


def test_a_view_keeps_its_pages_until_it_dies(store):
    for outlive in (by_ack, by_release, by_get):
        part = outlive(store, store.put(block(7)))[1:, ::2]
        assert store.stats()["size"] == 0
        churn(store)
        assert (part == 7).all()
        assert store.stats()["used_bytes"] == BLOCK_BYTES
        del part
        assert store.stats()["used_bytes"] == 0


def test_a_view_keeps_only_its_own_columns_pages(create):
    fields = ["x", "reward", "y"]
    store = create(c=hr.Consumer(fields, 4))
    page = 4096

    def columns(source, ids):
        if source == "get":
            return store.get(ids, fields)
        batch = store.take("c")
        read = {field: batch[field] for field in fields}
        getattr(batch, source)()
        return read

    def put():
        return store.put(block(1) | {"reward": np.full((4, 20 * page // 4), 2, np.uint8), "y": block(3)["x"]})

    for source in ("ack", "release", "get"):
        ids = put()
        read = columns(source, ids)
        store.drop(ids)
        del read["x"]
        assert store.stats()["used_bytes"] == BLOCK_BYTES + 20 * page
        del read["y"]
        assert store.stats()["used_bytes"] == 20 * page
        store.drop(put())
        assert (read.pop("reward") == 2).all()
        assert store.stats()["used_bytes"] == 0

    put()
    with store.take("c") as batch:
        reward = batch["reward"]
    assert store.stats()["used_bytes"] == reward.nbytes


def test_a_small_column_goes_by_the_next_call_and_a_large_one_at_once(create, name):
    page, fields = 4096, {"small": 1, "large": 20, "kept": 2}
    store = create(c=hr.Consumer(list(fields), 1), memory="32MiB")
    with hr.attach(name) as producer:
        producer.put({field: np.ones((1, pages * page), np.uint8) for field, pages in fields.items()})
    with hr.attach(name) as reader:
        with reader.take("c") as batch:
            views = {field: batch[field] for field in fields}
        del views["large"]
        wait_until(lambda: store.stats()["used_bytes"] == 3 * page)
        del views["small"]
        reader.advance(1)
        assert store.stats()["used_bytes"] == 2 * page
        assert views.pop("kept").all()
        wait_until(lambda: store.stats()["used_bytes"] == 0)


def test_arrays_that_a_forked_child_inherits_never_change(store, script):
    store.put(block(7))
    store.put(block(8))
    parent = script("""
        store = hr.attach(name)
        with store.take("c") as batch:
            acked = batch["x"]
        batch = store.take("c")
        held = batch["x"]
        if os.fork() == 0:
            input()
            store.stats()
            print(np.unique(acked), np.unique(held))
            sys.exit()
        del acked, held
        batch.ack()
        store.close()
        print("closed")
        os.wait()
    """)
    parent.expect("closed")
    for _ in range(4):
        store.put(block(255), timeout=0)
    print(file=parent.stdin, flush=True)
    parent.expect("[7] [8]")


def test_a_ragged_that_has_outgrown_its_values_is_refused(store):
    offsets = np.array([0, 2, 4])
    ragged = hr.Ragged(np.arange(4), offsets)
    offsets[2] = 9
    with pytest.raises(hr.BadInput, match="no longer agree"):
        store.put({"x": ragged})


def test_a_view_is_read_only_and_no_copy(store):
    ids = store.put(block(7))
    view = store.take("c")["x"]
    assert np.shares_memory(view, store.get(ids, ["x"])["x"])
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 0
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True
    store.amend(ids, block(8))
    assert (view == 7).all()


def test_a_view_outlives_close_and_the_store(store, name):
    store.put(block(7))
    with hr.attach(name) as reader:
        view = by_ack(reader, None)
    assert store.stats()["used_bytes"] == 0
    churn(store)
    store.put(block(8))
    held = store.take("c")["x"]
    store.close()
    assert (view == 7).all()
    assert (held == 8).all()


def test_a_store_that_views_have_filled_says_so(store):
    views = [by_ack(store, store.put(block(value))) for value in range(4)]
    with pytest.raises(hr.StoreFull, match=r"cannot drain.*Views that readers still hold keep 1\.0 MiB"):
        store.put(block(4))
    assert [view[0, 0] for view in views] == [0, 1, 2, 3]


def test_views_give_back_their_pages_while_the_thread_that_took_them_waits(create, name):
    store = create(memory="1MiB")
    views, hoarded = [], []

    def hoard_and_wait():
        views.extend(by_ack(store, store.put(block(value))) for value in range(4))
        hoarded.append(True)
        return store.take("c")["x"][0, 0]

    taking = in_thread(hoard_and_wait)
    wait_until(lambda: hoarded)
    views.clear()
    with hr.attach(name) as producer:
        producer.put(block(9), timeout=PATIENCE_S)
    assert taking.result(PATIENCE_S) == 9
