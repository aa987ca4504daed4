"""Times a put and two stages from Python, beside a plain copy, and beside Redis and TorchRL if they are installed.

The other benchmarks need a clone of the repository: run `./headrace bench` there.
"""

import argparse
import sys

import headrace as hr
import relay
from harness import SHAPES, report, shape_by_shape


def main() -> None:
    parser = argparse.ArgumentParser(prog="headrace bench", description=__doc__)
    parser.add_argument("workload", metavar="relay")
    parser.add_argument("--lane", choices=["python"], help="the only one that needs no clone")
    parser.add_argument("--shape", choices=SHAPES, help="by default, each in turn")
    parser.add_argument("--json", action="store_true", help="print the results as a JSON list")
    options = parser.parse_args()
    if options.workload != "relay":
        parser.error("the package has only `relay`; for the other benchmarks, run `./headrace bench` in a clone")
    shapes = [shape for name, shape in SHAPES.items() if options.shape in {None, name}]
    try:
        report(shape_by_shape(relay.run)(shapes), as_json=options.json)
    except hr.Error as error:
        sys.exit(f"headrace bench: {error}")


if __name__ == "__main__":
    main()
