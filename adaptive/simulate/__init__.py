"""Runs studies against simulated or recorded subjects: plans, what remains, and replays."""

from adaptive.simulate.runner import play

__all__ = ["play"]
