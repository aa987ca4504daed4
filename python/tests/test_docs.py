"""Runs the manual's Python examples, and checks its links. A comment after a `print` is what it must print."""

import re
import sys

import pytest

from support import ROOT, assert_example_runs, examples_in

PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]
OPTIONAL_MODULES = ["pyarrow", "stable_baselines3", "torch"]


def pages_with(text):
    return [page for page in PAGES if text in (ROOT / page).read_text()]


def python_examples():
    """Less those that need Ray, which the cluster's tests run."""
    return [
        pytest.param(source, id=f"{page}-{number}")
        for page in pages_with("```python")
        for number, source in enumerate(examples_in(page), 1)
        if "import ray" not in source
    ]


def prose_of(path):
    return re.sub(r"^```.*?^```", "", path.read_text(), flags=re.DOTALL | re.MULTILINE)


def links_in(page):
    """The file and the heading that each leads to."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(ROOT / page))
    return [(((ROOT / page).parent / file).resolve() if file else ROOT / page, anchor) for file, anchor in links]


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("source", python_examples())
def test_an_example_prints_what_it_says(source, tmp_path):
    for module in OPTIONAL_MODULES:
        if re.search(rf"^(import|from) {module}\b", source, re.MULTILINE):
            pytest.importorskip(module)
    assert_example_runs(source, sys.executable, tmp_path)


@pytest.mark.parametrize(
    ("text", "tests"), [("```java", "*/src/test/**/*.java"), ("import ray", "*/tests/cluster/*.py")]
)
def test_another_suite_reads_each_page_whose_examples_cannot_run_here(text, tests):
    sources = "".join(path.read_text() for path in ROOT.glob(tests))
    assert pages_with(text)
    assert [page for page in pages_with(text) if f'"{page}"' not in sources] == []


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md", "CONTRIBUTING.md"])
def test_every_link_leads_somewhere(page):
    for path, anchor in links_in(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path)


def test_the_readme_links_every_page():
    assert {ROOT / page for page in PAGES[1:]} - {path for path, _ in links_in("README.md")} == set()
