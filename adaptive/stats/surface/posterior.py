"""The posterior over the terms' weights, averaged over the hyperparameters.

Expectation propagation (Minka 2001, arXiv:1301.2294) replaces each trial by a Gaussian *site*.
Given the sites, the marginal likelihood of any hyperparameters has a closed form, so a short
Metropolis chain can sample them. The mixture of their posteriors is then reduced to one Gaussian
with the same mean and covariance.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from adaptive.stats.arrays import Array
from adaptive.stats.surface.link import Asymptotes, LinkFunction
from adaptive.stats.surface.prior import SurfacePrior

_DAMPING = 0.7  # all sites move at once, and would overshoot with a full step
# A term whose prior variance is below this share of its sampling variance is left at its prior.
_NEGLIGIBLE = 2e-3
_AVERAGED_STATES = 16  # states of the chain that are averaged


class Trials(NamedTuple):
    """Scored trials: `features` is (trials, terms), the others (trials,).

    `weights` is below 1 for a trial that partly repeats another. `input_variance` is the variance
    that errors in the declared values add to the log odds.
    """

    features: Array
    scores: Array
    weights: Array
    input_variance: Array


class Gaussian(NamedTuple):
    """A belief about the weights: `mean` (terms,) and `covariance` (terms, terms)."""

    mean: Array
    covariance: Array

    def at(self, features: Array) -> tuple[Array, Array]:
        """The mean and variance of the log odds at each row of `features`."""
        variance = np.einsum("ij,ij->i", features @ self.covariance, features)
        return features @ self.mean, np.maximum(variance, 1e-12)

    def updated(self, link: LinkFunction, trial: Trials) -> "Gaussian":
        """After one more trial, by matching moments (assumed-density filtering)."""
        mean, variance = self.at(trial.features)
        alpha, beta = link.tilt(mean, variance + trial.input_variance, trial.scores, trial.weights)
        reach = self.covariance @ trial.features[0]
        return Gaussian(self.mean + alpha * reach, self.covariance - np.outer(beta * reach, reach))

    def expecting(self, link: LinkFunction, features: Array) -> "Gaussian":
        """With the covariance that is expected once trials at `features` are told."""
        mean, variance = self.at(features)
        gain = link.information(mean, variance)
        root = np.sqrt(gain / np.maximum(1 - gain * variance, 0.01))[:, None] * features
        reach = root @ self.covariance
        shrink = reach.T @ np.linalg.solve(np.eye(len(root)) + reach @ root.T, reach)
        return Gaussian(self.mean, self.covariance - shrink)

    def root(self) -> Array:
        """R, with RRᵀ the covariance. Scaling first lets tiny variances stand beside large ones."""
        sd = np.sqrt(np.diag(self.covariance))
        correlation = self.covariance / np.outer(sd, sd)
        return sd[:, None] * np.linalg.cholesky(correlation + 1e-9 * np.eye(len(sd)))

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """Weights, (count, terms), in pairs mirrored about the mean."""
        noise = rng.standard_normal((count // 2, len(self.mean))) @ self.root().T
        return self.mean + np.concatenate([noise, -noise])


class Fit(NamedTuple):
    """`held_out` is each trial's probability of success, predicted from the other trials."""

    weights: Gaussian
    asymptotes: Asymptotes
    held_out: Array


class _TrialSites:
    """Trial i stands for exp(−½ τᵢ fᵢ² + νᵢ fᵢ). In weights that is exp(−½ wᵀBw + bᵀw)."""

    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._set(0.15 * trials.weights, (trials.scores - 0.5) * trials.weights)  # a Newton step

    def _set(self, tau: Array, nu: Array) -> None:
        self._tau, self._nu = tau, nu
        root = self._trials.features * np.sqrt(tau)[:, None]
        self._precision, self._shift = root.T @ root, nu @ self._trials.features
        self._least = np.sqrt(_NEGLIGIBLE / (self._precision.diagonal() + 1e-300))

    def _factor(self, mean: Array, sd: Array) -> tuple[NDArray[np.intp], Array, Array, float]:
        """The terms that matter; L with LLᵀ = B + S⁻²; L⁻¹(b − Bμ); and the log evidence."""
        matters = sd > self._least
        matters[0] = True
        kept = matters.nonzero()[0]
        matrix, sd = self._precision.take(kept, 0).take(kept, 1), sd[kept]
        matrix.ravel()[:: len(kept) + 1] += sd**-2
        root = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0]
        residual = self._shift - self._precision @ mean
        solved = blas.dtrsv(root, residual[kept], lower=True)
        fit = mean @ (self._shift + residual) + solved @ solved
        return kept, root, solved, 0.5 * fit - np.log(root.diagonal() * sd).sum()

    def evidence(self, mean: Array, sd: Array) -> float:
        """The log marginal likelihood of a prior, up to a constant."""
        return self._factor(mean, sd)[-1]

    def posterior(self, mean: Array, sd: Array) -> Gaussian:
        kept, root, solved, _ = self._factor(mean, sd)
        half = lapack.dtrtri(root, lower=True)[0]
        mean, covariance = mean.copy(), np.diag(sd * sd)
        mean[kept] += solved @ half
        covariance[np.ix_(kept, kept)] = half.T @ half
        return Gaussian(mean, covariance)

    def cavities(self, weights: Gaussian) -> tuple[Array, Array]:
        """The mean and variance of each trial's log odds, with its own site taken out."""
        mean, variance = weights.at(self._trials.features)
        left = np.maximum(1 - self._tau * variance, 0.02)
        return (mean - variance * self._nu) / left, variance / left

    def refine(
        self, prior: tuple[Array, Array], link: LinkFunction, rounds: int
    ) -> tuple[Array, Array]:
        """Move the sites towards their fixed point. Returns cavities with input variance."""
        _, scores, weights, input_variance = self._trials
        for _ in range(rounds):
            mean, variance = self.cavities(self.posterior(*prior))
            alpha, beta = link.tilt(mean, variance + input_variance, scores, weights)
            tau, nu = np.array([beta, alpha + mean * beta]) / (1 - variance * beta)
            self._set(*(_DAMPING * np.array([tau, nu]) + (1 - _DAMPING) * self._both))
        return mean, variance + input_variance

    @property
    def _both(self) -> Array:
        return np.array([self._tau, self._nu])


def _metropolis(
    sites: _TrialSites,
    prior: SurfacePrior,
    state: NDArray[np.intp],
    sweeps: int,
    rng: np.random.Generator,
) -> list[NDArray[np.intp]]:
    """A Metropolis chain, which redraws one hyperparameter at a time from its prior."""
    current, states = sites.evidence(*prior.moments(state)), []
    proposals = [np.searchsorted(p.cumsum()[:-1], rng.random(sweeps)) for p in prior.chances]
    for sweep, bars in enumerate(-rng.exponential(size=(sweeps, len(state)))):
        for index, bar in enumerate(bars):
            if proposals[index][sweep] != state[index]:
                other = state.copy()
                other[index] = proposals[index][sweep]
                if (evidence := sites.evidence(*prior.moments(other))) - current > bar:
                    state, current = other, evidence
            states.append(state)
    return states


def _typical(prior: SurfacePrior, states: list[NDArray[np.intp]]) -> tuple[Array, Array]:
    means, sds = zip(*(prior.moments(state) for state in states), strict=True)
    return np.mean(means, axis=0), np.mean(sds, axis=0)


def fit(
    prior: SurfacePrior,
    asymptotes: Asymptotes,
    trials: Trials,
    rng: np.random.Generator,
    *,
    brief: bool = False,
) -> Fit:
    """The posterior, from a cold start, so that it depends on nothing but its arguments.

    A `brief` fit has a shorter chain: enough to score a model, too noisy to answer from.
    """
    sites, states = _TrialSites(trials), [prior.start]
    sweeps = 4 if brief else max(8, 130 // len(prior.start))
    # Sites and hyperparameters depend on each other: two short rounds precede the long one.
    for rounds, length in ((4, 3), (3, 3), (3, sweeps)):
        cavities = sites.refine(_typical(prior, states), asymptotes.link, rounds)
        if length < sweeps:
            held_out = asymptotes.link.moments(*cavities)[0]
            asymptotes = asymptotes.given(held_out, trials.scores, trials.weights)
        states = _metropolis(sites, prior, states[-1], length, rng)
        states = states[:: -max(len(states) // _AVERAGED_STATES, 1)][::-1]
    members = [sites.posterior(*prior.moments(state)) for state in states]
    means = np.array([member.mean for member in members])
    spread = np.atleast_2d(np.cov(means, rowvar=False, bias=True))
    within = np.mean([member.covariance for member in members], axis=0)
    mean, variance = sites.cavities(Gaussian(means.mean(0), within))
    held_out = asymptotes.link.moments(mean, variance + trials.input_variance)[0]
    return Fit(Gaussian(means.mean(0), within + spread), asymptotes, held_out)
