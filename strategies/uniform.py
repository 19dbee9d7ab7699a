"""Random positions, as a baseline."""

from dataclasses import dataclass

from strategies.protocol import View


@dataclass(frozen=True)
class Random:
    """Draws each position uniformly from the range, whatever the outcomes."""

    def choose(self, view: View) -> float:
        return float(view.rng.uniform(view.low, view.high))
