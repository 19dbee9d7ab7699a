"""The posterior over a falling response curve, updated one trial at a time.

It is held on a grid of parameters, as in QUEST+ (Watson 2017, Journal of Vision 17(3):10).
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from adaptive.stats.arrays import Array
from adaptive.stats.threshold.curve_grid import Focus, Grid, normal_scores
from adaptive.stats.threshold.shapes import BRANCHES, PLATEAUS, components, rows, shapes

_Weight = TypeVar("_Weight", float, Array)
_ONE_SIGMA = np.array([-1.0, 0.0, 1.0])
# The furthest that an estimate has strayed after n trials, in standard errors, grows as
# √(log log n): the law of the iterated logarithm. A stop on width can catch it there, so an
# interval's normal score grows likewise. It is the posterior's own up to this many trials, which
# was calibrated on coverage at the stop, in benchmarks.audit.
_PLAIN_TRIALS = 200
_MAX_ZOOMS = 40  # each can narrow the grid several times over; a cycle must still end
_MAX_CACHED = 64
_LEAST_LOG = (
    -25.0
)  # a floor on log masses keeps products clear of subnormal numbers, which are slow

# Slope × range is the change in log odds across the range. A simulated subject's lies about here,
# give or take this much in its log.
_USUAL_STEEPNESS, _USUAL_SPREAD = 10.0, 0.6
_USUAL_PLATEAUS = 0.1  # the share of its weight that a plateau near the level keeps in such a draw


class Masses(NamedTuple):
    """A posterior: the mass of each threshold and slope, and the chance of each branch given them.

    `plane` (thresholds, slopes) sums to 1. In `branches` (2 × branches, thresholds × slopes), each
    side's half of a column sums to 1.
    """

    plane: Array
    branches: Array

    def success(self, table: Array) -> Array:
        """The mean chance of success given each threshold and slope, from `branch_success`."""
        mean: Array = np.einsum("jbn,bn->jn", table, self.branches)
        return mean.reshape(len(table), *self.plane.shape)


class CurvePosterior:
    """A posterior over (threshold, slope, two branches) for positions from `low` to `high`.

    Evidence is weighted successes and failures at positions. The log likelihood is divided by
    `dispersion`: above 1 for correlated trials, below 1 for scores steadier than a coin.
    An update takes constant time, except when the posterior outgrows its grid.
    """

    def __init__(self, low: float, high: float, level: float = 0.5, guess: float = 0.0) -> None:
        self._low, self._span = low, (high - low) or 1.0
        self.level, self._guess = level, guess
        self.refit([], [], [])

    def refit(
        self,
        positions: Sequence[float] | Array,
        passed: Sequence[float] | Array,
        failed: Sequence[float] | Array,
        dispersion: float = 1.0,
        support: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        """Replace all the evidence. This and later scores must lie within `support`."""
        self.support = support
        self._shapes = shapes(self.level, self._guess, *support)
        passed, failed = self._rescaled(np.asarray(passed, float), np.asarray(failed, float))
        self._evidence = list(zip(positions, passed, failed, strict=True))
        self.dispersion = dispersion
        self._regrid(Grid.widest(self._low, self._span))
        self._settle()

    def update(
        self, position: float, passed: float, failed: float, dispersion: float = 1.0
    ) -> None:
        """Add evidence at a position. A weight may be negative, to take earlier evidence back."""
        passed, failed = self._rescaled(passed, failed)
        self._evidence.append((position, passed, failed))
        self.dispersion = dispersion
        self._log_likelihood += self._log_chance(position, passed, failed)
        self._settle()

    def branch_success(self, positions: Array) -> Array:
        """Each branch's chance of success: (positions, 2 × branches, thresholds × slopes)."""
        return self._shapes.score.take(self._rows(positions), axis=0).transpose(0, 2, 1)

    def threshold(self, levels: Sequence[float] | Array) -> Array:
        """Quantiles of the threshold."""
        return np.interp(ndtri(levels), self._scores, self.grid.edges)

    def beyond(self) -> float:
        """The probability that the threshold lies past the likelier end of the range."""
        first, last = self.grid.inside
        return float(max(self._by_threshold[:first].sum(), self._by_threshold[last:].sum()))

    def interval(self, confidence: float, looks: int = 0) -> tuple[float, float, float]:
        """The threshold's lower bound, median and upper bound.

        Many `looks`, the trials after which a study could have stopped, need a wider interval.
        """
        now, plain = np.log(np.log([max(looks, _PLAIN_TRIALS), _PLAIN_TRIALS]))
        z = ndtri((1 + confidence) / 2) * math.sqrt(now / plain)
        low, middle, high = np.interp((-z, 0, z), self._scores, self.grid.edges).tolist()
        return low, middle, high

    def mean(self, positions: Array) -> Array:
        """The posterior mean of the probability of success at each position."""
        knots = np.unique(positions)
        if len(knots) > len(self.grid.marks):
            knots = self.grid.marks
        means = self.masses.success(self.branch_success(knots)).reshape(len(knots), -1)
        return np.interp(positions, knots, means @ self.masses.plane.ravel())

    def predict(self, position: float, tail: float) -> tuple[float, float, float]:
        """The probability of success at a position: its mean, and bounds that cut off `tail`."""
        p = self.branch_success(np.array([position]))[0]
        mass = (self.masses.branches * self.masses.plane.ravel())[p > 0].astype(float)
        p = p[p > 0]
        order = np.argsort(p)
        below = (np.cumsum(mass[order]) - mass[order] / 2) / mass.sum()
        # The mean of nearby quantiles smooths out the steps of the grid.
        near = tail * np.linspace(0.5, 1.5, 9)
        low, high = (np.interp(cut, below, p[order]).mean() for cut in (near, 1 - near))
        return float(p @ mass / mass.sum()), float(low), float(high)

    def draw(self, rng: np.random.Generator) -> tuple[float, float, Callable[[float], float]]:
        """One plausible curve: its threshold, its slope, and its mean score at a position.

        The prior allows for flat curves and plateaus, which keeps intervals honest but would make
        every young study seem endless. So unusual curves are drawn less often.
        """
        grid, table = self.grid, self._shapes.score
        unusual = np.log(grid.slopes * self._span / _USUAL_STEEPNESS) / _USUAL_SPREAD
        usual = (1 + unusual**2 / 4) ** -2.5  # Student's t, so that the trials can overrule it
        sides = self.masses.branches.reshape(2, BRANCHES, -1).copy()
        sides[:, PLATEAUS] *= _USUAL_PLATEAUS
        node = _draw((self.masses.plane * usual).ravel() * sides.sum(axis=1).prod(axis=0), rng)
        easy, hard = (_draw(side, rng) for side in sides[..., node])
        place, steep = divmod(node, len(grid.slopes))
        threshold, slope = grid.thresholds[[place]], grid.slopes[[steep]]

        def score(position: float) -> float:
            row = table[rows(np.array([position]), threshold, slope)[0, 0]]
            return float(row[easy] + row[BRANCHES + hard])

        return float(threshold[0]), float(slope[0]), score

    def fantasize(self, pending: Sequence[float], rng: np.random.Generator) -> Masses:
        """The posterior after the pending trials end as one plausible curve says."""
        if not pending:
            return self.masses
        node = _draw(self.masses.plane.ravel(), rng)
        easy, hard = (_draw(side, rng) for side in self.masses.branches[:, node].reshape(2, -1))
        log_likelihood = self._log_likelihood.copy()
        positions, counts = np.unique(pending, return_counts=True)
        curve = self._shapes.success[self._rows(positions)[:, node]]
        passes = rng.binomial(counts, curve[:, easy] + curve[:, BRANCHES + hard])
        for position, count, passed in np.c_[positions, counts, passes].tolist():
            log_likelihood += self._log_chance(position, passed, count - passed)
        return self._combine(log_likelihood)

    def _rescaled(self, passed: _Weight, failed: _Weight) -> tuple[_Weight, _Weight]:
        """Successes and failures, with the ends of the support counting as 1 and 0."""
        least, most = self.support
        above, below = (1 - least) * passed - least * failed, most * failed - (1 - most) * passed
        return above / (most - least), below / (most - least)

    def _rows(self, positions: Array) -> NDArray[np.intp]:
        return rows(positions, self.grid.thresholds, self.grid.slopes)

    def _log_chance(self, position: float, passed: float, failed: float) -> Array | float:
        """The log likelihood of successes and failures at one position."""
        if position not in self._cache:
            if len(self._cache) >= _MAX_CACHED:
                self._cache.clear()
            row, tables = self._rows(np.array([position]))[0], self._shapes
            self._cache[position] = [
                table.take(row, axis=0).T.copy() for table in (tables.log_pass, tables.log_fail)
            ]
        log_pass, log_fail = self._cache[position]
        if passed and failed:
            return passed * log_pass + failed * log_fail
        return passed * log_pass if passed else failed * log_fail

    def _combine(self, log_likelihood: Array) -> Masses:
        """The posterior, with every pair of branches summed over."""
        by_side = log_likelihood.reshape(2, BRANCHES, -1)
        peak = by_side.max(axis=1, keepdims=True)
        scaled = (by_side - peak).astype(np.float32)
        scaled *= 1 / self.dispersion
        likelihood = np.exp(np.maximum(scaled, _LEAST_LOG, out=scaled), out=scaled)
        sides = self._shapes.weights @ likelihood  # (sides, components, nodes)
        other_side = sides[::-1] * self._components
        total = (sides[0] * other_side[0]).sum(axis=0)
        likelihood *= self._shapes.weights.transpose(0, 2, 1) @ (other_side / total)
        log_mass = peak.sum(axis=0)[0] / self.dispersion + np.log(total)
        log_mass = log_mass.reshape(self.grid.log_prior.shape) + self.grid.log_prior
        plane = np.exp(np.maximum(log_mass - log_mass.max(), 2 * _LEAST_LOG))
        return Masses(
            (plane / plane.sum()).astype(np.float32), likelihood.reshape(2 * BRANCHES, -1)
        )

    def _regrid(self, grid: Grid) -> None:
        """Move to another grid. Evidence is pooled in half cells, at its mean position there."""
        self.grid = grid
        self._cache: dict[float, list[Array]] = {}
        by_slope = components(grid.slopes * self._span, self._shapes.central).astype(np.float32)
        self._components = np.tile(by_slope, len(grid.thresholds))
        self._log_likelihood = np.zeros((2 * BRANCHES, grid.log_prior.size))
        positions, passed, failed = np.array(self._evidence, float).reshape(-1, 3).T
        bins = np.searchsorted(grid.marks, positions)
        centre = grid.threshold_focus.centre
        for weights, table in ((passed, self._shapes.log_pass), (failed, self._shapes.log_fail)):
            totals = np.bincount(bins, weights)
            if (used := totals > 1e-9).any():
                offsets = np.bincount(bins, weights * (positions - centre))[used] / totals[used]
                log_p = table.take(self._rows(centre + offsets), axis=0)
                self._log_likelihood += np.tensordot(totals[used].astype(np.float32), log_p, 1).T

    def _settle(self) -> None:
        """Normalise the posterior, and zoom until the grid resolves it."""
        for zooms_left in reversed(range(_MAX_ZOOMS)):
            grid = self.grid
            self.masses = self._combine(self._log_likelihood)
            plane = self.masses.plane.astype(float)
            self._by_threshold, slope_mass = plane.sum(axis=1), plane.sum(axis=0)
            self._scores = normal_scores(self._by_threshold)
            low, middle, high = np.interp(_ONE_SIGMA, self._scores, grid.edges).tolist()
            # A posterior inside one cell has no measured spread: zoom in by steps.
            spread = max((high - low) / 2, grid.threshold_focus.spread / 8, self._finest(middle))
            self.focus = Focus(middle, spread)
            mean = float(slope_mass @ grid.log_slopes)
            deviation = math.sqrt(slope_mass @ (grid.log_slopes - mean) ** 2)
            self.log_slope = Focus(mean, max(deviation, grid.slope_focus.spread / 2, 0.01))
            fits = grid.threshold_focus.covers(self.focus) and grid.slope_focus.covers(
                self.log_slope
            )
            if fits or not zooms_left:
                return
            self._regrid(Grid(self._low, self._span, self.focus, self.log_slope))

    def _finest(self, position: float) -> float:
        """The spread below which 64-bit nodes would run together."""
        return 1e-13 * max(abs(position), self._span)


def _draw(mass: Array, rng: np.random.Generator) -> int:
    total = np.cumsum(mass, dtype=float)
    return min(int(np.searchsorted(total, rng.random() * total[-1])), len(total) - 1)
