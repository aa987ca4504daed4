"""Stands in for verl's model on a GPU, behind verl's own dispatch and bridge."""

import torch
from tensordict import NonTensorData, TensorDict
from verl.single_controller.base import Worker
from verl.single_controller.base.decorator import Dispatch, make_nd_compute_dataproto_dispatch_fn, register

BY_ROWS = make_nd_compute_dataproto_dispatch_fn(mesh_name="actor")
TRAINED_ON = ["prompts", "responses", "old_log_probs", "rm_scores", "advantages"]


def log_probs_of(tokens):
    return tokens / -256


class ModelWorker(Worker):
    def __init__(self):
        super().__init__()
        self._register_dispatch_collect_info("actor", dp_rank=self.rank, is_collect=True)
        self.trained_on = []

    @register(BY_ROWS)
    def compute_log_prob(self, data):
        """Each position has the log-probability of the token after it."""
        rows = [log_probs_of(tokens.roll(-1)) for tokens in data["input_ids"].unbind()]
        log_probs = torch.nested.as_nested_tensor(rows, layout=torch.jagged)
        return TensorDict({"log_probs": log_probs, "entropy": -log_probs}, len(data))

    @register(BY_ROWS)
    def update_actor(self, data):
        columns = [[row.tolist() for row in data[name].unbind()] for name in TRAINED_ON]
        self.trained_on += [dict(zip(TRAINED_ON, row, strict=True)) for row in zip(*columns, strict=True)]
        return TensorDict({"metrics": NonTensorData({"mfu": [0.0]})}, [])

    @register(Dispatch.ONE_TO_ALL)
    def pop_trained_on(self):
        trained_on, self.trained_on = self.trained_on, []
        return trained_on

    @register(Dispatch.ONE_TO_ALL)
    def save_checkpoint(self, *_, **__):
        pass

    @register(Dispatch.ONE_TO_ALL)
    def load_checkpoint(self, **_):
        pass
