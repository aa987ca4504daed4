"""What the replay buffers for TorchRL and Stable-Baselines3 share. Nothing here imports either."""
