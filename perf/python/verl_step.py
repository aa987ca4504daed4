"""One step of verl's trainer, through TransferQueue's calls, on Headrace and on TransferQueue's default storage."""

import contextlib
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import ray_peer
import transfer_queue_peer
from harness import Result, Shape, judge, time_in_turns
from remote import ON_FIRST, TWO_NODES

PROMPTS, ROLLOUTS_A_PROMPT = 32, 8
SHAPES = {name: Shape(name, PROMPTS * ROLLOUTS_A_PROMPT, 1024) for name in ("one-node", "two-nodes")}
TIMES_TRANSFER_QUEUE = 1 / 20
STAGES = ("old_log_probs", "ref_log_prob", "advantages")
PARTITION = "train"


def run(shape: Shape) -> Result:
    cluster = TWO_NODES if shape.name == "two-nodes" else Path(__file__).with_name("offline")
    with tempfile.NamedTemporaryFile() as result:
        command = [str(cluster), sys.executable, __file__, result.name, shape.name]
        if status := subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=False).returncode:
            sys.exit(f"The Ray cluster ended with status {status}.")
        judged: Result = pickle.load(result)
        return judged


def run_in_cluster(shape: Shape) -> Result:
    """A job has one store, so Headrace's calls are taken from behind the switch that chooses it.

    On two nodes, Headrace's store is on the other one, over TLS. TransferQueue places half of its storage on this one.
    """
    import ray  # noqa: PLC0415
    import transfer_queue  # noqa: PLC0415

    from headrace.transfer_queue import _calls, _settings  # noqa: PLC0415

    class Creator:
        def create(self) -> Any:
            self.opened = _settings.create(None)
            return self.opened

    with contextlib.ExitStack() as stack:
        if shape.name == "two-nodes":
            stack.enter_context(ray.init())
            creator = ray.remote(Creator).options(**ON_FIRST).remote()
            store = ray.get(creator.create.remote()).store
        else:
            stack.enter_context(ray_peer.node())
            store = _settings.create(None).store
        ours = _calls.Calls(stack.enter_context(store))
        stack.enter_context(transfer_queue_peer.server())
        step = Step()
        micros = time_in_turns({"Headrace": lambda: step.run(ours), "TransferQueue": lambda: step.run(transfer_queue)})
        np.testing.assert_equal(_plain(*step.run(ours)), _plain(*step.run(transfer_queue)))
    figure, baseline = micros["Headrace"] / 1e3, micros["TransferQueue"] / 1e3
    return judge("verl", shape, figure, baseline, TIMES_TRANSFER_QUEUE, unit="ms", against="TransferQueue")


class Step:
    def __init__(self) -> None:
        random = np.random.default_rng(0)
        self._prompts = [f"{prompt:036x}" for prompt in range(PROMPTS)]
        self._rollouts = {
            f"{prompt}_{session}_0": _rollout(random)
            for session in range(ROLLOUTS_A_PROMPT)
            for prompt in self._prompts
        }

    def run(self, tq: Any) -> tuple[Any, Any]:
        """Returns the listing, and the last get."""
        from tensordict import TensorDict  # noqa: PLC0415

        keys = list(self._rollouts)
        pending = [{"is_prompt": True, "status": "pending", "global_steps": 1} for _ in self._prompts]
        tq.kv_batch_put(self._prompts, PARTITION, tags=pending)
        for key, (fields, tag) in self._rollouts.items():
            tq.kv_batch_put([key], PARTITION, fields, [tag])
        for prompt in self._prompts:
            tq.kv_put(prompt, PARTITION, tag={"status": "finished"})
        listing = tq.kv_list(PARTITION)
        for stage in STAGES:
            inputs = tq.kv_batch_get(keys, PARTITION, ["input_ids", "rollout_log_probs"])
            tq.kv_batch_put(keys, PARTITION, TensorDict({stage: inputs["rollout_log_probs"]}, len(keys)))
        everything = tq.kv_batch_get(keys[::-1], PARTITION)
        tq.kv_clear(self._prompts + keys, PARTITION)
        return listing, everything


def _rollout(random: np.random.Generator) -> tuple[Any, dict[str, Any]]:
    """As verl's agent loop puts one: a TensorDict of one row, and its tag."""
    import torch  # noqa: PLC0415
    from tensordict import NonTensorStack, TensorDict  # noqa: PLC0415

    length = int(random.integers(200, 1849))
    fields = {
        "input_ids": torch.from_numpy(random.integers(0, 150_000, (1, length))),
        "response_mask": torch.ones(1, length, dtype=torch.int64),
        "rollout_log_probs": torch.from_numpy(-random.random((1, length), np.float32)),
        "reward": torch.tensor([random.random()]),
        "raw_prompt": NonTensorStack(
            [{"role": "system", "content": "s" * 100}, {"role": "user", "content": "u" * 400}]
        ),
        "extra_fields": NonTensorStack({"reward_extra_info": {"acc": 1.0}, "min_global_steps": 1, "turn_scores": []}),
    }
    return TensorDict(fields, 1), {"status": "success", "seq_len": length, "global_steps": 1}


def _plain(listing: Any, everything: Any) -> Any:
    return listing, {
        name: [row.numpy() for row in values.unbind()] if getattr(values, "is_nested", False) else values.tolist()
        for name, values in everything.items()
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(run_in_cluster(SHAPES[sys.argv[2]])))
