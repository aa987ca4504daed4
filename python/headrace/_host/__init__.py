"""The child JVMs: the host of a store that this process created, and the planner."""
