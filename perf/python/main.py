"""Times the Python client beside its floors and peers. A missed target is a result, not a failure."""

import argparse
import contextlib
import dataclasses
import json
import sys
from collections.abc import Callable, Iterator

import cold
import create
import large
import peers
import pipeline
import relay
import remote
import replay_buffers
import soak
from harness import SHAPES, Result, Shape, note

Workload = Callable[[list[Shape]], Iterator[Result]]


def shape_by_shape(run: Callable[[Shape], Result | None]) -> Workload:
    def run_each(shapes: list[Shape]) -> Iterator[Result]:
        for shape in shapes:
            if result := run(shape):
                yield result
            else:
                note(f"{shape.name}: no peer is installed, so there is no result")

    return run_each


ALL_SHAPES = SHAPES | replay_buffers.SHAPES | {"keyed": cold.KEYED}
WORKLOADS: dict[str, tuple[Workload, list[str]]] = {
    "relay": (shape_by_shape(relay.run), ["single", "small", "tokens", "frames"]),
    "cold": (cold.run, ["small", "tokens", "keyed"]),
    "pipeline": (shape_by_shape(pipeline.run), ["small", "tokens"]),
    "replay": (shape_by_shape(replay_buffers.run), list(replay_buffers.SHAPES)),
    "create": (shape_by_shape(create.run), ["single"]),
    "large": (shape_by_shape(large.run), ["tokens"]),
    "peers": (peers.run, ["single", "small", "tokens", "frames"]),
    "remote": (remote.run, ["small", "tokens"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("workload", choices=[*WORKLOADS, "soak"])
    parser.add_argument("--shape", choices=ALL_SHAPES)
    parser.add_argument("--minutes", type=int, default=20, help="the length of the soak")
    parser.add_argument("--json", action="store_true", help="print the results as a JSON list")
    options = parser.parse_args()
    if options.workload == "soak":
        results = soak.run(options.minutes)
    else:
        run, shapes = WORKLOADS[options.workload]
        if options.shape not in {None, *shapes}:
            parser.error(f"{options.workload} runs with {shapes}, not {options.shape}")
        results = run([ALL_SHAPES[shape] for shape in shapes if options.shape in {None, shape}])

    rows, out = [], sys.stdout
    with contextlib.redirect_stdout(sys.stderr):  # The peers log there.
        for result in results:
            if options.json:
                rows.append(dataclasses.asdict(result))
            else:
                print(result, file=out, flush=True)
    if options.json:
        print(json.dumps(rows))


if __name__ == "__main__":
    main()
