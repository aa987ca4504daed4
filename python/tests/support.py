import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import headrace as hr
from headrace._host import _jvm
from headrace._host._jvm import java_command

ROOT = Path(__file__).resolve().parents[2]
SMALL = {"capacity": 4096, "memory": "16MiB"}
PATIENCE_S = 60
NOT_PERMITTED = 77
QUICK_HOST = ("-XX:TieredStopAtLevel=1", "-Dheadrace.warmUp=false")
# A shell ignores Ctrl-C for what it runs in the background, and Python would inherit that.
PRELUDE = """
import os, signal, sys, numpy as np, headrace as hr
signal.signal(signal.SIGINT, signal.default_int_handler)
hr._host._jvm.java_command = lambda *arguments, plain=hr._host._jvm.java_command: plain(*arguments, *{flags!r})
name = {name!r}
"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def start_hosts_quickly():
    _jvm.java_command = lambda *arguments: java_command(*arguments, *QUICK_HOST)


def counters(store, consumer="c"):
    return store.stats()["consumers"][consumer]


def sample_counts(store, consumer="c"):
    """The counters, less those of workers and their waiting, and the causes of drops."""
    return {
        name: count
        for name, count in counters(store, consumer).items()
        if not name.startswith(("work", "wait", "dropped_by"))
    }


def drain(store, consumer="c", field="x"):
    """Seals the store, and returns what each remaining batch has in the field."""
    store.seal()
    return [batch[field].tolist() for batch in store.batches(consumer, timeout=PATIENCE_S)]


def state_of(thread_id):
    try:
        return Path(f"/proc/{thread_id}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def threads_of(pid):
    try:
        return [task.name for task in Path(f"/proc/{pid}/task").iterdir()]
    except (FileNotFoundError, ProcessLookupError):
        return []


def is_running(pid):
    return any(state_of(thread) not in {None, "Z"} for thread in threads_of(pid))


def kill_host(store):
    host = store.stats()["host_pid"]
    os.kill(host, signal.SIGKILL)
    wait_until(lambda: not is_running(host))
    return host


def pause(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: all(state_of(thread) == "T" for thread in threads_of(pid)))


def await_asleep(thread_id):
    """Until the thread has been seen asleep many times running, as it is only in a wait that lasts."""
    seen = 0

    def has_slept():
        nonlocal seen
        seen = seen + 1 if state_of(thread_id) == "S" else 0
        return seen == 20

    wait_until(has_slept)


def in_thread(work, *, waits=False):
    """Returns a future. With `waits`, it returns once the work is waiting."""
    future = Future()

    def run():
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    if waits:
        await_asleep(thread.native_id)
    return future


def output_of(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def cli(*arguments):
    return output_of(sys.executable, "-m", "headrace", *arguments)


def java(source, *arguments):
    """Runs one of the Java programs beside the tests, on the engine that the package carries."""
    return output_of(
        *java_command(str(Path(__file__).with_name("java") / source), "-XX:TieredStopAtLevel=1"), *arguments
    )


def assert_cluster_succeeds(command):
    """For a command under `two-nodes`. It skips the test where namespaces cannot be made."""
    import pytest  # noqa: PLC0415 - Scripts import this module too.

    result = subprocess.run(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if result.returncode == NOT_PERMITTED:
        pytest.skip(result.stderr.strip())
    assert result.returncode == 0, result.stderr


def examples_in(page):
    examples = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert examples
    return examples


def assert_example_runs(source, python, directory, **options):
    (directory / "example.py").write_text(source)
    expected = re.findall(r"print\(.*\)  # (.*)", source)
    assert expected
    assert output_of(python, "example.py", cwd=directory, **options).splitlines() == expected


def reach(store):
    """Through the network, though it is on this machine."""
    return hr.attach(store.address, token=store.token)


def gateway_of(store):
    """The id of the process that listens for it."""
    directory = str(store._lifetime.place.directory)
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError):
            words = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")
            if directory in words and "io.headrace.internal.gateway.GatewayMain" in words:
                return int(pid)
    raise LookupError(directory)
