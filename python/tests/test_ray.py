"""Starts one Ray cluster. Its second node runs the tests in `cluster`, and the scenarios through a remote client."""

import os
import sys
from pathlib import Path

import pytest

from support import assert_cluster_succeeds

pytest.importorskip("ray")

HERE = Path(__file__).parent
SCENARIOS = [
    "asyncio",
    "batches",
    "lineup",
    "published",
    "replay",
    "round_trips",
    "scenarios",
    "steps",
    "store",
    "table",
    "threads",
    "torch",
    "values",
    "workers",
]
SIDE_BY_SIDE = """
"$0" -m pytest -q -p cluster.plugin "$1" &
"$0" -m pytest -q -p remote "${@:2}"
scenarios=$?
wait $! && exit $scenarios
"""


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_on_two_nodes(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(HERE), prepend=os.pathsep)
    scenarios = [HERE / f"test_{name}.py" for name in SCENARIOS]
    command = [HERE / "two-nodes", "bash", "-c", SIDE_BY_SIDE, sys.executable, HERE / "cluster", *scenarios]
    assert_cluster_succeeds(command)
