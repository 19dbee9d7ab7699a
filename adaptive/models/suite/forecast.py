"""The horizon that a full run of the suite would give, from part of that run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, softmax

from adaptive.models.horizon_fit import Curves, Floats, fit_curves, log_horizons
from adaptive.models.suite.latent import LAPSE, Posterior, Prior, covariance_given, fit, spread

# The weight that the models which do not trust history keep, however well it has predicted so
# far: it may be right about the cheap tasks and wrong about the dear ones.
_DISTRUST = 0.25
_NEGLIGIBLE = 0.01  # a model with less weight does not steer
_CELLS = 1 << 20  # draws × tasks held at once
# Steering needs a falling curve and a crossing near the tasks, even when the runs give neither.
_FLATTEST = -0.1
_REACH = 2.0


class Fits(NamedTuple):
    """METR's curves, and their horizons in log2 minutes."""

    intercept: Floats
    slope: Floats
    horizon: Floats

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

    def scores(self, passes: Floats) -> Floats:
        """Each task's mean score (..., n), if its scores summed to `passes`."""
        return passes / np.maximum(self.runs, 1)

    def fit(self, scores: Floats, weight: Floats, start: Curves | None = None) -> Fits:
        """METR's fit of each row."""
        curves = fit_curves(self.x, scores, weight, self.regularization, start=start)
        rate = (scores * weight).sum(axis=-1) / weight.sum(axis=-1)
        return Fits(*curves, log_horizons(curves, rate, self.level))

    def influence(self, curve: Curves) -> Floats:
        """The change of the horizon (n,) when one run turns from a failure to a pass.

        The fit solves Σ w (y − p) (1, x) = 0, so its two terms move by H⁻¹ w (1, x).
        """
        slope = min(float(curve.slope), _FLATTEST)
        crossing = np.nan_to_num(curve.crossing(self.level))
        offset = self.x - np.clip(crossing, self.x.min() - _REACH, self.x.max() + _REACH)
        chance = expit(np.log(self.level / (1 - self.level)) + slope * offset)
        terms = np.column_stack([np.ones_like(offset), offset])
        curvature = (terms.T * self.weight * chance * (1 - chance)) @ terms
        row = np.linalg.pinv(curvature)[0] / -slope
        return self.weight / np.maximum(self.runs, 1) * (terms @ row)


class Forecast:
    """A mixture of latent models, weighed by their evidence, after the runs seen so far."""

    def __init__(self, full: FullRun, priors: Sequence[Prior], passes: Floats, runs: Floats):
        self.full, self.passes, self.left = full, passes, full.runs - runs
        self.posteriors = [fit(prior, passes, runs) for prior in priors]
        merit = np.array([p.log_evidence + np.log(p.prior.odds) for p in self.posteriors])
        use = np.array([prior.history for prior in priors])
        wary = softmax(np.where(use == "trusted", -np.inf, merit))
        self.weights = (1 - _DISTRUST) * softmax(merit) + _DISTRUST * wary
        self.history_weight = float(self.weights @ (use != "unused"))

    @cached_property
    def _runs_ahead(self) -> list["_RunAhead"]:
        return [_RunAhead(posterior) for posterior in self.posteriors]

    @cached_property
    def chances(self) -> Floats:
        """The chance (n,) that the next run of each task passes."""
        return self.weights @ np.array([ahead.chance for ahead in self._runs_ahead])

    @cached_property
    def curve(self) -> Curves:
        """METR's fit, with each unrun run filled in by its chance."""
        scores = self.full.scores(self.passes + self.left * self.chances)
        return fit_curves(self.full.x, scores, self.full.weight, self.full.regularization)

    @cached_property
    def _influence(self) -> Floats:
        return self.full.influence(self.curve)

    def outlook(self, coming: Floats) -> tuple[float, Floats]:
        """The horizon's variance once `coming` (n,) runs are told, and what one more would remove.

        Both are to first order in the scores.
        """
        left = np.maximum(self.left - coming, 0)
        variance, gain = 0.0, np.zeros(len(left))
        for weight, ahead in zip(self.weights, self._runs_ahead, strict=True):
            if weight < _NEGLIGIBLE:
                continue
            own_variance, own_gain = ahead.outlook(self._influence, left, coming)
            variance, gain = variance + weight * own_variance, gain + weight * own_gain
        return variance, gain

    def completions(self, rng: np.random.Generator, draws: int) -> Iterator[Floats]:
        """Mean scores of about `draws` full runs that go on from here, in blocks (_, n)."""
        unrun = np.flatnonzero(self.left)
        left, block = self.left[unrun].astype(int), max(1, _CELLS // len(self.left))
        for weight, posterior in zip(self.weights, self.posteriors, strict=True):
            wanted = round(weight * draws)
            for done in range(0, wanted, block):
                chances = posterior.draw_chances(rng, min(block, wanted - done), unrun)
                passes = np.tile(self.passes, (len(chances), 1))
                passes[:, unrun] += rng.binomial(left, chances)
                yield self.full.scores(passes)

    def draw(self, rng: np.random.Generator, draws: int) -> Fits:
        """The fits of such full runs: just one, once every run is seen."""
        full = self.full
        if not self.left.any():
            return full.fit(full.scores(self.passes)[None], full.weight)
        blocks = self.completions(rng, draws)
        return Fits.joined(full.fit(scores, full.weight, self.curve) for scores in blocks)


class _RunAhead:
    """One more run of each task, as a reading of its ease: y ≈ chance + rate · δz + noise."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior = posterior
        following, share = posterior.following, posterior.share
        shared = spread(posterior.prior.features, posterior.covariance)
        variance = following**2 * shared + share * following
        scale = np.sqrt(variance + 1 - share)
        standard = posterior.ease / scale
        span = 1 - 2 * LAPSE
        self.chance = LAPSE + span * ndtr(standard)
        self._rate = span * np.exp(-(standard**2) / 2) / (np.sqrt(2 * np.pi) * scale)
        self._noise = self.chance * (1 - self.chance) - self._rate**2 * variance

    def outlook(self, influence: Floats, left: Floats, coming: Floats) -> tuple[float, Floats]:
        """Var(T), and Cov(T, y)² / Var(y) for each task, where T = Σ influence · y over `left`."""
        posterior, rate, noise = self._posterior, self._rate, self._noise
        features, share = posterior.prior.features, posterior.share
        precision = posterior.precision + coming * rate**2 / noise
        following = 1 / (1 + share * precision)
        covariance = covariance_given(features, precision * following)
        reach, own = rate * following, rate**2 * share * following
        stake = influence * left
        gradient = (stake * reach) @ features
        moved = covariance @ gradient
        with_horizon = reach * (features @ moved) + stake * own + influence * noise
        variance = gradient @ moved + stake**2 @ own + (stake * influence) @ noise
        return variance, with_horizon**2 / (reach**2 * spread(features, covariance) + own + noise)
