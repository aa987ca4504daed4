"""One side of `bench compare`. It answers once when ready, and then each count of cycles with their nanoseconds."""

import sys

import cold
import relay
import rollout
import transitions
from harness import SHAPES, seconds_each, warm_up

LACKING = -1
CYCLES = {
    "relay": (relay.headrace, SHAPES),
    "rollout": (rollout.headrace, rollout.SHAPES),
    "transitions": (transitions.headrace, transitions.SHAPES),
}


def main() -> None:
    workload, shape = sys.argv[1:]
    if workload == "cold":
        print(0, flush=True)
        for count in map(int, sys.stdin):
            print(round(sum(cold.first_cycles_us(SHAPES[shape], count)) * 1e3), flush=True)
        return
    start, shapes = CYCLES[workload]
    with start(shapes[shape]) as cycle:
        try:
            warm_up(cycle)
        except (AttributeError, TypeError):  # That commit lacks a method or an argument.
            print(LACKING, flush=True)
            sys.exit()
        print(0, flush=True)
        for count in map(int, sys.stdin):
            print(round(seconds_each(cycle, count) * count * 1e9), flush=True)


if __name__ == "__main__":
    main()
