"""Runs the Python examples in the docs. A comment after a `print` is what it must print."""

import sys

import pytest

from support import assert_example_runs, examples_in

PAGES = ["README.md", "docs/python.md", "docs/batches.md", "docs/pacing.md", "docs/replay.md", "docs/training.md"]


@pytest.mark.parametrize("source", [source for page in PAGES for source in examples_in(page)], ids=lambda _: "")
def test_an_example_prints_what_it_says(source, tmp_path):
    for module in ("torch", "pyarrow"):
        if f"import {module}" in source:
            pytest.importorskip(module)
    assert_example_runs(source, sys.executable, tmp_path)
