"""Times the Python client beside its floors and peers. A missed target is a result, not a failure."""

import argparse

import adapters
import cold
import create
import large
import peers
import pipeline
import relay
import remote
import replay_buffers
import rollout
import soak
import stacks
import table
import transitions
import verl_step
from harness import SHAPES, Shape, Workload, report, shape_by_shape


def named(*names: str) -> dict[str, Shape]:
    return {name: SHAPES[name] for name in names}


WORKLOADS: dict[str, tuple[Workload, dict[str, Shape]]] = {
    "relay": (shape_by_shape(relay.run), SHAPES),
    "cold": (cold.run, named("small", "tokens") | {"keyed": cold.KEYED}),
    "rollout": (shape_by_shape(rollout.run), rollout.SHAPES),
    "transitions": (shape_by_shape(transitions.run), transitions.SHAPES),
    "stacks": (shape_by_shape(stacks.run), stacks.SHAPES),
    "adapters": (shape_by_shape(adapters.run), adapters.SHAPES),
    "table": (shape_by_shape(table.run), table.SHAPES),
    "pipeline": (shape_by_shape(pipeline.run), named("small", "tokens")),
    "replay": (shape_by_shape(replay_buffers.run), replay_buffers.SHAPES),
    "create": (shape_by_shape(create.run), named("single")),
    "large": (shape_by_shape(large.run), named("tokens")),
    "peers": (peers.run, SHAPES),
    "remote": (remote.run, remote.SHAPES),
    "verl": (shape_by_shape(verl_step.run), verl_step.SHAPES),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("workload", choices=[*WORKLOADS, "soak"])
    parser.add_argument("--shape")
    parser.add_argument("--minutes", type=int, default=20, help="the length of the soak")
    parser.add_argument("--json", action="store_true", help="print the results as a JSON list")
    options = parser.parse_args()
    if options.workload == "soak":
        results = soak.run(options.minutes)
    else:
        run, shapes = WORKLOADS[options.workload]
        if options.shape not in {None, *shapes}:
            parser.error(f"{options.workload} runs with {list(shapes)}, not {options.shape}")
        results = run([shape for name, shape in shapes.items() if options.shape in {None, name}])
    report(results, as_json=options.json)


if __name__ == "__main__":
    main()
