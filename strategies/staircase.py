"""The transformed up/down staircase (Levitt, 1971)."""

from dataclasses import dataclass

from strategies.walks import Interleaved, Walk


@dataclass(kw_only=True)
class Staircase(Interleaved):
    """One step harder after `up` successes in a row, one easier after `down` failures in a row.

    It settles where success is 50% for 1 and 1, 70.7% for `up=2` and 79.4% for `up=3`, whatever
    the study's level. With `quick_start` every outcome moves it until the first reversal.
    A score of 0.5 or more is a success.
    """

    up: int = 1
    down: int = 1
    quick_start: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(isinstance(count, int) and count > 0 for count in (self.up, self.down)):
            raise ValueError(f"up and down must be whole numbers above 0: {self.up}, {self.down}")

    def move(self, walk: Walk, score: float, level: float) -> float:
        sign = 1 if score >= 0.5 else -1
        walk.run = walk.run + sign if walk.run * sign > 0 else sign
        needed = self.up if sign > 0 else self.down
        if abs(walk.run) < needed and not (self.quick_start and not walk.reversals):
            return 0
        walk.run = 0
        return sign
