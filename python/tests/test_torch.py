import copy
import itertools
import pickle
import signal
import threading

import numpy as np
import pytest

import headrace as hr
from headrace._values._dtypes import NUMBER_TYPES
from support import PATIENCE_S, SMALL, counters, drain, in_thread, wait_until

torch = pytest.importorskip("torch")
tensordict = pytest.importorskip("tensordict")

from headrace.torch import Dataset  # noqa: E402

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]


def bits(tensor):
    return tensor.dtype, tensor.shape, tensor.device.type, tensor.detach().contiguous().view(torch.uint8).tolist()


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("device", DEVICES)
def test_tensors_come_back_with_the_same_types_shapes_and_bits(create, device):
    grid = torch.arange(12.0, device=device).reshape(3, 4)
    special = torch.tensor([[torch.nan, torch.inf], [-torch.inf, -0.0], [1e-40, 1]], device=device)
    dense = {name: grid.to(getattr(torch, name))[:, ::2] for name in NUMBER_TYPES}
    dense |= {"special": special.bfloat16(), "transposed": grid.T[1:], "learnt": grid.clone().requires_grad_() * 2}
    rows = [special.bfloat16()[:length] for length in (2, 0, 3)]
    ragged = {
        "list": rows,
        "jagged": torch.nested.nested_tensor(rows, layout=torch.jagged),
        "strided": torch.nested.nested_tensor(rows),
        "narrowed": torch.nested.narrow(
            special.bfloat16().repeat(3, 1, 1), 1, 0, torch.tensor([2, 0, 3], device=device), torch.jagged
        ),
    }
    images = [grid[:1], grid[:, :2], grid]
    store = create(
        c=hr.Consumer([*dense, *ragged, "scalars", "images", "text"], 3),
        fields={"images": hr.Field("float32", [None, None])},
    )
    store.put(dense | ragged | {"scalars": list(special.bfloat16()[:, 0]), "images": images, "text": ["a", "b", "c"]})

    with store.take("c") as batch:
        batch.torch(device)["float32"].zero_()
        tensors = batch.torch(device)
    for name, expected in (dense | {"scalars": special.bfloat16()[:, 0]}).items():
        assert bits(tensors[name]) == bits(expected), name
    for name in ragged:
        assert tensors[name].layout == torch.jagged
        assert list(map(bits, tensors[name].unbind())) == list(map(bits, rows)), name
    assert list(map(bits, tensors["images"])) == list(map(bits, images))
    assert tensors["text"] == ["a", "b", "c"]


def test_a_tensordict_and_tensors_as_ids_and_masks(create):
    store = create(c=hr.Consumer(["x", "text"], 4))
    text = tensordict.NonTensorStack(*"abcd")
    ids = store.put(tensordict.TensorDict({"x": torch.arange(4), "text": text}, batch_size=[4]))
    store.amend(torch.from_numpy(ids[:1]), {"x": torch.tensor([9])})
    batch = store.take("c")
    assert batch["text"] == ["a", "b", "c", "d"]
    batch.ack(retry=batch.torch()["x"] > 2)
    assert drain(store) == [[9, 3]]

    for values, cause in [
        (torch.zeros(2, dtype=torch.complex64), "no type for complex64"),
        (torch.zeros(2, dtype=torch.float8_e4m3fn), "float8_e4m3fn.*cannot be stored"),
        (torch.eye(2).to_sparse(), "sparse.*cannot be stored"),
        (torch.zeros(2, device="meta"), "meta.*cannot be stored"),
        (torch.tensor(1), "this is one value"),
    ]:
        with pytest.raises(hr.BadInput, match=f"field `bad`: .*{cause}"):
            store.put({"bad": values})


@pytest.mark.parametrize("lengths", [(2, 4), (3, 3), (2,)])
def test_a_jagged_tensor_can_vary_in_any_dimension(create, lengths):
    rows = [torch.arange(3 * length).reshape(3, length) + 100 * row for row, length in enumerate(lengths)]
    offsets = torch.tensor([0, *lengths]).cumsum(0)
    columns = {
        "last": torch.nested.nested_tensor_from_jagged(torch.cat(rows, 1), offsets, jagged_dim=2),
        "transposed": torch.nested.nested_tensor([row.T for row in rows], layout=torch.jagged).transpose(1, 2),
    }
    store = create(c=hr.Consumer(list(columns), len(rows) + 1))
    store.put(columns)
    store.put({name: [rows[0][:, :1]] for name in columns})
    for found in store.take("c").torch().values():
        assert list(map(bits, found)) == list(map(bits, [*rows, rows[0][:, :1]]))


def test_tensors_have_no_nulls_unless_they_are_filled(create):
    store = create(c=hr.Consumer(["text", "obs", "count", "tokens"], 2, optional=["unwritten"]))
    half = torch.ones(2, dtype=torch.bfloat16)
    store.put({"text": ["a", None], "obs": {"pos": [half, None]}, "count": [None, 3], "tokens": [[1, 2], None]})
    store.seal()
    batch = store.take("c")
    with pytest.raises(hr.BadInput, match=r"field `obs\.pos` is null in row 1.*fill="):
        batch.torch()
    with pytest.raises(hr.BadInput, match="field `count` is null in row 0"):
        batch.tensordict(fill={"obs.pos": 0})
    with pytest.raises(hr.BadInput, match=r"field `count`: int64 cannot hold the fill 0\.5"):
        batch.torch(fill=0.5)
    batch.release()
    (tensors,) = Dataset(store, "c", fill=-1)
    assert (tensors["text"], tensors["count"].tolist(), tensors["unwritten"].tolist()) == (
        ["a", None],
        [-1, 3],
        [-1, -1],
    )
    assert [row.tolist() for row in tensors["tokens"].unbind()] == [[1, 2], []]
    assert list(map(bits, tensors["obs"]["pos"].unbind())) == [bits(half), bits(half[:0])]


def test_a_lazy_stack_can_have_rows_that_differ(create):
    store = create(c=hr.Consumer(["same", "tokens", "note"], 2))
    first = tensordict.TensorDict({"same": torch.ones(1), "tokens": torch.arange(2)})
    second = tensordict.TensorDict({"same": torch.ones(1), "tokens": torch.arange(1), "note": "cut"})
    store.put(tensordict.lazy_stack([first, second]))
    batch = store.take("c")
    assert (batch["same"].shape, batch["tokens"].lengths.tolist(), batch["note"]) == ((2, 1), [2, 1], [None, "cut"])


def test_a_nested_tensordict_comes_back_as_it_went(create):
    chats = [[{"role": "user", "content": "hi"}], [{"image": b"png"}, {}]]
    camera = {"rgb": torch.ones(2, 3, dtype=torch.uint8), "name": tensordict.NonTensorStack("left", "right")}
    tokens = torch.nested.nested_tensor([torch.arange(2), torch.arange(3)], layout=torch.jagged)
    given = tensordict.TensorDict({"obs": {"pos": torch.eye(2), "camera": camera}, "tokens": tokens}, [2])
    given["chat"] = tensordict.NonTensorStack(*map(tensordict.NonTensorData, chats))
    store = create(c=hr.Consumer(["obs", "tokens", "chat"], 2), shares=hr.Consumer(["obs", "chat"], 4, ranks=4))
    for _ in range(2):
        store.put(given)
        with store.take("c") as batch:
            given = batch.tensordict()
        assert given.batch_size == given["obs", "camera"].batch_size == (2,)
        assert bits(given["obs", "pos"]) == bits(torch.eye(2))
        assert bits(given["obs", "camera", "rgb"]) == bits(camera["rgb"])
        assert (given.get(("obs", "camera", "name")).tolist(), given.get("chat").tolist()) == (["left", "right"], chats)
        assert [row.tolist() for row in given["tokens"].unbind()] == [[0, 1], [0, 1, 2]]
    store.drop(batch.ids)
    store.seal()
    empty = store.take("shares", rank=3).tensordict()
    assert (empty.batch_size, empty["obs", "camera", "rgb"].shape) == ((0,), (0, 3))


@pytest.mark.parametrize("device", DEVICES)
def test_a_dataset_prepares_the_next_batch_and_acks_after_the_step(create, device):
    store = create()
    store.put({"x": range(10)})
    store.seal()
    steps = []
    for step, tensors in enumerate(torch.utils.data.DataLoader(Dataset(store, "c", device), batch_size=None)):
        wait_until(lambda step=step: counters(store)["lent"] == [8, 6, 2][step])
        assert (counters(store)["acked"], tensors["x"].device.type) == (4 * step, device)
        steps.append(tensors["x"].tolist())
    assert steps == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    store.join(0)


@pytest.mark.parametrize("samples", [4, 8])
def test_leaving_a_dataset_early_gives_back_what_it_held(create, samples):
    store = create()
    store.put({"x": range(samples)})
    for _ in Dataset(store, "c"):
        wait_until(lambda: counters(store)["lent"] == samples)
        break
    assert counters(store)["ready"] == samples
    drain(store)
    assert counters(store)["redelivered"] == 4


def test_a_dataset_stays_for_a_batch_that_another_worker_gives_back(create, name):
    store = create()
    store.put({"x": range(8)})
    store.seal()
    with hr.attach(name) as other:
        _held = other.take("c")
        training = in_thread(lambda: [tensors["x"].tolist() for tensors in Dataset(store, "c")])
        wait_until(lambda: counters(store)["acked"] == 4)
    assert training.result(PATIENCE_S) == [[4, 5, 6, 7], [0, 1, 2, 3]]


def test_a_dataset_checks_the_batch_that_it_prepared(create):
    store = create(c=hr.Consumer(["x"], 1, max_staleness=0, max_deliveries=1))
    store.put({"x": [0, 1]}, version=0)
    ids = store.put({"x": [2, 3]}, version=1)
    store.put({"x": [4, 5]}, partition="val")
    store.put({"x": [6]})
    store.seal()
    spoilers = [lambda: store.advance(1), lambda: store.drop(ids[1:]), lambda: store.clear("val")]
    steps = []
    for tensors in Dataset(store, "c"):
        steps.append(tensors["x"].item())
        if spoilers:
            wait_until(lambda: counters(store)["lent"] == 2)
            spoilers.pop(0)()
    assert steps == [0, 2, 4, 6]


def test_ranks_stay_in_step_when_a_prepared_share_goes_stale(create):
    store = create(c=hr.Consumer(["x"], 2, ranks=2, max_staleness=0))
    store.put({"x": [0, 1, 2]}, version=0)
    store.put({"x": [3, 4, 5]}, version=1)
    store.seal()
    steps = []
    for shares in zip(*(Dataset(store, "c", rank=rank) for rank in (0, 1)), strict=False):
        steps.append([share["x"].tolist() for share in shares])
        wait_until(lambda: len(steps) > 1 or counters(store)["lent"] == 4)
        store.advance(1)
        if len(steps) == 3:
            break
    assert steps == [[[0], [1]], [[], [3]], [[4], [5]]]


class Rollouts(torch.utils.data.Dataset):
    def __init__(self, store):
        self.store = store

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.store.put({"x": [index]})


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_dataloader_workers_can_use_a_store_but_not_a_dataset(create):
    store = create()
    assert len(list(torch.utils.data.DataLoader(Rollouts(store), num_workers=1))) == 4
    with pytest.raises(hr.BadInput, match="would ack batches that were never trained on"):
        next(iter(torch.utils.data.DataLoader(Dataset(store, "c"), batch_size=None, num_workers=1)))
    assert drain(store) == [[0, 1, 2, 3]]


def test_a_thread_that_raises_in_its_loop_is_lost(create, monkeypatch):
    monkeypatch.setattr(threading, "excepthook", lambda _: None)
    store = create(grace=0.1)
    store.put({"x": range(8)})

    def train():
        for _ in Dataset(store, "c"):
            raise OverflowError("the loss")

    threading.Thread(target=train).start()
    with pytest.raises(hr.UpstreamLost, match=r"worked for c.*OverflowError: the loss"):
        store.join(PATIENCE_S)
    assert drain(store) == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_a_loop_ends_though_its_partition_is_cleared_during_the_last_step(create):
    store = create()
    store.put({"x": range(4)}, partition="val")
    store.seal("val")
    steps = iter(Dataset(store, "c", partition="val"))
    assert next(steps)["x"].tolist() == [0, 1, 2, 3]
    store.clear("val")
    assert in_thread(lambda: list(steps)).result(PATIENCE_S) == []


def test_ragged_fields_can_be_padded_and_masked(create):
    store = create(c=hr.Consumer(["prompt", "obs", "even", "x"], 2))
    store.put({"prompt": [[1, 2], [3]], "obs": {"path": [[0.5], None]}, "even": np.ones((2, 1)), "x": [1, 2]})
    batch = store.take("c")
    tensors = batch.torch(pad="left", fill=-1)
    assert list(tensors) == ["prompt", "prompt.mask", "obs", "even", "x"]
    assert (tensors["prompt"].tolist(), tensors["prompt.mask"].tolist()) == ([[1, 2], [-1, 3]], [[1, 1], [0, 1]])
    assert (tensors["obs"]["path"].tolist(), tensors["obs"]["path.mask"].tolist()) == ([[0.5], [-1]], [[1], [0]])
    tensors = batch.tensordict(pad={"prompt": "right", "even": "left"}, length=3, fill={"obs.path": 0})
    assert (tensors["prompt"].tolist(), tensors["even"].tolist()) == ([[1, 2, 0], [3, 0, 0]], [[0, 0, 1]] * 2)
    assert tensors["obs", "path"].offsets().tolist() == [0, 1, 1]
    first, second = batch.minibatches(1)
    assert first.torch(length=2)["obs"]["path"].tolist() == [[0.5, 0]]
    assert second.tensordict(pad="left", fill=0)["prompt"].tolist() == [[3]]
    for options, cause in [
        ({"pad": True}, "pad must be one of 'left', 'right'"),
        ({"pad": {"promt": "left"}}, "`promt` cannot be padded, since it is not among"),
        ({"pad": {"x": "left"}}, "`x` cannot be padded, since its rows are not arrays"),
        ({"length": 1}, "field `prompt`: row 0 has a length of 2"),
    ]:
        with pytest.raises(hr.BadInput, match=cause):
            batch.torch(fill=0, **options)


def loader(dataset):
    return torch.utils.data.DataLoader(dataset, batch_size=None)


def relayed(dataset):
    """As a progress bar does."""
    for item in dataset:  # noqa: UP028
        yield item


@pytest.mark.parametrize("wrap", [iter, loader])
def test_an_item_is_a_dict_that_answers_for_its_batch(create, wrap):
    store = create(c=hr.Consumer(["tokens", "text"], 3, outputs=["y"], replicas=1), d=hr.Consumer(["y"], 3))
    ids = store.put(
        {"tokens": [[1], [2, 3], [4, 5, 6]], "text": list("xyz")}, keys=list("abc"), groups=[7] * 3, version=2
    )
    store.seal()
    for item in wrap(Dataset(store, "c", rank=0, replica=0)):
        assert (item.ids.tolist(), item.keys, item.step) == (ids.tolist(), ["a", "b", "c"], 0)
        assert (item.groups.tolist(), item.versions.tolist()) == ([7] * 3, [2] * 3)
        assert list(item.keys()) == list({**item}) == list(copy.copy(item)) == ["tokens", "text"]
        item["advantage"], item["beta"] = torch.tensor([0.0, 1.0, 2.0]), 0.1
        parts = list(item.minibatches(max_tokens=4, shuffle=True, seed=3, epochs=2))
        assert sorted(key for part in parts for key in part.keys) == list("aabbcc")
        for part in parts:
            assert [len(row) - 1 for row in part["tokens"].unbind()] == part["advantage"].tolist() == part.rows.tolist()
            assert (part["text"], part["beta"]) == (["xyz"[row] for row in part.rows], 0.1)
        item.ack({"y": item["advantage"]}, drop=[False, True, False])
        del item["tokens"], item["advantage"]
        assert pickle.loads(pickle.dumps(item)) == {"text": list("xyz"), "beta": 0.1}
    assert drain(store, "d", "y") == [[0, 2]]


def test_replicas_of_a_dataset_get_the_same_shares(create):
    store = create(c=hr.Consumer(["tokens"], 2, replicas=2))
    store.put({"tokens": [[1], [2, 3], [4]]})
    store.seal()

    def train(replica):
        return [item["tokens"].tolist() for item in Dataset(store, "c", rank=0, replica=replica, pad="left")]

    replicas = [in_thread(lambda replica=replica: train(replica)) for replica in (0, 1)]
    assert [each.result(PATIENCE_S) for each in replicas] == [[[[0, 1], [2, 3]], [[4]]]] * 2


@pytest.mark.parametrize("wrap", [iter, loader, relayed])
def test_islice_neither_repeats_nor_loses_a_batch(create, wrap):
    store = create(c=hr.Consumer(["x"], 1))
    store.put({"x": range(6)})
    store.seal()
    dataset = Dataset(store, "c")
    assert next(iter(wrap(dataset)))["x"].item() == 0
    steps = [item["x"].item() for _ in range(2) for item in itertools.islice(wrap(dataset), 2)]
    steps += [item["x"].item() for item, _ in zip(wrap(dataset), range(1), strict=False)]
    assert (steps, drain(store)) == ([0, 1, 2, 3, 4], [[5]])


def test_a_step_that_raises_or_breaks_gives_its_batch_back(create):
    store = create()
    store.put({"x": range(4)})
    dataset = Dataset(store, "c")

    def step(item):
        raise OverflowError(item["x"].tolist())

    def in_the_body():
        for item in itertools.islice(dataset, 1):
            step(item)

    def in_an_inner_loop():
        for item in dataset:
            for _ in map(step, [item]):
                pass

    def in_a_map():
        for _ in map(step, dataset):
            pass

    for loop in (in_the_body, in_an_inner_loop, in_a_map):
        with pytest.raises(OverflowError, match=r"\[0, 1, 2, 3\]"):
            loop()
        wait_until(lambda: counters(store)["ready"] == 4)
    for item in dataset:
        if item["x"].any():
            break
    assert drain(store) == [[0, 1, 2, 3]]


@pytest.mark.parametrize("wrap", [iter, loader])
def test_a_snapshot_in_the_loop_counts_the_steps_that_were_trained_on(create, name, tmp_path, wrap):
    store = create(c=hr.Consumer(["x"], 1))
    store.put({"x": range(3)})
    store.seal()

    def save(*_):
        store.snapshot(tmp_path / "snapshot")
        acked.append(counters(store)["acked"])

    earlier_handler = signal.signal(signal.SIGUSR1, save)
    for step, item in enumerate(wrap(Dataset(store, "c"))):
        acked = []
        save()
        assert item["x"].item() == step
        in_thread(save).result(PATIENCE_S)
        signal.raise_signal(signal.SIGUSR1)
        try:
            raise OverflowError
        except OverflowError:
            save()
        save()
        item.ack()
        assert acked == [step] * 4 + [step + 1]
        if step == 1:
            break
    signal.signal(signal.SIGUSR1, earlier_handler)
    options = {"consumers": {"c": hr.Consumer(["x"], 1)}, "restore": tmp_path / "snapshot"}
    with hr.create(f"{name}-restored", **options, **SMALL) as restored:
        assert drain(restored) == [[2]]
