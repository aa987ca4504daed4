import os
import sys

import pytest
import ray

from cluster.nodes import FIRST, run
from support import PATIENCE_S, assert_example_runs, examples_in, output_of, wait_until
from test_example import EXAMPLES, TORCHRUN, assert_trained_once_on_each_kept_group, prepare


@pytest.fixture(autouse=True)
def gloo_on_loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")


def test_grpo_trains_on_rollouts_from_the_other_node_without_ray(tmp_path):
    def roll_out():
        wait_until((tmp_path / "run/token").exists)
        environment = os.environ | {"HEADRACE_TOKEN": (tmp_path / "run/token").read_text()}
        output_of(sys.executable, *example, "--join", address, cwd=tmp_path, env=environment)

    address, example = "10.0.0.2:7000", [EXAMPLES / "grpo.py", *prepare(tmp_path, 3, group=64), "--grace", "60"]
    rolling_out = run.options(**FIRST).remote(roll_out)  # Ray is only how a test gets a process there.
    output = output_of(sys.executable, *TORCHRUN, *example, "--listen", address, cwd=tmp_path)
    ray.get(rolling_out, timeout=PATIENCE_S)
    assert sorted(assert_trained_once_on_each_kept_group(output, 3, tmp_path / "run")) == [0, 1, 2]


def test_grpo_trains_on_rollouts_from_the_other_node_with_ray(tmp_path):
    output = output_of(sys.executable, EXAMPLES / "grpo_on_ray.py", *prepare(tmp_path, 3, group=64), cwd=tmp_path)
    # Of 64 random rollouts, all have one reward far less than once in a billion runs.
    assert sorted(assert_trained_once_on_each_kept_group(output, 3, tmp_path / "run")) == [0, 1, 2]


def test_the_guide_prints_what_it_says(tmp_path):
    for source in examples_in("docs/guides/several-machines.md"):
        assert_example_runs(source, sys.executable, tmp_path)
