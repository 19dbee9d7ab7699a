"""Studies of several axes, and of curves that need not be monotone."""

from adaptive.measures.surface.targets import build_threshold

__all__ = ["build_threshold"]
