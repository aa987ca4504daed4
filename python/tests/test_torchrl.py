"""TorchRL's own buffer is the model."""

import contextlib
import copy
import functools
import gc
import itertools
import multiprocessing
import pickle

import numpy as np
import pytest

import headrace as hr
from support import kill_host, wait_until

pytest.importorskip("torchrl")

import torch
from tensordict import NonTensorStack, TensorDict
from torchrl import collectors, data, envs

from headrace.torchrl import ReplayBuffer

SIZE = 24


@pytest.fixture
def make():
    torch.manual_seed(0)
    np.random.seed(0)
    with contextlib.ExitStack() as stack:
        yield lambda *size, **options: stack.enter_context(contextlib.closing(ReplayBuffer(*size, **options)))


@pytest.fixture
def pair(make):
    """Ours and TorchRL's, from the same arguments."""

    def both(size=SIZE, ndim=1, **options):
        return [
            kind(storage=data.LazyTensorStorage(size, ndim=ndim), **copy.deepcopy(options))
            for kind in (make, data.TensorDictReplayBuffer)
        ]

    return both


def items(first, count):
    """Each has its own `n`."""
    n = torch.arange(first, first + count)
    following = {"reward": torch.randn(count, 1, dtype=torch.float64), "done": torch.rand(count, 1) < 0.2}
    pixels, half = torch.randint(256, (count, 3, 5), dtype=torch.uint8), torch.randn(count, 3).bfloat16()
    return TensorDict({"n": n, "pixels": pixels, "half": half, "next": following}, [count])


def distinct(drawn):
    """One row for each `n`, in its order, less the index."""
    drawn = drawn.exclude("index").reshape(-1)
    return drawn[torch.from_numpy(np.unique(drawn["n"], return_index=True)[1])]


def assert_same(ours, theirs):
    assert ours.batch_size == theirs.batch_size
    torch.testing.assert_close(ours.to_dict(), theirs.to_dict())


def assert_draws_alike(ours, theirs):
    """So many draws miss no item."""
    drawn, model = ours.sample(100 * SIZE), theirs.sample(100 * SIZE)
    assert (drawn.batch_size, drawn.device, drawn["index"].shape) == (model.batch_size, model.device, model.batch_size)
    assert_same(distinct(drawn), distinct(model))
    assert torch.equal(ours[drawn["index"]]["n"], drawn["n"])


def reloaded(buffer, folder, how):
    if how == "pickle":
        with contextlib.closing(buffer):
            return pickle.loads(pickle.dumps(buffer))
    if how == "dumps":
        buffer.dumps(folder)
    state = buffer.state_dict()
    buffer.extend(items(-9, 3))
    buffer.loads(folder) if how == "dumps" else buffer.load_state_dict(state)
    return buffer


def test_random_calls_leave_what_they_leave_in_torchrls_own(pair, tmp_path):
    scale = envs.ObservationNorm(1, 2, in_keys=[("next", "reward")], out_keys=["scaled"])
    (ours, theirs), random, written = pair(transform=scale), np.random.default_rng(0), 0
    for call in range(150):
        choice = random.choice(["add", "extend", "set", "empty"], p=[0.5, 0.35, 0.1, 0.05])
        new = items(written, int(random.integers(1, SIZE + 1)))
        written += len(new)
        for buffer in ours, theirs:
            if choice == "add":
                index = buffer.add(new[0].clone())
                assert buffer[index]["n"] == new[0]["n"]
            elif choice == "extend":
                assert torch.equal(buffer[buffer.extend(new.clone())]["n"], new["n"])
            elif choice == "set" and len(buffer):
                buffer.set_at_("half", new["half"][0], int(buffer.storage[:]["n"].argmin()))
            elif choice == "empty":
                buffer.empty(empty_write_count=call % 2 == 0)
        if how := {40: "dumps", 80: "state_dict", 120: "pickle"}.get(call):
            ours = reloaded(ours, tmp_path, how)
        assert (len(ours), ours.write_count) == (len(theirs), theirs.write_count)
        if len(ours):
            assert_same(ours[:].exclude("index"), distinct(theirs[torch.arange(len(theirs))]))
            assert_draws_alike(ours, theirs)
    ours.close()


def test_items_may_be_sequences_with_text_and_are_the_callers_own(pair):
    ours, theirs = pair(batch_size=4)
    new = items(0, 6).reshape(2, 3).refine_names(None, "time")
    new["task"] = NonTensorStack(*(NonTensorStack(*[task] * 3) for task in ("push", "pull")))
    for buffer in ours, theirs:
        buffer.extend(new.clone())
    drawn, model = next(iter(ours)), next(iter(theirs))
    assert (drawn.batch_size, drawn.names, drawn["index"].shape) == (model.batch_size, model.names, (4, 3))
    assert drawn.get("task").tolist() == [["push" if n == 0 else "pull"] * 3 for n in drawn["n"][:, 0]]
    drawn["pixels"].zero_()
    assert torch.equal(ours["pixels"], new["pixels"])


def test_a_storage_of_two_dimensions_keeps_the_newest_steps_of_each_environment(pair):
    ours, theirs = pair(ndim=2)
    for first in range(0, 60, 15):
        new = items(first, 15).reshape(3, 5)
        theirs.extend(new.clone())
        assert torch.equal(ours[ours.extend(new.clone())]["n"], new["n"])
        assert (len(ours), ours.write_count) == (theirs[:].numel(), first + 15)
        assert_draws_alike(ours, theirs)


def test_an_index_never_names_a_later_item(make):
    ours = make(2)
    index = ours.add(items(0, 1)[0])
    ours.extend(items(1, 5))
    assert ours["n"].tolist() == [4, 5]
    with pytest.raises(IndexError, match="overwritten"):
        ours[index]


@pytest.mark.parametrize(("drop_last", "shuffle"), [(False, True), (True, True), (False, False)])
def test_an_epoch_without_replacement_has_the_batches_of_torchrls_own(pair, drop_last, shuffle):
    buffers = pair(sampler=data.SamplerWithoutReplacement(drop_last, shuffle), batch_size=5)
    for first, count in (0, 13), (13, 11), (24, SIZE), (48, SIZE):
        for buffer in buffers:
            buffer.extend(items(first, count))
        for _ in range(2):
            ours, theirs = ([batch["n"].tolist() for batch in buffer] for buffer in buffers)
            assert list(map(len, ours)) == list(map(len, theirs))
            drawn = list(itertools.chain(*ours))
            assert len(set(drawn)) == len(drawn)
            assert set(drawn) <= set(buffers[1]["n"].tolist())
            assert (drawn != sorted(drawn)) == shuffle


def test_priorities_give_the_shares_and_weights_of_torchrls_own(pair):
    buffers = pair(4, sampler=data.PrioritizedSampler(4, alpha=0.5, beta=0.7))
    for buffer in buffers:
        buffer.extend(items(0, 4))
        drawn = buffer.sample(200)
        buffer.update_tensordict_priority(drawn.set("td_error", (drawn["n"] + 1.0) ** 2))
    ours, theirs = (buffer.sample(20_000) for buffer in buffers)
    torch.testing.assert_close(ours["n"].bincount() / 20_000, torch.tensor([0.1, 0.2, 0.3, 0.4]), atol=0.02, rtol=0)
    torch.testing.assert_close(distinct(ours)["priority_weight"], distinct(theirs)["priority_weight"])


def steps(first, count, random):
    """Trajectories of a few steps each, which begin and end within a write and between two."""
    new = items(first, count)
    new["next", "done"] = torch.from_numpy(random.random((count, 1)) < 0.15)
    return new.set("is_init", torch.zeros(count, 1, dtype=torch.bool))


def assert_same_slices(ours, theirs, length):
    """So many draws miss no slice."""
    drawn, model = (
        buffer.sample(3000 * length).exclude("index", "priority_weight").reshape(-1, length)
        for buffer in (ours, theirs)
    )
    assert_same(*(each[torch.from_numpy(np.unique(each["n"][:, 0], return_index=True)[1])] for each in (drawn, model)))


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("layout", ["flat", "batch_time"])
def test_it_has_the_slices_of_torchrls_own(pair, named, layout):
    ours, theirs = pair(sampler=data.SliceSampler(slice_len=3, output_layout=layout))
    random, written = np.random.default_rng(0), 0
    for count in [12, *random.integers(1, 9, 12).tolist()]:
        new = steps(written, count, random)
        if named:
            new["episode"] = new["n"] // 7
        written += count
        ours.extend(new.clone())
        theirs.extend(new.clone())
        assert_same_slices(ours, theirs, 3)
    assert ours.sample(6).batch_size == theirs.sample(6).batch_size


def test_slices_stay_within_each_of_several_environments(pair):
    ours, theirs = pair(ndim=2, sampler=data.SliceSampler(slice_len=2))
    random = np.random.default_rng(0)
    for first in range(0, 60, 15):
        new = steps(first, 15, random).reshape(3, 5)
        ours.extend(new.clone())
        theirs.extend(new.clone())
        assert_same_slices(ours, theirs, 2)


def test_a_trajectory_that_ends_between_two_writes_cuts_no_other(pair):
    ours, theirs = pair(60, ndim=2, sampler=data.SliceSampler(slice_len=3))
    for first in range(0, 20, 2):
        time = torch.arange(first, first + 2).expand(3, 2)
        new = TensorDict(
            {"n": time + 100 * torch.arange(3)[:, None], "episode": time // torch.tensor([[2], [6], [99]])}, [3, 2]
        )
        ours.extend(new.clone())
        theirs.extend(new.clone())
    assert_same_slices(ours, theirs, 3)


def test_a_slice_is_drawn_by_the_priorities_of_its_steps(make):
    ours = make(SIZE, sampler=data.PrioritizedSliceSampler(SIZE, alpha=1, beta=1, slice_len=2, traj_key="episode"))
    assert not ours.can_sample(2)
    ours.extend(TensorDict({"n": torch.arange(3), "episode": torch.arange(3)}, [3]))
    with pytest.raises(RuntimeError, match="sufficient length"):
        ours.sample(2)
    ours.extend(TensorDict({"n": torch.arange(3, 6), "episode": torch.full([3], 3)}, [3]))
    drawn = ours.sample(200)[torch.randperm(200)]
    ours.update_tensordict_priority(drawn.set("td_error", torch.tensor([0, 0, 0, 0.5, 1, 3])[drawn["n"]]))
    drawn = ours.sample(20_000).reshape(-1, 2)
    assert (drawn["n"][:, 0] == 4).float().mean().item() == pytest.approx(0.75, abs=0.02)
    torch.testing.assert_close(drawn["priority_weight"], torch.where(drawn["n"][:, :1] == 4, 1 / 3, 1).expand(-1, 2))
    with pytest.raises(IndexError, match="only the first"):
        ours[drawn["index"]]


def write_until_killed(buffer):
    for first in range(0, 2**62, 5):
        buffer.extend(
            TensorDict({"n": torch.arange(first, first + 5), "twice": 2 * torch.arange(first, first + 5)}, [5])
        )


def test_it_outlives_its_writers_and_its_host_and_ends_when_it_is_let_go(home):
    ours = ReplayBuffer(SIZE)
    writers = [multiprocessing.get_context("fork").Process(target=write_until_killed, args=[ours]) for _ in range(2)]
    with contextlib.ExitStack() as ending:
        for writer in writers:
            writer.start()
            ending.callback(writer.join)
            ending.callback(writer.kill)
        wait_until(functools.partial(lambda buffer: buffer.write_count > 10 * SIZE, ours))
        assert all(writer.is_alive() for writer in writers)
    kill_host(ours.store)
    drawn = ours.sample(100)
    assert torch.equal(drawn["twice"], 2 * drawn["n"])
    del ours
    gc.collect()
    wait_until(lambda: not list(home.glob("buffer-*")))


def test_collector_processes_write_to_it(make):
    ours = make(1000)
    cart_pole = functools.partial(envs.GymEnv, "CartPole-v1")
    collector = collectors.MultiSyncCollector([cart_pole], frames_per_batch=50, total_frames=200, replay_buffer=ours)
    try:
        for _ in collector:
            pass
    finally:
        collector.shutdown()
    assert len(ours) == ours.write_count == 200
    assert ours.sample(8)["next", "observation"].shape == (8, 4)


def test_mistakes_are_refused_with_their_cause_and_change_nothing(make, tmp_path):
    with pytest.raises(hr.BadInput, match="cannot draw as a SliceSamplerWithoutReplacement"):
        make(SIZE, sampler=data.SliceSamplerWithoutReplacement(num_slices=2))
    ours, theirs = make(SIZE), data.TensorDictReplayBuffer(storage=data.LazyTensorStorage(SIZE))
    with pytest.raises(RuntimeError, match="empty storage"):
        ours.sample(1)
    new = items(0, 3)
    ours.extend(new)
    theirs.extend(new)
    ours.dumps(tmp_path)
    (snapshot := tmp_path / "storage/snapshot").write_bytes(snapshot.read_bytes()[:-1])
    for cause, mistake in {
        "had the key 'half', and this one lacks it": lambda: ours.extend(new.exclude("half")),
        r"'n' was torch.int64 of shape \[\] .* torch.float32": lambda: ours.extend(new.clone().set("n", torch.rand(3))),
        r"'n' .* of shape \[3\]": lambda: ours.add(new),
        "takes TensorDicts": lambda: ours.add({"n": 1}),
        "not the state of a Headrace buffer": lambda: ours.load_state_dict(theirs.state_dict()),
        "snapshot": lambda: ours.loads(tmp_path),
    }.items():
        with pytest.raises(hr.BadInput, match=cause):
            mistake()
        assert ours["n"].tolist() == [0, 1, 2]
