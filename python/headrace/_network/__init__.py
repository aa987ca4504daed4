"""Reaches a store through its gateway, as the engine's `NetworkLayout` describes."""
