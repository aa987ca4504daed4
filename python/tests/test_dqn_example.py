import re
import runpy
import sys

import pytest

import headrace as hr
from support import ROOT, output_of

pytest.importorskip("gymnasium")

EXAMPLE = ROOT / "python/examples/replay.py"
PLANS = [f"reuse {reuse}" for reuse in range(4, 33)]


def test_the_learner_plans_as_it_runs_and_the_actors_end_with_it(home):
    output = output_of(sys.executable, EXAMPLE, "--updates", "6", "--plan-every", "2")
    reports = re.findall(r"update (\d+): return \d+; (\d+) puts and \d+ draws a second; (.+)\n", output)
    assert [update for update, _, _ in reports] == ["2", "4", "6"]
    assert reports[0][2] in PLANS, "the first window has the puts that filled the buffer"
    assert all(pace in PLANS or (puts, pace) == ("0", "pace unchanged") for _, puts, pace in reports)
    assert output.endswith("not solved in 6 updates\n")
    assert not (home / "cartpole").exists()


def test_a_window_with_no_ack_leaves_the_pace_alone(create):
    replan = runpy.run_path(str(EXAMPLE))["replan"]
    store = create(learn=hr.Consumer(["x"], 4, select="uniform", reuse=4))
    store.put({"x": [1, 2, 3, 4]})
    with store.take("learn"):
        assert replan(store, store.measure("learn"), actors=1) == "pace unchanged"
