"""Accelerated stochastic approximation (Kesten, 1958)."""

from dataclasses import dataclass

from strategies.protocol import View
from strategies.walks import Interleaved, Walk


@dataclass(kw_only=True)
class Approximation(Interleaved):
    """Moves by `c (score − level) / k`: k is the trial's number for two, then 2 + reversals.

    `steps` is the one number c. The default is half the range.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.steps, list) and len(self.steps) > 1:
            raise ValueError("approximation shrinks its own step: give one number for steps")

    def move(self, walk: Walk, score: float, level: float) -> float:
        return score - level

    def _step(self, walk: Walk, view: View) -> float:
        first = self.steps[0] if isinstance(self.steps, list) else (view.high - view.low) / 2
        return first / (walk.trials if walk.trials <= 2 else 2 + len(walk.reversals))
