"""verl's trainer on Headrace. Its agent loop and one of its two model workers are on the other node."""

import statistics

import pytest
import torch
import transfer_queue as tq
from verl.trainer.ppo.v1.replay_buffer import ReplayBuffer

import headrace as hr
from on_verl.cpu_job import PROMPTS_A_STEP, ROLLOUTS_A_PROMPT, CpuJob
from on_verl.model_worker import log_probs_of
from support import PATIENCE_S, in_thread

ON_HEADRACE = "transfer_queue.backend.storage_backend=Headrace", "+transfer_queue.backend.Headrace.memory=64MiB"
# Every third has rollouts that are all wrong.
QUESTIONS = [
    {
        "prompt": f"What is {number} times {number}?",
        "responses": ["So, " * rollout + str(number * (number + rollout)) for rollout in range(ROLLOUTS_A_PROMPT)],
        "rewards": [float(rollout < number % 3) for rollout in range(ROLLOUTS_A_PROMPT)],
    }
    for number in range(1, 25)
]
BY_PROMPT = {question["prompt"]: question for question in QUESTIONS}


@pytest.fixture(scope="module")
def verl_job(job, tmp_path_factory):
    return CpuJob(tmp_path_factory.mktemp("inputs"), QUESTIONS)


def whole_groups_in(samples):
    """Checks each sample against its question, and returns the questions."""
    responses = {}
    for sample in samples:
        question, response = BY_PROMPT[bytes(sample["prompts"]).decode()], bytes(sample["responses"]).decode()
        rewards = question["rewards"]
        reward = rewards[question["responses"].index(response)]
        advantage = (reward - statistics.mean(rewards)) / (statistics.stdev(rewards) or 1)
        assert sum(sample["rm_scores"]) == reward
        assert sample["advantages"] == pytest.approx([advantage] * len(response), abs=1e-4)
        assert sample["old_log_probs"] == log_probs_of(torch.tensor(sample["responses"])).tolist()
        responses.setdefault(question["prompt"], []).append(response)
    assert all(sorted(each) == sorted(BY_PROMPT[prompt]["responses"]) for prompt, each in responses.items())
    return [question for question in QUESTIONS if question["prompt"] in responses]


def test_it_validates_and_trains(verl_job, capsys):
    samples = verl_job.run(*ON_HEADRACE, "trainer.total_training_steps=2", "trainer.val_before_train=true")
    assert whole_groups_in(samples) == QUESTIONS[: 2 * PROMPTS_A_STEP]
    assert f"val-core/sums/acc/mean@1:np.float64({2 / 3})" in capsys.readouterr().out


def test_it_filters_groups_whose_rewards_are_all_the_same(verl_job):
    filtering = "algorithm.filter_groups.enable=true", "algorithm.filter_groups.metric=acc"
    questions = whole_groups_in(verl_job.run(*ON_HEADRACE, "trainer.total_training_steps=2", *filtering))
    assert len(questions) == 2 * PROMPTS_A_STEP
    assert all(any(question["rewards"]) for question in questions)


def test_the_async_trainer_resumes_with_the_groups_that_were_in_flight(verl_job, tmp_path):
    settings = *ON_HEADRACE, "trainer.v1.trainer_mode=colocate_async", f"trainer.default_local_dir={tmp_path}"
    before = verl_job.run(*settings, "trainer.total_training_steps=1", "trainer.save_freq=1")
    after = verl_job.run(*settings, "trainer.total_training_steps=3", "trainer.resume_mode=auto")
    assert len(whole_groups_in(before + after)) == 3 * PROMPTS_A_STEP
    assert any(question in QUESTIONS[: 2 * PROMPTS_A_STEP] for question in whole_groups_in(after))


def test_a_full_store_fails_the_job_though_the_agent_loop_only_logs_it(verl_job):
    with pytest.raises(hr.UpstreamLost, match=r"transfer_queue\.backend\.Headrace\.memory"):
        verl_job.run(*ON_HEADRACE, "+transfer_queue.backend.Headrace.capacity=16", "trainer.total_training_steps=1")


def test_the_samplers_sleep_ends_when_a_group_finishes(on_headrace):
    sampler = ReplayBuffer("sync", {}, None, "drop", {}, poll_interval=10 * PATIENCE_S)
    tq.kv_put("q", "train", tag={"is_prompt": True, "status": "running", "global_steps": 0})
    sampled = in_thread(lambda: sampler.sample(global_steps=0, partition_id="train", batch_size=1), waits=True)
    tq.kv_put("q_0_0", "train", {"responses": torch.ones(3)})
    tq.kv_put("q", "train", tag={"status": "finished"})
    assert sampled.result(PATIENCE_S)[0].keys == ["q_0_0"]
