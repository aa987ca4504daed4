"""A job is on one store or the other, and one that asks for Headrace gets it or fails."""

import subprocess
import sys
import urllib.request

import pytest
import ray
import transfer_queue as tq
from omegaconf import OmegaConf

import headrace as hr
from cluster.nodes import FIRST, SECOND, Worker, inside
from headrace.transfer_queue import _stand_in
from on_verl.stores import HEADRACE, await_no_store, config_of, using
from support import wait_until

WITH_A_BROKEN_PACKAGE = """
import sys
sys.modules["headrace._core"] = None
import verl, transfer_queue
transfer_queue.init({"backend": {"storage_backend": "Headrace"}})
"""


def test_a_worker_is_refused_until_it_has_the_plug_in_and_then_follows_each_store(job):
    def bare_init(_):
        import transfer_queue  # noqa: PLC0415

        transfer_queue.init()
        return transfer_queue.kv_list()

    def load_verl_and_close(_):
        import transfer_queue  # noqa: PLC0415
        import verl  # noqa: F401, PLC0415

        transfer_queue.init()
        transfer_queue.close()

    worker = Worker.options(**FIRST).remote()
    with using(HEADRACE):
        tq.kv_put("a", "first", tag={})
        with pytest.raises(RuntimeError, match="this job keeps its samples in Headrace"):
            inside(worker, bare_init)
        inside(worker, load_verl_and_close)
        assert inside(worker, bare_init) == tq.kv_list() == {"first": {"a": {}}}
    with using(HEADRACE):
        tq.kv_put("b", "second", tag={})
        assert inside(worker, bare_init) == {"second": {"b": {}}}


def test_the_death_of_the_process_that_made_the_store_fails_the_others(job):
    def create(_):
        import transfer_queue  # noqa: PLC0415
        import verl  # noqa: F401, PLC0415

        transfer_queue.init(HEADRACE)

    def is_refused():
        try:
            tq.kv_put("a", "p", tag={})
        except hr.UpstreamLost as error:
            return "made the store has died" in str(error)
        return False

    creator = Worker.options(**SECOND).remote()
    inside(creator, create)
    tq.init()
    assert not is_refused()
    ray.kill(creator)
    wait_until(is_refused)
    await_no_store()
    with pytest.raises(hr.UpstreamLost, match="has died"):
        tq.init()
    tq.close()


def test_a_job_that_is_on_transfer_queue_cannot_ask_for_headrace(job):
    controller = Worker.options(name="TransferQueueController", namespace="transfer_queue").remote()
    with pytest.raises(RuntimeError, match="already runs TransferQueue's own controller"):
        tq.init(HEADRACE)
    ray.kill(controller)
    await_no_store()


def test_a_plug_in_that_cannot_load_fails_the_job_that_asks_for_it():
    result = subprocess.run([sys.executable, "-c", WITH_A_BROKEN_PACKAGE], capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert "Headrace was asked for, and its plug-in did not load: ModuleNotFoundError" in result.stderr


@pytest.mark.parametrize(
    ("settings", "says"), [({"memroy": "1GiB"}, "no setting.*memroy"), ({"memory": "a"}, "`a` is not a size")]
)
def test_a_bad_setting_is_named_and_leaves_nothing_behind(job, settings, says):
    with pytest.raises(hr.BadInput, match=says):
        tq.init(config_of(**settings))
    assert _stand_in.find() is None


def test_a_second_job_on_the_machine_has_a_store_of_its_own(job):
    with hr.create("transfer-queue", consumers={}, retain=["*"], capacity=1, memory="1MiB") as other, using(HEADRACE):
        tq.kv_put("a", "train", tag={})
        assert other.stats()["size"] == 0


def test_metrics_are_served_where_the_endpoint_says(job):
    with using(OmegaConf.merge(HEADRACE, {"metrics": {"enabled": True, "port": 0}})):
        assert b"headrace_" in urllib.request.urlopen(f"http://{tq.get_metrics_endpoint()}/metrics").read()
