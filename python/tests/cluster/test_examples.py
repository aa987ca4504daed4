import sys

from support import assert_example_runs, examples_in, output_of
from test_example import EXAMPLES, assert_trained_once_on_each_kept_group, prepare


def test_grpo_trains_a_tiny_model(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    output = output_of(sys.executable, EXAMPLES / "grpo_on_ray.py", *prepare(tmp_path, 3, group=64), cwd=tmp_path)
    # Of 64 random rollouts, all have one reward far less than once in a billion runs.
    assert sorted(assert_trained_once_on_each_kept_group(output, 3, tmp_path / "run")) == [0, 1, 2]


def test_the_guide_prints_what_it_says(tmp_path):
    for source in examples_in("docs/scaling.md"):
        assert_example_runs(source, sys.executable, tmp_path)
