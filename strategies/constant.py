"""The method of constant stimuli: a fixed grid, as a baseline."""

from dataclasses import dataclass

from strategies.protocol import Started, View


@dataclass(frozen=True)
class Constant:
    """Visits `points` evenly spaced positions in turn, whatever the outcomes."""

    points: int = 9

    def __post_init__(self) -> None:
        if not isinstance(self.points, int) or self.points < 2:
            raise ValueError(f"points must be a whole number of 2 or more, not {self.points!r}")

    def choose(self, view: View) -> float:
        last = next((event for event in reversed(view.history) if isinstance(event, Started)), None)
        turn = 0 if last is None else (last.trial + 1) % self.points
        return min(view.high, view.low + (view.high - view.low) * turn / (self.points - 1))
