import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headrace as hr
from headrace._host._planner import PlanInputs, _planner
from support import ROOT, is_running, pause, wait_until

VECTORS = list(map(json.loads, (ROOT / "engine/src/test/resources/vectors/pacing.jsonl").read_text().splitlines()))
INPUTS, EXPECTED = VECTORS[0]["input"], VECTORS[0]["expect"]


def answer(vector):
    try:
        return hr.plan(**vector["input"])
    except hr.BadInput as error:
        return str(error).split()[0].strip("`:")


def test_matches_the_vectors_from_many_threads():
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(answer, VECTORS))
    assert repr(answers) == repr([vector.get("expect") or vector["refused"] for vector in VECTORS])


def test_the_types_name_every_key():
    assert list(hr.Plan.__annotations__) == list(EXPECTED)
    inputs = {name for vector in VECTORS for name in vector["input"]}
    assert set(PlanInputs.__annotations__) == inputs | set(hr.Throughput.__annotations__)


def test_a_measurement_stands_for_the_two_rates():
    others = dict(INPUTS)
    measured = hr.Throughput(
        accepted_episodes_per_active_second=others.pop("accepted_episodes_per_second"),
        accepted_episodes_per_wall_second=0.0,
        training_chunks_per_active_second=others.pop("training_chunks_per_second"),
        training_chunks_per_wall_second=0.001,
        window_seconds=3.0,
    )
    assert hr.plan(**measured, **others) == EXPECTED
    with pytest.raises(hr.BadInput, match="give only one"):
        hr.plan(**measured, **INPUTS)


def test_numpy_scalars_are_numbers():
    assert hr.plan(**INPUTS | {"batch_size": np.int32(32), "qualified": np.True_}) == EXPECTED


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"training_chunks_per_second": float("nan")}, "must be a finite number above 0, not NaN"),
        ({"batch_size": [32]}, "`batch_size` must be an int, .* is of type list"),
        ({"batch": 32}, "`batch` is unknown"),
        ({"bytes_per_episode": 1}, "^memory_pair: give both"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(hr.BadInput, match=message):
        hr.plan(**INPUTS | mistake)


def test_a_killed_planner_is_replaced():
    hr.plan(**INPUTS)
    os.kill(_planner._child.pid, signal.SIGKILL)
    assert hr.plan(**INPUTS) == EXPECTED


def test_an_interrupted_call_leaves_no_answer_for_the_next(script):
    job = script(f"""
        hr.plan(**{INPUTS})
        print(hr._host._planner._planner._child.pid)
        input()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            hr.plan(**{INPUTS} | {{"batch_size": 1}})
        except KeyboardInterrupt:
            print(hr.plan(**{INPUTS})["batch_size"])
    """)
    pause(int(job.stdout.readline()))
    print(file=job.stdin, flush=True)
    job.expect("32")


def test_a_forked_child_has_its_own_planner_and_none_outlives_its_process(script):
    job = script(f"""
        hr.plan(**{INPUTS})
        if os.fork() == 0:
            hr.plan(**{INPUTS})
        os.write(1, b"%d\\n" % hr._host._planner._planner._child.pid)
        sys.stdin.read()
    """)
    parents, childs = int(job.stdout.readline()), int(job.stdout.readline())
    job.end(signal.SIGKILL)
    wait_until(lambda: not is_running(parents))
    assert is_running(childs)
    job.stdin.close()
    wait_until(lambda: not is_running(childs))
