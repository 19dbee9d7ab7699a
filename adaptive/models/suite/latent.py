"""A latent Gaussian model of one agent's runs, fitted by expectation propagation.

    trend    f = mean + features · β,   β ~ N(0, I)
    ease     z = f + √ρ · ε,            ε ~ N(0, 1), one for each task
    a run    P(pass) = sigmoid(1.7 · z / √(1 − ρ)), but for a small lapse at each end

ρ is the share of the noise that a task's runs have in common. Whatever it is, P(pass | f) is
near Φ(f). Each task that has run is summed up by a Gaussian site exp(shift·z − precision·z²/2)
(Minka 2001; Rasmussen and Williams 2006, section 3.6), and all sites are updated at once.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from adaptive.models.horizon_fit import Floats
from adaptive.models.suite.layout import Indices

_LOGIT_PER_PROBIT = 1.7
LAPSE = 0.002  # no run is surer than this to pass or to fail
# The values that ρ may take. The middle one serves until some task has run twice.
_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
_SHARE_DOUBT = 0.25  # the prior's standard deviation about the middle
_GRID = np.linspace(-10, 10, 81)  # of z; a step is below the narrowest spread, √0.1
_POWERS = np.vander(_GRID, 3, increasing=True)
_SATURATED = 6.0  # an ease beyond this is taken as this, so that the grid holds its spread
_DAMPING = 0.75  # undamped parallel updates can swing when all runs pass
_MAX_SWEEPS = 40
_SETTLED = 0.02  # the largest move of a trend, in units of the noise


class Prior(NamedTuple):
    """The trend before any run: `mean` is (n,) and `features` is (n, d).

    `odds` is its weight in a mixture, and `history` says how far it relies on earlier agents.
    """

    mean: Floats
    features: Floats
    odds: float = 1.0
    history: Literal["unused", "doubted", "trusted"] = "unused"


@dataclass(frozen=True, slots=True)
class Posterior:
    """β ~ N(`centre`, `covariance`), with each task's site (n,), which is 0 until it has run."""

    prior: Prior
    centre: Floats
    covariance: Floats
    precision: Floats
    shift: Floats
    share: float
    log_evidence: float

    @property
    def trend(self) -> Floats:
        """The mean of f (n,)."""
        return self.prior.mean + self.prior.features @ self.centre

    @property
    def following(self) -> Floats:
        """How far each task's ease follows its trend (n,): 1 until the task's own runs pin it."""
        return 1 / (1 + self.share * self.precision)

    @property
    def ease(self) -> Floats:
        """The mean of z (n,)."""
        return self.following * (self.trend + self.share * self.shift)

    def draw_chances(self, rng: np.random.Generator, draws: int, tasks: Indices) -> Floats:
        """Joint draws (draws, tasks) of the chance that one more run of each of `tasks` passes."""
        following = self.following[tasks]
        loadings = self.prior.features[tasks] @ np.linalg.cholesky(self.covariance)
        shared = rng.standard_normal((draws, len(self.centre))) @ loadings.T
        own = rng.standard_normal(shared.shape) * np.sqrt(self.share * following)
        return chance(self.ease[tasks] + following * shared + own, self.share)


def spread(features: Floats, covariance: Floats) -> Floats:
    """The variance (n,) of features · β."""
    return np.einsum("ij,ij->i", features @ covariance, features)


def covariance_given(features: Floats, precision: Floats) -> Floats:
    """The covariance of β once each row's trend is seen with that precision."""
    return np.linalg.inv(np.eye(features.shape[1]) + (features.T * precision) @ features)


def fit(prior: Prior, passes: Floats, runs: Floats) -> Posterior:
    """The posterior after `runs` (n,) of each task, whose scores sum to `passes` (n,).

    With repeats, ρ is the value under which each task's runs are best predicted from the others'.
    """
    seen = np.flatnonzero(runs)
    rows = Prior(prior.mean[seen], prior.features[seen])
    passes, fails = passes[seen], (runs - passes)[seen]
    share = middle = _SHARES[len(_SHARES) // 2]
    sites = _propagate(rows, _log_likelihood(passes, fails, share), share)
    if runs.max() > 1:

        def merit(value: float) -> float:
            likelihood = _log_likelihood(passes, fails, value)
            fits = _tilt(likelihood, sites.cavity_mean, sites.cavity_variance + value)[0]
            return fits.sum() - ((value - middle) / _SHARE_DOUBT) ** 2 / 2

        if (share := max(_SHARES, key=merit)) != middle:
            sites = _propagate(rows, _log_likelihood(passes, fails, share), share)
    precision, shift = np.zeros((2, len(runs)))
    precision[seen], shift[seen] = sites.precision, sites.shift
    return Posterior(
        prior, sites.centre, sites.covariance, precision, shift, share, sites.log_evidence
    )


class _Sites(NamedTuple):
    """A cavity is a task's trend as the other tasks alone give it."""

    precision: Floats
    shift: Floats
    centre: Floats
    covariance: Floats
    cavity_mean: Floats
    cavity_variance: Floats
    log_evidence: float


def chance(ease: Floats, share: float) -> Floats:
    """The chance that a run passes, when `share` of the noise is already in `ease`."""
    return LAPSE + (1 - 2 * LAPSE) * expit(_LOGIT_PER_PROBIT * ease / np.sqrt(1 - share))


def _log_likelihood(passes: Floats, fails: Floats, share: float) -> Floats:
    """(tasks, grid)."""
    chances = chance(_GRID, share)
    return np.outer(passes, np.log(chances)) + np.outer(fails, np.log1p(-chances))


def _tilt(log_likelihood: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
    """The log mass of N(z; mean, variance) × likelihood, and the site that matches its moments."""
    mean = np.clip(mean, -_SATURATED, _SATURATED)
    terms = np.column_stack([-(mean**2) / 2, mean, np.full_like(mean, -0.5)]) / variance[:, None]
    logs = terms @ _POWERS.T + log_likelihood
    top = logs.max(axis=1, initial=-np.inf)
    mass, first, second = (np.exp(np.maximum(logs - top[:, None], -50)) @ _POWERS).T
    step = _GRID[1] - _GRID[0]
    new_mean = first / mass
    new_variance = np.clip(second / mass - new_mean**2, step**2 / 12, variance)
    return (
        top + np.log(mass * step / np.sqrt(2 * np.pi * variance)),
        1 / new_variance - 1 / variance,
        new_mean / new_variance - mean / variance,
    )


def _propagate(rows: Prior, log_likelihood: Floats, share: float) -> _Sites:
    mean, features = rows.mean, rows.features
    precision, shift = np.zeros((2, len(mean)))
    before = np.full(len(mean), np.inf)
    for sweep in range(_MAX_SWEEPS + 1):
        # The same sites as they bear on f − mean, with ε integrated out.
        weight = precision / (1 + share * precision)
        pull = shift / (1 + share * precision) - weight * mean
        covariance = covariance_given(features, weight)
        centre = covariance @ (pull @ features)
        moved, variance = features @ centre, spread(features, covariance)
        kept = 1 - weight * variance
        cavity, cavity_variance = (moved - variance * pull) / kept, variance / kept
        log_mass, new_precision, new_shift = _tilt(
            log_likelihood, mean + cavity, cavity_variance + share
        )
        if sweep == _MAX_SWEEPS or np.abs(moved - before).max(initial=0) < _SETTLED:
            break
        before = moved
        precision += _DAMPING * (new_precision - precision)
        shift += _DAMPING * (new_shift - shift)
    site_mass = (np.log(kept) + moved**2 / variance - cavity**2 / cavity_variance) / 2
    log_evidence = (log_mass - site_mass).sum() + (
        np.linalg.slogdet(covariance)[1] + pull @ moved
    ) / 2
    return _Sites(
        precision, shift, centre, covariance, mean + cavity, cavity_variance, log_evidence
    )
