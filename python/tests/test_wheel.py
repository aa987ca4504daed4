"""CI names the newest Python to build the wheel with, and the oldest to run it on."""

import os
import sys

import pytest

from support import ROOT, assert_example_runs, examples_in, output_of

USES_KEYS = """
import headrace as hr

with hr.create("keys", consumers={"c": hr.Consumer([], 1)}, capacity=10, memory="1MiB") as store:
    print(store.put({}, keys=["a"]) == store.find(["a"]))  # [ True]
"""

# Before Python 3.12, a core that returned None without counting the reference would free it.
RETURNS_NONE = """
import headrace as hr

with hr.create("loop", consumers={"c": hr.Consumer(["x"], 1)}, capacity=10, memory="1MiB") as store:
    for step in range(20_000):
        store.put({"x": [step]})
        store.take("c").ack()
    print(store.stats()["put"])  # 20000
"""

LOGS_CLASSES = """
import subprocess
from headrace._host._jvm import java_command

subprocess.run([*java_command("io.headrace.cli.Main", "-Xlog:class+load"), "--version"])
"""


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_wheel_runs_with_no_java_on_the_machine(tmp_path, home, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    newest, oldest = (os.environ.get(f"HEADRACE_{age}_PYTHON", sys.executable) for age in ("NEWEST", "OLDEST"))
    output_of(oldest, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    output_of(ROOT / "scripts/build-wheel", tmp_path, newest)
    (wheel,) = tmp_path.glob("headrace-*-cp310-abi3-manylinux*.whl")
    output_of(programs / "pip", "install", "-q", "--no-compile", wheel)

    bare = {"PATH": str(programs), "HEADRACE_HOME": str(home)}
    for source in (examples_in("README.md")[0], USES_KEYS, RETURNS_NONE):
        assert_example_runs(source, "python", tmp_path, env=bare)
    assert '"samples":' in output_of("headrace", "demo", "--json", cwd=tmp_path, env=bare)
    assert '"ratio":' in output_of("headrace", "bench", "relay", "--shape", "small", "--json", cwd=tmp_path, env=bare)
    assert "cli.Main source: shared objects file" in output_of("python", "-c", LOGS_CLASSES, cwd=tmp_path, env=bare)
    (package,) = tmp_path.glob("venv/lib/*/site-packages/headrace")
    assert {"py.typed", "_core.pyi"} <= {path.name for path in package.iterdir()}
    assert not any(path.is_symlink() for path in package.rglob("*"))
