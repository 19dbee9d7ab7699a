"""What all staircases share: steps, bounds, reversals and interleaving."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from statistics import fmean

from strategies.protocol import Started, View

# The first reversals belong to the search, so the classic estimate leaves them out.
_SKIPPED_REVERSALS = 2


@dataclass
class Walk:
    """One staircase. `run` counts successes in a row, or failures as a negative number."""

    position: float
    trials: int = 0
    run: int = 0
    direction: int = 0
    reversals: list[float] = field(default_factory=list)
    busy: bool = False


@dataclass(kw_only=True)
class Interleaved(ABC):
    """Runs one walk for each trial in flight, so that every step follows a known outcome.

    `start` is in the axis's units; the default is the middle of the range. `steps` is a step
    size, or a schedule that moves on at each reversal and keeps its last. Steps are in doublings
    on a log axis; the default is 1/4, 1/8 and then 1/16 of the range.
    """

    start: float | None = None
    steps: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        if self.steps is not None:
            steps = list(self.steps) if isinstance(self.steps, Sequence) else [self.steps]
            if not steps or not all(isinstance(s, Real) and 0 < s < math.inf for s in steps):
                raise ValueError(f"each step must be a number above 0, not {self.steps!r}")
            self.steps = [float(step) for step in steps]
        if self.start is not None and not math.isfinite(self.start):
            raise ValueError(f"start must be a finite number, not {self.start!r}")
        self._walks: list[Walk] = []
        self._walk_of: dict[int, Walk] = {}
        self._read = 0

    @abstractmethod
    def move(self, walk: Walk, score: float, level: float) -> float:
        """How many steps harder the walk goes after this score. Negative is easier."""

    def _step(self, walk: Walk, view: View) -> float:
        """The size of one step, now."""
        span = view.high - view.low
        steps = self.steps if isinstance(self.steps, list) else [span / 4, span / 8, span / 16]
        return steps[min(len(walk.reversals), len(steps) - 1)]

    def choose(self, view: View) -> float:
        self._catch_up(view)
        return self._free_walk(view).position

    def reversal_mean(self, view: View) -> float | None:
        """The classic estimate: the mean position of the turning points, in whole pairs."""
        self._catch_up(view)
        turns: list[float] = []
        for walk in self._walks:
            kept = walk.reversals[_SKIPPED_REVERSALS:]
            turns += kept[len(kept) % 2 :]
        return fmean(turns) if turns else None

    def _free_walk(self, view: View) -> Walk:
        if free := [walk for walk in self._walks if not walk.busy]:
            return min(free, key=lambda walk: walk.trials)
        start = (view.low + view.high) / 2 if self.start is None else view.position(self.start)
        return Walk(min(max(start, view.low), view.high))

    def _catch_up(self, view: View) -> None:
        for event in view.history[self._read :]:
            if isinstance(event, Started):
                walk = self._walk_of[event.trial] = self._free_walk(view)
                if not any(walk is known for known in self._walks):
                    self._walks.append(walk)
                walk.busy = True
            else:
                walk = self._walk_of.pop(event.trial)
                walk.busy = False
                if event.score is not None:
                    self._advance(walk, event.score, view)
        self._read = len(view.history)

    def _advance(self, walk: Walk, score: float, view: View) -> None:
        walk.trials += 1
        if move := self.move(walk, score, view.level):
            direction = 1 if move > 0 else -1
            if direction == -walk.direction:
                walk.reversals.append(walk.position)
            walk.direction = direction
            target = walk.position + move * self._step(walk, view)
            walk.position = min(max(target, view.low), view.high)
