"""verl's own task runner and trainers, less the parts that need a GPU: the model, its server, and copies of weights."""

import json
from unittest import mock

import hydra
import pandas as pd
import ray
import transfer_queue as tq
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast, Qwen2Config
from verl.single_controller.ray import RayClassWithInitArgs, RayResourcePool, RayWorkerGroup
from verl.trainer.main_ppo import TaskRunnerV1
from verl.trainer.ppo.v1 import AgentLoopManagerTQ, AgentLoopWorkerTQ, PPOTrainer

from cluster.nodes import FIRST
from on_verl.model_worker import ModelWorker

PROMPTS_A_STEP, ROLLOUTS_A_PROMPT = 4, 4


class CpuJob:
    """Its workers serve one run after another, since they take long to start."""

    def __init__(self, directory, questions):
        """Each question has a `prompt`, and the `responses` and `rewards` of its rollouts."""
        self._settings = _write_inputs(directory, questions)
        one_on_each_node = RayResourcePool([1, 1], use_gpu=False, max_colocate_count=3)
        self._agent = AgentLoopWorkerTQ.options(**FIRST)
        self._models = RayWorkerGroup(one_on_each_node, RayClassWithInitArgs(ray.remote(ModelWorker)), use_gpu=False)
        self._has_run = False

    def run(self, *settings):
        """Returns the samples that it trained on. The settings are as on verl's command line."""
        with hydra.initialize_config_module("verl.trainer.config", version_base=None):
            config = hydra.compose("ppo_trainer", [*self._settings, *settings])
        with (
            mock.patch.object(PPOTrainer, "_setup", lambda trainer: self._set_up(trainer)),
            mock.patch.object(AgentLoopManagerTQ, "_init_agent_loop_workers", lambda manager: self._hire(manager)),
        ):
            TaskRunnerV1.__ray_actor_class__().run(config)
        return [sample for samples in self._models.pop_trained_on() for sample in samples]

    def _set_up(self, trainer):
        trainer._init_tokenizer()
        trainer._init_dataloader()
        trainer._init_dump_executor()
        trainer.actor_rollout_wg = self._models
        trainer.checkpoint_manager = trainer.llm_server_manager = mock.Mock()
        trainer.resource_pool_manager = mock.Mock(get_n_gpus=lambda: self._models.world_size)
        trainer.reward_loop_manager = mock.Mock(reward_loop_worker_handles=[])
        trainer._load_checkpoint()

    async def _hire(self, manager):
        if self._has_run:  # New workers would call it themselves.
            workers = [self._agent, *self._models.workers]
            ray.get([worker.__ray_call__.remote(lambda _: tq.init()) for worker in workers])
        else:
            self._agent, self._has_run = self._agent.remote(manager.config, llm_client=None), True
        manager.agent_loop_workers = [self._agent]


def _write_inputs(directory, questions):
    """Returns the settings that name them."""
    rows = [
        {
            "data_source": "sums",
            "prompt": [{"role": "user", "content": question["prompt"]}],
            "reward_model": {"ground_truth": ""},
            "extra_info": {"index": index, "responses": question["responses"], "rewards": question["rewards"]},
        }
        for index, question in enumerate(questions)
    ]
    pd.DataFrame(rows).to_parquet(directory / "questions.parquet")
    one_for_each_byte = Tokenizer(models.BPE({chr(byte): byte for byte in range(256)}, []))
    PreTrainedTokenizerFast(tokenizer_object=one_for_each_byte, eos_token="\0").save_pretrained(directory)
    Qwen2Config(architectures=["Qwen2ForCausalLM"]).save_pretrained(directory)
    loops = [{"name": "recorded", "_target_": "on_verl.agent_loop.RecordedLoop"}]
    (directory / "loops.yaml").write_text(json.dumps(loops))
    return [
        f"data.train_files={directory}/questions.parquet",
        f"data.val_files={directory}/questions.parquet",
        f"data.train_batch_size={PROMPTS_A_STEP}",
        "data.dataloader_num_workers=0",
        "data.filter_overlong_prompts=false",
        "data.shuffle=false",
        "algorithm.adv_estimator=grpo",
        f"actor_rollout_ref.model.path={directory}",
        f"actor_rollout_ref.actor.ppo_mini_batch_size={PROMPTS_A_STEP}",
        "actor_rollout_ref.rollout.name=vllm",
        f"actor_rollout_ref.rollout.n={ROLLOUTS_A_PROMPT}",
        "actor_rollout_ref.rollout.calculate_log_probs=false",
        "actor_rollout_ref.rollout.agent.default_agent_loop=recorded",
        f"actor_rollout_ref.rollout.agent.agent_loop_config_path={directory}/loops.yaml",
        "trainer.logger=[console]",
        "trainer.val_before_train=false",
        "trainer.resume_mode=disable",
    ]
