"""Makes `hr.create` and `hr.attach` give handles to stores on the first node, so that the scenarios run remotely."""

import sys
from pathlib import Path

import pytest
import ray
from headrace.ray._address import Address
from headrace.ray._handle import Handle

import headrace as hr
import support
from cluster.nodes import FIRST, on_first

# The host logs on its own node, and a script would be no part of the cluster. test_deaths.py has their like.
LOCAL_FIXTURES = {"caplog", "script"}
LOCAL_TESTS = {
    # They look at the files or the slab, or need no store.
    "test_names_are_any_text",
    "test_threads_that_have_ended_leave_their_clients_to_new_ones",
    "test_chunks_are_read_in_place_and_are_otherwise_like_any_ragged",
    "test_a_value_is_read_in_place_and_freed_once_replaced_and_unreferenced",
    "test_a_page_keeps_its_values_only_while_it_is_referred_to",
    "test_a_bad_spec_is_refused_and_leaves_nothing",
    # Ray does not survive a fork.
    "test_dataloader_workers_can_use_a_store_but_not_a_dataset",
    # Thousands of calls, which take too long at milliseconds each.
    "test_tasks_run_a_pipeline_through_a_store_that_is_full",
    "test_the_ring_and_the_slab_wrap",
}


def is_scenario(item):
    return item.path.parent.name != "cluster"


def pytest_collection_modifyitems(config, items):
    local = [
        item
        for item in items
        if is_scenario(item) and (item.originalname in LOCAL_TESTS or LOCAL_FIXTURES & set(item.fixturenames))
    ]
    config.hook.pytest_deselected(items=local)
    items[:] = [item for item in items if item not in local]


@pytest.fixture(scope="session", autouse=True)
def cluster():
    ray.init()
    yield
    ray.shutdown()


@ray.remote(**FIRST)
class Creator:
    """One actor for every scenario's store, since an actor for each would take three times as long."""

    def __init__(self):
        self.stores = {}
        support.start_hosts_quickly()

    def create(self, name, options):
        try:
            store = self.stores[name] = hr.create(name, **options)
        except hr.Error as error:
            return error
        return Address.here(store._lifetime.directory)

    def fail(self, name, reason):
        self.stores[name]._lifetime._host.fail(reason)

    def close(self, name):
        self.stores.pop(name).close(drain=False)  # The scenario's own handles would count as other processes.


@pytest.fixture(scope="session")
def creator(cluster):
    return Creator.remote()


@pytest.fixture(scope="module", autouse=True)
def remote_stores(creator):
    addresses, attach_locally = {}, hr.attach

    class Owner:
        def __init__(self, name):
            self.close = lambda **_: ray.get(creator.close.remote(name))
            self.fail = lambda reason: ray.get(creator.fail.remote(name, reason))

    def create(name, **options):
        if options.get("restore"):
            options["restore"] = Path(options["restore"]).absolute()
        address = addresses[name] = ray.get(creator.create.remote(name, options))
        if isinstance(address, hr.Error):
            raise address
        assert not address.directory.exists()
        return Handle(address, Owner(name))

    def attach(name, **options):
        return Handle(addresses[name]) if name in addresses else attach_locally(name, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hr, "create", create)
        patch.setattr(hr, "attach", attach)
        yield


def pytest_configure():
    """Before the scenarios import it."""
    support.cli = lambda *arguments: on_first(support.output_of, sys.executable, "-m", "headrace", *arguments)
