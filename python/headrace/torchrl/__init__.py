"""A replay buffer for TorchRL: `headrace.torchrl.ReplayBuffer(1_000_000, batch_size=256)`."""

from headrace.torchrl._buffer import ReplayBuffer

__all__ = ["ReplayBuffer"]
