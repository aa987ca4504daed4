import os

from on_verl import random_calls
from on_verl.stores import HEADRACE, TRANSFER_QUEUE, using

SEEDS = range(int(os.environ.get("HEADRACE_TEST_SEEDS", "3")))
CALLS = 150


def test_random_calls_give_what_they_give_on_transfer_queue(job, tmp_path):
    def play_on(config, directory):
        with using(config):
            return {seed: random_calls.play(seed, CALLS, directory) for seed in SEEDS}

    theirs, ours = play_on(TRANSFER_QUEUE, tmp_path / "theirs"), play_on(HEADRACE, tmp_path / "ours")
    for seed in SEEDS:
        for step, (expected, outcome) in enumerate(zip(theirs[seed], ours[seed], strict=True)):
            assert outcome == expected, f"call {step} of seed {seed}:\n{outcome}\n{expected}"
    succeeded = {call for seed in SEEDS for call, result in ours[seed] if not isinstance(result, type)}
    assert succeeded == {"put", "batch_put", "get", "get_by_meta", "list", "clear", "bridge", "save", "load"}
