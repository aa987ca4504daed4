"""Asynchronous GRPO with a calculator as a tool. Kill it at any point, and the same command carries on.

    pip install ".[torch]" transformers
    torchrun --standalone --nproc-per-node 2 python/examples/grpo.py prompts.jsonl --checkpoints run

Each line of the file has a "prompt" and an "answer". Every rank trains, and the first also makes the store and starts
a process for each other stage. The rollouts of one prompt are a group. A version is a number of steps trained.

To make the rollouts on other machines, add `--listen HOST:PORT`, and on each of those run

    HEADRACE_TOKEN=$(cat run/token) python python/examples/grpo.py prompts.jsonl --checkpoints run --join HOST:PORT
"""

import argparse
import itertools
import json
import multiprocessing
import operator
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from transformers import AutoModelForCausalLM, AutoTokenizer

import headrace as hr

CLIP = 0.2
EPOCHS = 2
MINIBATCH_TOKENS = 512
MAX_STALENESS = 2
MAX_TURNS = 3
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
SUM = re.compile(r"(\d{1,9}) *([-+*]) *(\d{1,9})")
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
SAMPLING = {"do_sample": True, "top_k": 0, "output_logits": True, "return_dict_in_generate": True}
# What a turn adds to. `chosen` marks the tokens that the policy sampled, and `logp` has their log-probabilities.
PROGRESS = ["tokens", "chosen", "logp", "turns"]


def store_options(job: argparse.Namespace, ranks: int) -> dict[str, Any]:
    group, step, snapshot = job.group, job.group * ranks, job.checkpoints / "store"
    weight_bytes = sum(tensor.nbytes for tensor in job.model.state_dict().values())
    return {
        "consumers": {
            "roll_out": hr.Consumer(PROGRESS, group, outputs=PROGRESS, max_wait=0.05),
            "score": hr.Consumer(["tokens", "chosen", "answer"], group, outputs=["reward"], group_size=group),
            "train": hr.Consumer(
                ["tokens", "chosen", "logp", "reward"],
                step,
                group_size=group,
                ranks=ranks,
                length_field="tokens",
                max_staleness=MAX_STALENESS,
                max_pending=MAX_STALENESS * step,  # Prompts wait, instead of becoming work that goes stale.
            ),
        },
        "capacity": 4096,
        "memory": 3 * weight_bytes + (64 << 20),  # The latest weights, the next, and the last while they are read.
        "grace": job.grace,
        "restore": snapshot if snapshot.exists() else None,
        "replace": True,
        "listen": job.listen,
    }


def feed(store: hr.Store, job: argparse.Namespace) -> None:
    """Puts a group for each prompt, from the first that the checkpoint lacks."""
    for group in range(store.stats()["put"] // job.group, len(job.problems)):
        prompt, answer = job.problems[group]
        tokens = job.tokenizer.encode(f"{prompt}\nA:")
        row = {"tokens": tokens, "chosen": [False] * len(tokens), "logp": [0.0] * len(tokens), "turns": 0}
        columns = {name: [value] * job.group for name, value in (row | {"answer": answer}).items()}
        store.put(columns, groups=[group] * job.group)
    store.seal()


def roll_out(store: hr.Store, job: argparse.Namespace) -> None:
    """Makes one turn with the latest weights. A rollout that has used the calculator comes back for another."""
    version, end = None, job.tokenizer.eos_token_id
    for batch in store.batches("roll_out"):
        weights, latest = store.latest("policy")
        if latest != version:
            job.model.load_state_dict(weights)
        del weights  # The store frees them once nothing refers to them.
        version, so_far, turns = latest, batch.torch(pad={"tokens": "left"}), batch["turns"] + 1
        turn = job.model.generate(
            so_far["tokens"],
            attention_mask=so_far["tokens.mask"].long(),
            max_new_tokens=job.tokens,
            pad_token_id=end,
            **SAMPLING,
        )
        sampled = turn.sequences[:, -len(turn.logits) :]
        logps = torch.stack(turn.logits, 1).log_softmax(-1).gather(2, sampled[..., None])[..., 0]
        progress: dict[str, Any] = {"tokens": [], "chosen": [], "logp": [], "turns": turns}
        again = []
        for row, (said, logp) in enumerate(zip(sampled.tolist(), logps.tolist(), strict=True)):
            count = said.index(end) + 1 if end in said else len(said)
            result = calculate(job.tokenizer.decode(said[:count])) if turns[row] < MAX_TURNS else ""
            reply = job.tokenizer.encode(result, add_special_tokens=False)
            progress["tokens"].append([*batch["tokens"][row].tolist(), *said[:count], *reply])
            progress["chosen"].append(batch["chosen"][row].tolist() + [True] * count + [False] * len(reply))
            progress["logp"].append(batch["logp"][row].tolist() + logp[:count] + [0.0] * len(reply))
            again.append(bool(reply))
        batch.ack(progress, again=again, version=version)


def calculate(text: str) -> str:
    """The tool: it works out the last sum in the text, if there is one."""
    return "".join(f" = {OPERATORS[sign](int(a), int(b))}" for a, sign, b in SUM.findall(text)[-1:])


def score(store: hr.Store, job: argparse.Namespace) -> None:
    """Rewards the right number in full, and any number a little, so that a small model has something to learn."""
    for batch in store.batches("score"):
        rewards = []
        for tokens, chosen, answer in zip(batch["tokens"], batch["chosen"], batch["answer"], strict=True):
            last = NUMBER.findall(job.tokenizer.decode(tokens[chosen]).replace(",", ""))[-1:]
            rewards.append(1.0 if last == [answer.replace(",", "").strip()] else 0.1 * len(last))
        # Equal rewards make every advantage zero, so such a group has nothing to teach.
        batch.ack({"reward": rewards}, drop=[len(set(rewards)) == 1] * len(batch))


def evaluate(store: hr.Store, job: argparse.Namespace) -> None:
    """Joins the running job, as any process could. It sees what it can of the kept rollouts, and holds nobody up."""
    store.add_consumer("evaluate", hr.Consumer(["reward", "turns"], job.group, lossy=True))
    for batch in store.batches("evaluate"):
        say(f"evaluation: {(batch['reward'] == 1).mean():.0%} right, in {batch['turns'].mean():.2f} turns")


def train(store: hr.Store, job: argparse.Namespace) -> None:
    model, rank, trained = job.model, dist.get_rank(), []
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    if store.meta:
        weights, moments, trained = torch.load(job.checkpoints / store.meta.decode())
        model.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    elif rank == 0:
        store.publish("policy", model.state_dict(), version=0)  # A snapshot has the weights that were last published.
    for share in store.batches("train", rank=rank):
        rewards = torch.tensor(share["reward"], dtype=torch.float32).reshape(-1, job.group)
        centred = rewards - rewards.mean(1, keepdim=True)
        advantages = (centred / centred.square().mean(1, keepdim=True).sqrt()).flatten()
        # Every rank gets as many parts, so the all-reduces line up even if its share is empty.
        for part in share.minibatches(max_tokens=MINIBATCH_TOKENS, epochs=EPOCHS, shuffle=True):
            optimizer.zero_grad()
            if len(part) > 0:
                loss_of(model, part.torch(pad="right"), advantages[part.rows]).backward()
            for weight in model.parameters():
                weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad / dist.get_world_size()
                dist.all_reduce(weight.grad)
            optimizer.step()
        share.ack()
        # This is also the barrier: the snapshot must come after every rank's ack.
        labels: list[Any] = [None] * dist.get_world_size()
        dist.all_gather_object(labels, (share.groups[:: job.group].tolist(), share.versions.tolist()))
        if rank == 0 and (step := share.step) is not None:
            groups = [group for own, _ in labels for group in own]
            staleness = step - min((version for _, own in labels for version in own), default=step)
            say(f"step {step + 1}: groups {groups}, staleness {staleness}")
            trained += groups
            store.publish("policy", model.state_dict(), version=step + 1)
            store.advance(step + 1)
            save(store, job.checkpoints / f"model-{step + 1}", (model.state_dict(), optimizer.state_dict(), trained))
    if rank == 0:
        dropped = store.stats()["consumers"]["train"]["dropped"] // job.group
        say(f"trained on groups {sorted(trained)}, and dropped {dropped} for equal rewards or staleness")


def loss_of(model: Any, rows: dict[str, torch.Tensor], advantages: torch.Tensor) -> torch.Tensor:
    logits = model(rows["tokens"], attention_mask=rows["tokens.mask"].long()).logits
    chosen = rows["chosen"][:, 1:]
    logp = -torch.nn.functional.cross_entropy(logits[:, :-1][chosen], rows["tokens"][:, 1:][chosen], reduction="none")
    ratio, advantage = (logp - rows["logp"][:, 1:][chosen]).exp(), advantages.repeat_interleave(chosen.sum(1))
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()


def save(store: hr.Store, path: Path, state: object) -> None:
    """The snapshot names the model's file, so its rename commits both. Until then, the last pair stands."""
    with path.open("wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file.fileno())
    store.snapshot(path.with_name("store"), path.name.encode())
    for older in set(path.parent.glob("model-*")) - {path}:
        older.unlink()


def write_secret(path: Path, text: str) -> None:
    """Only this user can read the file, and it appears whole."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
    Path(file.name).replace(path)


def say(line: str) -> None:
    print(line + "\n", end="", flush=True)  # In one piece, since several processes print.


def work(stage: Callable[[hr.Store, argparse.Namespace], None], store: hr.Store, job: argparse.Namespace) -> None:
    with store, torch.no_grad():
        stage(store, job)


def read_problems(path: Path, count: int) -> list[tuple[str, str]]:
    """The first prompts and their answers. Lines in a row that have one prompt count once."""
    with path.open(encoding="utf-8-sig") as lines:
        records = (json.loads(line) for line in lines if line.strip())
        problems = itertools.groupby((record["prompt"], str(record["answer"])) for record in records)
        return [problem for problem, _ in itertools.islice(problems, count)]


def load_job(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", type=Path, help='a JSON Lines file with "prompt" and "answer"')
    parser.add_argument("--checkpoints", type=Path, required=True, help="a directory to save in, and to resume from")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a Hugging Face model's name or directory")
    parser.add_argument("--prompts", type=int, default=8, help="how many to use")
    parser.add_argument("--group", type=int, default=8, help="rollouts of each prompt")
    parser.add_argument("--tokens", type=int, default=24, help="the most tokens in a turn")
    parser.add_argument("--grace", type=float, default=60, help="seconds after a stage's death until the job fails")
    parser.add_argument("--listen", metavar="HOST:PORT", help="where to serve the machines that make the rollouts")
    parser.add_argument("--join", metavar="HOST:PORT", help="only make rollouts, for the job that listens there")
    job = parser.parse_args()
    try:
        job.problems = read_problems(job.file, job.prompts)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f'{job.file} must have a JSON object with "prompt" and "answer" on each line: {error!r}')
    job.checkpoints = job.checkpoints.resolve()
    job.checkpoints.mkdir(parents=True, exist_ok=True)
    job.tokenizer = AutoTokenizer.from_pretrained(job.model)
    job.model = AutoModelForCausalLM.from_pretrained(job.model).eval()
    return job


STAGES = (feed, roll_out, score, evaluate)


def main() -> None:
    torch.set_num_threads(1)  # A fork is safe until PyTorch has started its threads or CUDA.
    job = load_job("Asynchronous GRPO under torchrun, joined by a Headrace store.")
    if job.join:
        work(roll_out, hr.attach(job.join, token=os.environ.get("HEADRACE_TOKEN", "")), job)
        return
    if os.environ.get("RANK") is None:
        raise SystemExit("start this with torchrun, as its first lines show")
    if os.environ["RANK"] == "0":
        store = hr.create("grpo", **store_options(job, int(os.environ["WORLD_SIZE"])))
        if store.token is not None:
            write_secret(job.checkpoints / "token", store.token)
        for stage in (each for each in STAGES if each is not roll_out or not job.listen):
            multiprocessing.get_context("fork").Process(target=work, args=(stage, store, job), daemon=True).start()
    dist.init_process_group("gloo")
    dist.barrier()  # Until now, the name may have led to the store of a run that was killed.
    with store if dist.get_rank() == 0 else hr.attach("grpo") as store:
        train(store, job)
        dist.barrier()
        for worker in multiprocessing.active_children():
            worker.join()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
