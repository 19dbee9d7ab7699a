"""The horizon that a full run of the suite would give, from part of that run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from adaptive.kinds.horizon.model.logistic import Curves, Floats, fit_curves, log_horizons
from adaptive.kinds.horizon.model.turns import Turn, still_open, turned_scores
from adaptive.stats.arrays import Mask
from adaptive.stats.pool.sample import Outlook

_CELLS = 1 << 20  # draws × tasks held at once
# Acquisition needs a falling curve and a crossing near the tasks, even when the runs give neither.
_FLATTEST = -0.1
_REACH = 2.0


class Fits(NamedTuple):
    """METR's curves, and their horizons in log2 minutes. `rate` is the weighted mean score."""

    intercept: Floats
    slope: Floats
    horizon: Floats
    rate: Floats

    def at(self, level: float) -> Floats:
        """The horizons at any level."""
        return log_horizons(Curves(self.intercept, self.slope), self.rate, level)

    @classmethod
    def joined(cls, blocks: Iterable["Fits"]) -> "Fits":
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


@dataclass(frozen=True)
class FullRun:
    """Defines the number: each task's `x`, `runs` and total `weight` (n,), and METR's settings."""

    x: Floats
    runs: Floats
    weight: Floats
    level: float
    regularization: float

    def fit(self, scores: Floats, weight: Floats, start: Curves | None = None) -> Fits:
        """METR's fit of each row."""
        curves = fit_curves(self.x, scores, weight, self.regularization, start=start)
        rate = (scores * weight).sum(axis=-1) / weight.sum(axis=-1)
        return Fits(*curves, log_horizons(curves, rate, self.level), rate)

    def influence(self, curve: Curves) -> Floats:
        """The change of the horizon (n,) for a change of 1 in each task's mean score.

        The fit solves Σ w (y − p) (1, x) = 0, so its two terms move by H⁻¹ w (1, x).
        """
        slope = min(float(curve.slope), _FLATTEST)
        crossing = np.nan_to_num(curve.crossing(self.level))
        offset = self.x - np.clip(crossing, self.x.min() - _REACH, self.x.max() + _REACH)
        chance = expit(np.log(self.level / (1 - self.level)) + slope * offset)
        terms = np.column_stack([np.ones_like(offset), offset])
        curvature = (terms.T * self.weight * chance * (1 - chance)) @ terms
        row = np.linalg.pinv(curvature)[0] / -slope
        return np.asarray(self.weight * (terms @ row), float)


@dataclass(frozen=True)
class FullRunForecast:
    """METR's fit of the full runs that the pool engine's `outlook` foresees.

    `groups` (groups, n) are those that might turn to passes or failures.
    """

    full: FullRun
    outlook: Outlook
    groups: Mask

    @cached_property
    def left(self) -> Floats:
        """Each task's runs (n,) that have no score yet."""
        return np.asarray(self.full.runs - self.outlook.scored[0], float)

    @cached_property
    def curve(self) -> Curves:
        """METR's fit, with each run that is left filled in by its chance."""
        full = self.full
        return fit_curves(full.x, self.outlook.expected, full.weight, full.regularization)

    @cached_property
    def influence(self) -> Floats:
        """Near the estimate, the horizon is a sum of the tasks' scores with these weights (n,)."""
        return self.full.influence(self.curve)

    @cached_property
    def moves(self) -> Floats:
        """How far each open turn (2, groups) would move the horizon.

        A turn that flattens the curve moves it much further than its influences say.
        """
        full, expected = self.full, self.outlook.expected
        ends, rows = np.nonzero(still_open(self.groups, self.outlook))
        scores = np.where(self.groups[rows], turned_scores(self.outlook)[ends], expected)
        found = full.fit(np.vstack([expected, scores]), full.weight, self.curve).horizon
        found = found.clip(full.x.min() - _REACH, full.x.max() + _REACH)
        moves = np.zeros((2, len(self.groups)))
        moves[ends, rows] = found[1:] - found[0]
        return moves

    @property
    def largest_influence(self) -> float:
        """The most that the outcome of one run that is left can move the horizon."""
        return float(np.abs(self.influence / self.outlook.runs)[self.left > 0].max(initial=0))

    def completions(self, rng: np.random.Generator, draws: int) -> Iterator[Floats]:
        """Mean scores of so many full runs that go on from here, in blocks (_, n)."""
        block = max(1, _CELLS // len(self.left))
        for done in range(0, draws, block):
            yield np.asarray(self.outlook.draws(min(block, draws - done), rng), float)

    def draw(self, rng: np.random.Generator, draws: int, turn: Turn | None = None) -> Fits:
        """The fits of such full runs, with a group turned or not: one, once every run is seen."""
        full = self.full
        if not self.left.any():
            return full.fit(np.asarray(self.outlook.expected, float)[None], full.weight)
        blocks = self.completions(rng, draws)
        if turn:
            blocks = (np.where(turn.tasks, turn.scores, scores) for scores in blocks)
        return Fits.joined(full.fit(scores, full.weight, self.curve) for scores in blocks)
