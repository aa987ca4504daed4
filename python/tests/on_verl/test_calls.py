"""What a comparison with TransferQueue cannot show."""

import asyncio

import pytest
import torch
import transfer_queue as tq
from tensordict import NonTensorStack, TensorDict

import headrace as hr
from on_verl.random_calls import plain
from on_verl.stores import config_of, using
from support import PATIENCE_S, in_thread

START_OF_A_PICKLE = b"\x80\x05\x95"


@pytest.fixture(scope="module")
def store(job):
    with using(config_of(memory="16MiB")):
        yield tq.get_client()._table.store


@pytest.fixture(autouse=True)
def emptied(store):
    for partition in store.partitions:
        store.clear(partition)


def test_values_keep_their_types_and_only_those_with_no_other_encoding_are_pickled(store):
    values = [(1, ("two", None)), 2**70, {"ids": torch.arange(3), 4: b"five"}, {"a", "set"}, ("with", range(2))]
    keys = [str(row) for row in range(len(values))]
    tq.kv_batch_put(keys, "p", TensorDict({"x": NonTensorStack(*values)}, len(keys)))
    assert plain(list(tq.kv_batch_get(keys, "p")["x"])) == plain(values)
    stored = store.get(store.find(f"p/{key}" for key in keys), ["x:object"])["x:object"]
    assert [START_OF_A_PICKLE in value for value in stored] == [False, False, False, True, True]


def test_a_tensor_is_the_callers_to_write_to():
    tq.kv_put("a", "p", {"tokens": torch.arange(3), "reward": torch.tensor(1.0), "inputs": {"grid": torch.ones(2)}})
    first = tq.kv_batch_get("a", "p")
    before = plain(first)
    for tensor in (first["tokens"].values(), first["reward"], first["inputs"][0]["grid"]):
        tensor.zero_()
    assert plain(tq.kv_batch_get("a", "p")) == before != plain(first)


def test_a_field_may_change_its_type():
    tq.kv_batch_put(["a", "b"], "p", TensorDict({"x": torch.ones(2, 3)}, 2))
    tq.kv_put("b", "p", {"x": "text"})
    assert plain(list(tq.kv_batch_get(["b", "a"], "p")["x"])) == plain(["text", torch.ones(3)])
    tq.kv_put("b", "p", {"x": torch.zeros(1)})
    assert [row.tolist() for row in tq.kv_batch_get(["b", "a"], "p")["x"]] == [[0], [1, 1, 1]]


def test_tags_from_writers_at_once_all_stay():
    def tag(name):
        for count in range(1, 201):
            tq.kv_put("a", "p", tag={name: count})

    for writer in [in_thread(lambda name=name: tag(name)) for name in "xyz"]:
        writer.result(PATIENCE_S)
    assert tq.kv_list() == {"p": {"a": {"x": 200, "y": 200, "z": 200}}}


def test_a_listing_with_a_finished_prompt_has_its_rollouts():
    def write():
        for prompt in prompts:
            tq.kv_put(f"{prompt}_0", "p", tag={})
            tq.kv_put(prompt, "p", tag={"status": "finished"})

    prompts = list(map(str, range(600)))
    tq.kv_batch_put(prompts, "p", tags=[{"status": "running"}] * len(prompts))
    writer = in_thread(write)
    while not writer.done():
        listed = tq.kv_list()["p"]
        assert all(f"{key}_0" in listed for key, tags in listed.items() if tags.get("status") == "finished")
    writer.result()


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: tq.get_client().get_meta(["x"], 1, "p"), "get_meta"),
        (lambda: asyncio.run(tq.get_client().async_put(TensorDict({}, 1), partition_id="p")), "put without metadata"),
        (lambda: tq.kv_put("a", "p", {"x": 1}, data_parser=dict), "data_parser"),
        (lambda: tq.StreamingDataset(), "StreamingDataset"),
    ],
)
def test_a_call_that_verl_does_not_make_is_refused_by_name(call, name):
    with pytest.raises(NotImplementedError, match=name):
        call()


def test_a_checkpoint_that_is_refused_changes_nothing(tmp_path):
    tq.kv_put("saved", "p", {"x": torch.ones(1000)})
    tq.save_checkpoint(tmp_path)
    tq.kv_put("later", "p", {"x": torch.zeros(2)})
    before = plain([tq.kv_list(), tq.kv_batch_get(["saved", "later"], "p")])
    snapshot = tmp_path / "headrace.snapshot"
    snapshot.write_bytes(snapshot.read_bytes()[:-100])
    with pytest.raises(hr.BadInput, match="snapshot"):
        tq.load_checkpoint(tmp_path)
    (tmp_path / "controller_state.pkl").touch()
    with pytest.raises(RuntimeError, match="saved by TransferQueue's own storage"):
        tq.load_checkpoint(tmp_path)
    assert plain([tq.kv_list(), tq.kv_batch_get(["saved", "later"], "p")]) == before


def test_a_save_that_fails_leaves_no_checkpoint(tmp_path):
    with pytest.raises(TypeError):
        tq.save_checkpoint(tmp_path / "step", metadata={"not JSON": object()})
    assert not list(tmp_path.iterdir())
