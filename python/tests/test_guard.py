"""A write that ignores an array's read-only flag ends its process with the reason, and no other reader sees it."""

import importlib.util
import re
import signal
import subprocess

import numpy as np
import pytest

import headrace as hr
from support import PATIENCE_S

EXPLANATION = "headrace: this process wrote to a read-only array of a store"
TRACEBACK = "Fatal Python error: Segmentation fault"
ROWS = 4
WIDE = 100_000  # Enough for PyTorch to share an operation among its threads.

# Each case runs in a forked child, so that one interpreter's imports serve them all.
HELPERS = """
import ctypes, faulthandler, resource, warnings
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
warnings.simplefilter("ignore")

def scribble(array):
    ctypes.memset(array.ctypes.data, 7, array.nbytes)

def take(consumer="c"):
    global store, batch
    store = hr.attach(name)
    batch = store.take(consumer)
    return batch

def in_child(work):
    if (child := os.fork()) == 0:
        work()
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

def serve():
    for case in sys.stdin:
        print("exit", in_child(lambda: exec(case, globals())))
"""


@pytest.fixture
def store(create):
    store = create(
        c=hr.Consumer(["x", "ragged"], ROWS),
        dense=hr.Consumer(["x"], ROWS),
        other=hr.Consumer(["x", "ragged"], ROWS),
        chunks=hr.Consumer(["ragged"], ROWS, chunk=2, chunk_fields=["ragged"]),
    )
    store.put({"x": np.ones((ROWS, WIDE), np.float32), "ragged": [np.ones(3 + row) for row in range(ROWS)]})
    yield store
    for consumer in "c", "other":
        batch = store.take(consumer, timeout=PATIENCE_S)
        assert (batch["x"] == 1).all()
        assert (batch["ragged"].values == 1).all()


@pytest.fixture
def runner(script):
    """Starts what runs a line of Python in a new process, and returns its exit code and its output."""

    def start(imports=""):
        process = script(f"{imports}\n{HELPERS}\nserve()", stderr=subprocess.STDOUT)

        def run(case):
            print(case, file=process.stdin, flush=True)
            output = ""
            # Another thread's fault can end the child in the middle of a line of its traceback.
            while not (end := re.search(r"exit (-?\d+)\n\Z", output)):
                line = process.stdout.readline()
                assert line, output
                output += line
            return int(end[1]), output[: end.start()]

        return run

    return start


def assert_stopped(run, case):
    code, output = run(case)
    assert (code, output.count(EXPLANATION)) == (-signal.SIGSEGV, 1), (case, output)
    return output


def test_a_write_to_any_kind_of_view_is_stopped(store, runner):
    run = runner()
    for case in [
        "scribble(take()['x'])",
        "scribble(take()['x'][-1, -1:])",
        "scribble(take()['ragged'].values)",
        "scribble(take()['ragged'][2])",
        "scribble(take('chunks')['ragged'][0])",
        "scribble(hr.attach(name).get(take().ids, ['x'])['x'])",
        "x = take()['x']; batch.release(); store.close(); scribble(x)",
        "x = take()['x']; signal.raise_signal(-in_child(lambda: scribble(x)))",
        "first = hr.attach(name); x = take()['x']; first.close(); del first; last = hr.attach(name); scribble(x)",
    ]:
        assert_stopped(run, case)


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="needs PyTorch")
def test_a_write_through_pytorch_is_stopped_and_one_to_a_copy_is_not(store, runner):
    run = runner("import torch")
    for case in [
        "torch.as_tensor(take()['ragged'].values).sub_(1)",
        "torch.from_numpy(take()['x'])[0, 0] = 0",
        "torch.from_dlpack(take()['x']).zero_()",
        "torch.set_num_threads(4); torch.as_tensor(take()['x']).sub_(1)",
        "torch.set_num_threads(4); x = take()['x']; faulthandler.enable(); torch.as_tensor(x).sub_(1)",
    ]:
        assert_stopped(run, case)
    assert run("take('dense').torch()['x'].sub_(1); torch.as_tensor(batch['x']).clone().sub_(1)") == (0, "")


def test_the_reason_is_given_whatever_other_handler_there_is(store, runner):
    run = runner()
    for case in [
        "faulthandler.enable(); scribble(take()['x'])",
        "x = take()['x']; faulthandler.enable(); scribble(x)",
        "x = take()['x']; faulthandler.enable(); hr.attach(name); scribble(x)",
    ]:
        output = assert_stopped(run, case)
        assert TRACEBACK in output
        assert "in scribble" in output
    assert_stopped(run, "faulthandler.enable(); hr.attach(name); faulthandler.disable(); scribble(take()['x'])")
    assert_stopped(run, "signal.signal(signal.SIGSEGV, print); scribble(take()['x'])")


def test_other_faults_go_where_they_went_before(store, runner):
    run = runner()
    for fault in "ctypes.memset(8, 0, 1)", "os.kill(os.getpid(), signal.SIGSEGV)":
        assert run(f"take(); {fault}") == (-signal.SIGSEGV, "")
        for setup in "faulthandler.enable(); take()", "take(); faulthandler.enable(); hr.attach(name)":
            code, output = run(f"{setup}; {fault}")
            assert (code, output.count(TRACEBACK), EXPLANATION in output) == (-signal.SIGSEGV, 1, False)

    survives = "signal.signal(signal.SIGSEGV, lambda *_: print('handled')); take(); signal.raise_signal(signal.SIGSEGV)"
    assert run(survives) == (0, "handled\n")
    assert "handled" in assert_stopped(run, f"{survives}; scribble(batch['x'])")


def test_a_write_to_a_gathered_column_reaches_nothing_else(create, runner):
    """Python has one `bytes` object for each value of a single byte, which every part of a program shares."""
    store = create(chunks=hr.Consumer(["ragged"], 1, chunk=1, chunk_fields=["ragged"]))
    ids = store.put({"ragged": [np.ones(size, np.uint8) for size in (2, 1)]})
    run = runner()
    for columns, written in [
        (f"hr.attach(name).get({ids[::-1].tolist()}, ['ragged'])", "[7 7 7]"),
        ("take('chunks')", "[7]"),
    ]:
        case = f"values = {columns}['ragged'].values; scribble(values); print(values, bytes([1])[0], b'\\1'[0])"
        assert run(case) == (0, f"{written} 1 1\n")
    assert store.get(ids, ["ragged"])["ragged"].values.tolist() == [1, 1, 1]
