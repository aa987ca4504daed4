"""A plugin under which `hr.create` and `hr.attach` give remote clients, here and in scripts, for any test to run on."""

import functools
import inspect

import pytest

import headrace as hr
import support
from headrace._lifetime import Lifetime
from headrace._place import Place

# A gateway takes three times as long to start with it.
OVER_TLS = {
    "test_threads_share_a_store_and_each_others_batches",
    "test_cancelling_at_any_moment_loses_nothing",
    "test_ctrl_c_swallows_no_batch_that_an_ack_has_brought",
    "test_a_signal_handler_can_use_the_store_during_a_wait",
}
LOCAL_TESTS = {
    # They look at the files or the slab.
    "test_threads_that_have_ended_leave_their_clients_to_new_ones",
    "test_chunks_are_read_in_place_and_are_otherwise_like_any_ragged",
    "test_a_value_is_read_in_place_and_freed_once_replaced_and_unreferenced",
    "test_a_write_to_a_published_tensor_is_stopped_and_explained",
    "test_a_reader_keeps_its_value_through_the_hosts_death_and_not_past_its_own",
    "test_a_page_keeps_its_values_only_while_it_is_referred_to",
}


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if item.originalname in LOCAL_TESTS])
    items[:] = [item for item in items if item.originalname not in LOCAL_TESTS]


class Creator:
    """What a remote client's lifetime needs of a host."""

    def __init__(self, store):
        self.fail, self.close = store._lifetime._host.fail, store.close


def create(name, create_locally=hr.create, **options):
    store = create_locally(name, listen=0, **options)
    lifetime = Lifetime(Place(None, store._lifetime.place.entrance), Creator(store))
    return hr._opening._open(lifetime, 30)


def attach(name, timeout=30, attach_locally=hr.attach):
    with attach_locally(name, timeout) as store:
        address, token = store.address, store.token
    return attach_locally(name, timeout) if address is None else attach_locally(address, timeout, token=token)


@pytest.fixture(scope="module", autouse=True)
def remote_stores():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hr, "create", create)
        patch.setattr(hr, "attach", attach)
        patch.setattr(support, "PRELUDE", f"{support.PRELUDE}{inspect.getsource(attach)}hr.attach = attach\n")
        yield


@pytest.fixture(autouse=True)
def tls_for_some(request, monkeypatch):
    if request.node.originalname in OVER_TLS:
        monkeypatch.setattr(hr, "create", functools.partial(create, tls=True))
