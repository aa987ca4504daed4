import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

import headrace as hr
import support
from support import QUICK_HOST, SMALL, start_hosts_quickly


def pytest_ignore_collect(collection_path, config):
    """The tests in these folders run only where test_ray.py or test_verl.py has started a cluster."""
    folder = collection_path.name
    return (folder in {"cluster", "on_verl"} and not config.pluginmanager.has_plugin(f"{folder}.plugin")) or None


@pytest.fixture(scope="session", autouse=True)
def home():
    with (
        tempfile.TemporaryDirectory(prefix="headrace-test-", dir="/dev/shm") as path,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("HEADRACE_HOME", path)
        yield Path(path)


@pytest.fixture(scope="session", autouse=True)
def quick_hosts():
    start_hosts_quickly()


@pytest.fixture
def name(home):
    return Path(tempfile.mkdtemp(dir=home)).name


@pytest.fixture
def create(name):
    """Makes a small store whose consumers are the keyword arguments that are Consumers; by default `c`, of `x` by 4."""
    stores = []

    def make(**options):
        consumers = {key: options.pop(key) for key, value in list(options.items()) if isinstance(value, hr.Consumer)}
        stores.append(hr.create(name, consumers=consumers or {"c": hr.Consumer(["x"], 4)}, **SMALL | options))
        return stores[-1]

    yield make
    for store in stores:
        store.close(drain=False)


class Script(subprocess.Popen):
    def expect(self, line):
        assert self.stdout.readline().strip() == line

    def end(self, signal):
        self.send_signal(signal)
        return self.wait()


@pytest.fixture
def script(name):
    """Runs Python source in another process, with the prelude's modules and the store's `name` at hand."""
    scripts = []

    def start(source, **options):
        prelude = support.PRELUDE.format(flags=QUICK_HOST, name=name)
        command = [sys.executable, "-u", "-c", prelude + textwrap.dedent(source)]
        scripts.append(Script(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options))
        return scripts[-1]

    yield start
    for process in scripts:
        with process:
            process.kill()
