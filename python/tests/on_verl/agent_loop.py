"""Stands in for verl's model server: it gives the responses that the data set has recorded."""

from verl.experimental.agent_loop import AgentLoopOutput


class RecordedLoop:
    def __init__(self, **_):
        pass

    async def run(self, sampling_params, *, raw_prompt, extra_info, session_id, global_steps, **_):
        """A token is a byte."""
        response, reward = list(extra_info["responses"][session_id].encode()), extra_info["rewards"][session_id]
        versions = {"min_global_steps": global_steps, "max_global_steps": global_steps}
        return AgentLoopOutput(
            prompt_ids=list(raw_prompt[0]["content"].encode()),
            response_ids=response,
            response_mask=[1] * len(response),
            reward_score=reward,
            num_turns=2,
            metrics={},
            extra_fields={"reward_extra_info": {"acc": reward}} | versions,
        )
