"""The weighted up/down staircase (Kaernbach, 1991)."""

from dataclasses import dataclass

from strategies.walks import Interleaved, Walk


@dataclass(kw_only=True)
class Weighted(Interleaved):
    """Moves by `score − level`, so it settles at any level. The larger move is one step."""

    def move(self, walk: Walk, score: float, level: float) -> float:
        return (score - level) / max(level, 1 - level)
