import re
import sys

import pytest

from support import ROOT, output_of

pytest.importorskip("gymnasium")

EXAMPLE = ROOT / "python/examples/replay.py"


def test_the_learner_is_paced_and_the_actors_end_with_it(home):
    output = output_of(sys.executable, EXAMPLE, "--updates", "6", "--report-every", "2")
    reports = re.findall(r"update (\d+): return \d+; reuse (\d+)\n", output)
    assert [update for update, _ in reports] == ["2", "4", "6"]
    assert all(4 <= int(reuse) <= 32 for _, reuse in reports)
    assert output.endswith("not solved in 6 updates\n")
    assert not (home / "cartpole").exists()
