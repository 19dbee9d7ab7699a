"""The posterior that follows from the trials so far."""

from functools import cached_property

import numpy as np

from adaptive.core.errors import InputError, suggest
from adaptive.stats.arrays import Array
from adaptive.stats.refit import RefitSchedule
from adaptive.stats.surface.basis import Basis, Dimension
from adaptive.stats.surface.link import Asymptotes
from adaptive.stats.surface.posterior import Fit, Gaussian, Trials, fit
from adaptive.stats.surface.prior import SurfacePrior
from adaptive.stats.surface.sample import TYPICAL_CORRELATION, Sample
from adaptive.stats.surface.space import Domain, Scale, Space

MODELS = {
    "roles": "monotone along demand axes, with no direction along incentive axes",
    "monotone": "monotone along every ordered axis",
    "gp": "a Gaussian process with no direction along any axis",
    "additive": "as the roles say, but with no interactions",
}
# The model is fitted afresh when the trials have grown by this factor and by the least step.
_REFIT_GROWTH, _LEAST_STEP = 1.15, 10


def make_basis(space: Space, model: str) -> Basis:
    return Basis([_dimension(scale, model) for scale in space.scales])


def _dimension(scale: Scale, model: str) -> Dimension:
    axis = scale.axis
    directed = axis.ordered and model != "gp" and (axis.role == "demand" or model == "monotone")
    sign = directed * (1 if axis.direction == "rising" else -1)
    if axis.numeric:
        return Dimension("numeric", scale.size, sign, axis.error / (scale.span or np.inf))
    if axis.error:
        raise InputError(f"axis {axis.name!r}: only a numeric axis can have an error")
    return Dimension("ordered" if axis.ordered else "unordered", scale.size, sign)


class Learner(Sample):
    """A full fit at fixed trial counts, and one cheap update for each trial since.

    So the posterior is a function of the trials alone, and a resume needs a single fit.
    """

    def __init__(self, design: Domain, space: Space) -> None:
        self.model = design.model or "roles"
        if self.model not in MODELS:
            raise InputError(f"unknown model {self.model!r}: {suggest(self.model, MODELS)}")
        super().__init__(design, space)
        self.basis = make_basis(space, self.model)
        self.prior = SurfacePrior(self.basis, additive=self.model == "additive")
        self.asymptotes = Asymptotes.prior(design.level, design.guess)
        self._fit: Fit | None = None
        self._schedule = RefitSchedule(_REFIT_GROWTH, least_step=_LEAST_STEP)
        self._folded = 0

    def current(self) -> Fit:
        """The posterior after every trial. Its `held_out` covers those of the last full fit."""
        while (due := int(self._schedule.next + 1e-6)) <= len(self):  # rounded down
            self._schedule.record(due)
            self._fit = None
        if self._fit is None:
            self._folded = self._schedule.last
            self._fit = self._refit(self._folded)
        link, weights = self._fit.asymptotes.link, self._fit.weights
        for index in range(self._folded, len(self)):
            points, repeats = self.points(index, index + 1), np.array([self.repeats[index]])
            scores, variance = np.array([self.scores[index]]), self._input_variance(points, weights)
            trial = Trials(self.basis(points), scores, self.worth(repeats), variance)
            weights = weights.updated(link, trial)
        self._fit, self._folded = self._fit._replace(weights=weights), len(self)
        return self._fit

    def trials(self, basis: Basis, count: int, weights: Gaussian | None) -> Trials:
        """The first `count` trials, with the input variance that the slopes of `weights` imply."""
        points, shares = self.points(0, count), self.shares(count)
        variance = np.zeros(count) if weights is None else self._input_variance(points, weights)
        return Trials(basis(points), np.array(self.scores[:count]), shares, variance)

    def _refit(self, count: int) -> Fit:
        # In the first fit a cluster counts as one trial. With more weight, the surface would bend
        # to each unusual item, and leave no residuals to show that repeats are alike.
        self.correlation = 1.0
        trials = self.trials(self.basis, count, None)
        first = fit(self.prior, self.asymptotes, trials, np.random.default_rng(count))
        repeated, self.correlation = any(self.repeats[:count]), TYPICAL_CORRELATION
        if not (repeated or self._errors):
            return first
        if repeated:
            self.estimate_correlation(first.asymptotes.link(trials.features @ first.weights.mean))
        trials = self.trials(self.basis, count, first.weights)
        return fit(self.prior, self.asymptotes, trials, np.random.default_rng(count))

    @cached_property
    def _errors(self) -> dict[int, float]:
        return {index: d.error for index, d in enumerate(self.basis.dimensions) if d.error}

    def _input_variance(self, points: Array, weights: Gaussian) -> Array:
        """Σ (error × slope)² over the axes: the variance that wrong values add to the log odds."""
        input_variance = np.zeros(len(points))
        for index, error in self._errors.items():
            input_variance += (error * (self.basis(points, index) @ weights.mean)) ** 2
        return input_variance

    def shifts(self) -> dict[int, float]:
        """For each axis with an error, the standard deviation of a shift of the whole surface.

        Trials at one declared value share its error, so k values leave error / √k, however many
        trials there are. k is Kish's effective count, with each trial weighted by p (1 − p).
        """
        if not self._errors or not len(self):
            return dict(self._errors)
        (weights, asymptotes, _), points = self.current(), self.points()
        p, shifts = asymptotes.link(self.basis(points) @ weights.mean), {}
        for index, error in self._errors.items():
            mass = np.bincount(np.unique(points[:, index], return_inverse=True)[1], p * (1 - p))
            shifts[index] = error * float(np.linalg.norm(mass) / mass.sum())
        return shifts
