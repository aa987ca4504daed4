"""Starts a Ray cluster that has verl. Its second node runs the tests in `on_verl`."""

import os
import sys
from pathlib import Path

import pytest

from support import ROOT, assert_cluster_succeeds, output_of

pytest.importorskip("ray")

HERE = Path(__file__).parent


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_on_two_nodes(tmp_path, monkeypatch):
    output_of(sys.executable, "setup.py", "-q", "egg_info", "--egg-base", tmp_path, cwd=ROOT)  # For the entry point.
    monkeypatch.setenv("PYTHONPATH", f"{HERE}{os.pathsep}{tmp_path}", prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # verl's packages hide others that have plug-ins.
    tests = [sys.executable, "-m", "pytest", "-q", "-p", "pytest_timeout", "-p", "on_verl.plugin", HERE / "on_verl"]
    command = [ROOT / "python/with-verl", HERE / "two-nodes", *tests]
    assert_cluster_succeeds(command)
