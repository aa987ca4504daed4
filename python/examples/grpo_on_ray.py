"""The job of grpo.py on a Ray cluster: this process trains, and the other stages are tasks.

    pip install ".[ray,torch]" transformers
    python python/examples/grpo_on_ray.py prompts.jsonl --checkpoints run

The stages are grpo.py's, unchanged. The rollouts are made on another machine, if there is one, and cross the network.
"""

import ray
import torch.distributed as dist
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

import grpo
import headrace.ray


def on(node_id: str) -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(node_id, soft=False)


def main() -> None:
    job = grpo.load_job("GRPO on Ray, joined by a Headrace store.")
    ray.init()
    ray.cloudpickle.register_pickle_by_value(grpo)  # So that the other machines need no copy of it.
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    here = ray.get_runtime_context().get_node_id()
    elsewhere = next((node["NodeID"] for node in ray.nodes() if node["Alive"] and node["NodeID"] != here), here)
    # A stage waits for the others, so none may wait for a CPU.
    work = ray.remote(num_cpus=0)(grpo.work)
    # The store's snapshots must be where the trainer's checkpoints are.
    with headrace.ray.create("grpo", **grpo.store_options(job, 1), scheduling_strategy=on(here)) as store:
        shared_job = ray.put(job)
        tasks = [
            work.options(scheduling_strategy=on(elsewhere if stage is grpo.roll_out else here)).remote(
                stage, store, shared_job
            )
            for stage in grpo.STAGES
        ]
        grpo.train(store, job)
        ray.get(tasks)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
