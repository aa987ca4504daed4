"""The GRPO example, whole and under kills. `HEADRACE_GRPO_SEEDS=1,2,3` tries other kills."""

import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support import PATIENCE_S, ROOT, is_running, output_of, threads_of, wait_until

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

EXAMPLES = ROOT / "python/examples"
TORCHRUN = ["-m", "torch.distributed.run", "--nproc-per-node", "2", "--local-addr", "127.0.0.1"]
TORCHRUN += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
SEEDS = os.environ.get("HEADRACE_GRPO_SEEDS", "1").split(",")


@pytest.fixture(autouse=True)
def gloo_on_loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")


def save_tiny_model(directory):
    words = ["<end>", "<unknown>", "A:", *"+=123"]
    splitter = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: i for i, word in enumerate(words)}, "<unknown>"))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(tokenizer_object=splitter, eos_token="<end>").save_pretrained(directory)
    config = transformers.GPT2Config(
        vocab_size=len(words), n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0
    )
    transformers.GPT2LMHeadModel(config).save_pretrained(directory)


def prepare(directory, prompts, group):
    """Returns the example's arguments. Each prompt is in the file twice."""
    save_tiny_model(directory / "model")
    lines = [json.dumps({"prompt": f"{n // 2 % 2 + 1} + 1", "answer": n // 2 % 2 + 2}) for n in range(2 * prompts)]
    (directory / "prompts.jsonl").write_text("\ufeff" + "\r\n\r\n".join(lines))
    return f"prompts.jsonl --model model --checkpoints run --prompts 999 --group {group} --grace 5".split()


def assert_trained_once_on_each_kept_group(output, prompts, checkpoints):
    """Returns those groups. A step that was made again replaces the one that no checkpoint had kept."""
    steps = []
    for step, groups, staleness in re.findall(r"step (\d+): groups (\[.*\]), staleness (-?\d+)\n", output):
        assert int(step) <= len(steps) + 1
        assert 0 <= int(staleness) <= 2
        steps[int(step) - 1 :] = [json.loads(groups)]
    trained = [group for groups in steps for group in groups]
    reported, dropped = re.findall(r"trained on groups (\[.*\]), and dropped (\d+)", output)[-1]
    assert sorted(trained) == json.loads(reported) == sorted(set(trained))
    assert len(trained) + int(dropped) == prompts
    assert torch.load(checkpoints / f"model-{len(steps)}")[2] == trained
    return trained


def children_of(pid):
    children = []
    for thread in threads_of(pid):
        with contextlib.suppress(OSError):
            children += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return sorted(children)


def birth_of(pid):
    """None once it has ended. With the id, it names one process for good."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[19] if is_running(pid) else None


class Run:
    """One start of the command. It remembers its processes, since they outlive a parent that is killed."""

    def __init__(self, command, directory):
        self.output = ""
        self._launcher = subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, text=True)
        self._births = {self._launcher.pid: birth_of(self._launcher.pid)}
        self._steps = threading.Semaphore(0)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def makes_steps(self, count):
        """Waits for them, or for the run's end."""
        while count > 0 and self._launcher.poll() is None:
            count -= self._steps.acquire(timeout=0.1)
        return count == 0

    def processes(self):
        """The launcher, the ranks, and then the host and the stages."""
        living = list(filter(self._is_alive, self._births))
        for pid in living:
            children = {child: birth_of(child) for child in children_of(pid) if child not in self._births}
            self._births |= children
            living += children
        return living

    def kill(self, pids):
        for pid in filter(self._is_alive, pids):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def has_succeeded(self):
        """Waits for the launcher and the ranks. What else is left is for the next run to deal with."""
        status = self._launcher.wait()
        wait_until(lambda: not any(map(self._is_alive, list(self._births)[1:3])))
        return status == 0

    def close(self):
        self.kill(self.processes())
        self._launcher.wait()
        self._reader.join(PATIENCE_S)
        self._launcher.stdout.close()

    def _is_alive(self, pid):
        return birth_of(pid) == self._births[pid] is not None

    def _read(self):
        for line in self._launcher.stdout:
            self.output += line
            if line.startswith("step"):
                self._steps.release()


def run_with_kills(command, directory, chance, kills):
    """Each kill is of "all" of a run, of one "rank", or of "any" one process. Returns all that was printed."""
    with contextlib.ExitStack() as stack:
        runs = []
        for victims in [*kills, None]:
            runs.append(run := stack.enter_context(contextlib.closing(Run(command, directory))))
            if victims is None or not run.makes_steps(chance.randint(2, 4)):
                assert run.has_succeeded()
                break
            processes = run.processes()
            time.sleep(chance.uniform(0, 0.1))  # To any point of a step or its checkpoint.
            one = chance.choice(processes[1:3] if victims == "rank" else processes)
            run.kill(processes if victims == "all" else [one])
            if run.has_succeeded():
                break
    return "".join(run.output for run in runs)


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", SEEDS)
def test_grpo_trains_once_on_each_kept_group_whatever_is_killed(tmp_path, home, seed):
    chance, prompts = random.Random(seed), 81
    command = [sys.executable, *TORCHRUN, EXAMPLES / "grpo.py", *prepare(tmp_path, prompts, group=3)]
    output = run_with_kills(command, tmp_path, chance, [*chance.sample(["all", "rank"], 2), "any"])
    # About a sixth of these groups have equal rewards, and a sixth of the rollouts call the tool.
    assert prompts / 2 < len(assert_trained_once_on_each_kept_group(output, prompts, tmp_path / "run")) < prompts
    assert max(map(float, re.findall(r"evaluation: \d+% right, in (.*) turns", output))) > 1
    assert not (home / "grpo").exists()


def test_grpo_ends_when_every_group_has_equal_rewards(tmp_path):
    one_rank = os.environ | {"RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    output = output_of(sys.executable, EXAMPLES / "grpo.py", *prepare(tmp_path, 3, group=1), cwd=tmp_path, env=one_rank)
    assert output.endswith("trained on groups [], and dropped 3 for equal rewards or staleness\n")
