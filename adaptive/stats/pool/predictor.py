"""Predicts a new agent's score on each item from those that it has run.

Several hypotheses are fitted by Laplace's approximation and averaged by their evidence: the
history applies; it applies, but some answers were seen or some runs fail whatever the item; it
applies weakly; it applies only within each group of items; it does not apply. The result is then
mixed with the prior's patterns: the scores of an earlier agent that the new one follows, and a
group of items that turns to passes or failures, which may be one that has had no run. Each use of
the items' features is a further hypothesis, and a rare outcome is followed into its families.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.pool.prior import Patterns, Prior
from adaptive.stats.pool.rare import followed
from adaptive.stats.regression import Link, fit_binomial, information


class _Hypothesis(NamedTuple):
    prior: float
    trust: float  # the share of the history's log odds that is kept; 0 uses the blank loadings
    guess: float  # the lower asymptote
    lapse: float  # one less the upper asymptote
    loose: bool = False  # whether each group of items may be far from what the history says


def _hypotheses(prior: Prior) -> list[_Hypothesis]:
    """Their priors were chosen on the benchmarks of `factors.py`, clean and made hard."""
    slip = prior.slip
    doubts = [
        _Hypothesis(prior.seen, 1.0, 0.2, slip),
        _Hypothesis(0.03, 1.0, slip, 0.2),
        _Hypothesis(0.03, 0.5, slip, slip),
        _Hypothesis(0.05, 1.0, 0.0, 0.0, loose=True),
        _Hypothesis(0.06, 0.0, 0.0, 0.0),
    ]
    if not len(prior.agents.prior):
        loose, blank = doubts[-2:]
        # A trend makes the items at its ends seem sure, which a ceiling or a floor would belie.
        bounded = [_Hypothesis(0.15, 0.0, guess, 0.15) for guess in (0.1, slip)]
        others = [loose, *bounded] if np.ptp(prior.trend) else [loose]
        return [*others, blank._replace(prior=1 - sum(each.prior for each in others))]
    return [_Hypothesis(1 - sum(each.prior for each in doubts), 1.0, slip, slip), *doubts]


class _Models(NamedTuple):
    """The hypotheses, and then the likeliest of them again with each use of the features."""

    kinds: Indices  # (models,): the hypothesis of each
    belief: Array  # (models,)
    centre: Array  # (models, items)
    loadings: list[Array]


def _models(prior: Prior, hypotheses: list[_Hypothesis], items: Indices, scores: Array) -> _Models:
    kinds, belief = list(range(len(hypotheses))), [each.prior for each in hypotheses]
    centre = [prior.trend + each.trust * prior.offset for each in hypotheses]
    loadings = [
        prior.loose if each.loose else prior.loadings if each.trust else prior.blank
        for each in hypotheses
    ]
    main = int(np.argmax(belief))
    whole = belief[main]
    for use in prior.features.uses(items, scores, centre[main]) if prior.features else ():
        overlap = _OVERLAP_SD * (prior.offset - prior.offset.mean())
        belief[main] -= whole * use.prior
        kinds.append(main)
        belief.append(whole * use.prior)
        centre.append(centre[main] + use.offset)
        loadings.append(np.column_stack([loadings[main], overlap, use.terms]))
    return _Models(np.array(kinds), np.array(belief), np.array(centre), loadings)


_SHARES = np.array([0.3, 0.6, 0.85, 0.96])  # of its scores, that an agent may take from a pattern
_OVERLAP_SD = 0.3  # of the share of the history's log odds that features may make redundant
_LIKELY = 24  # the patterns that are kept; the rest change little, and take time
_NEWTON_STEPS = 12
_EDGE = 1e-4  # keeps predictions off 0 and 1


class _Curves(NamedTuple):
    """The hypotheses' posteriors: the score is guess + span × expit(log odds)."""

    weights: Array  # (hypotheses,): their posterior probabilities
    guess: Array  # (hypotheses, 1)
    span: Array  # (hypotheses, 1)
    odds: Array  # (hypotheses, items), at the mode
    loadings: list[Array]  # (items, terms) for each
    roots: list[Array]  # (terms, terms) for each: square roots of the covariances


class _Mixture(NamedTuple):
    """The likeliest patterns, and the posterior probability of each at each of `_SHARES`."""

    scores: Array  # (patterns, items), 0 where a pattern says nothing
    speaks: Mask  # (patterns, items)
    weights: Array  # (patterns, shares)


@dataclass(frozen=True)
class ItemForecast:
    """What a fit says of each item."""

    mean: Array  # the expected score; for an item in the fit, predicted without its own scores
    dispersion: float  # a score's variance, as a share of mean × (1 − mean)
    _beliefs: Array  # the posterior probability of each of `_hypotheses`, with features or without
    _curves: _Curves
    _rivals: Array  # (hypotheses, items): each hypothesis's expected scores
    _mixtures: tuple[_Mixture, _Mixture]  # of earlier agents, and of groups

    @property
    def misfit(self) -> float:
        """The posterior probability that the history does not apply as it stands."""
        return float(1 - self._beliefs[0] * (1 - self._mixtures[1].weights.sum()))

    @property
    def refuted(self) -> bool:
        """Whether the history probably applies only weakly, only within groups, or not at all."""
        return bool(self._beliefs[-3:].sum() > 0.5)

    @property
    def history_weight(self) -> float:
        """The posterior probability of the hypotheses that use the history."""
        return float(self._beliefs[:-1].sum()) if len(self._mixtures[0].scores) else 0.0

    @cached_property
    def slopes(self) -> Array:
        """(items, k), such that `slopes @ slopes.T` is the covariance of the expected scores."""
        weights, guess, span, _, loadings, roots = self._curves
        best, mean = int(weights.argmax()), weights @ self._rivals
        spread = loadings[best] @ roots[best]
        curve = (self._rivals[best] - guess[best]) / span[best]
        gradient = span[best] * curve * (1 - curve) * _moderation(spread)
        # One array is filled in place: for a large pool, making arrays takes most of the time.
        patterns = (each.scores for each in self._mixtures)
        rows = np.vstack([spread.T, np.sqrt(weights)[:, None] * (self._rivals - mean), *patterns])
        rows[: spread.shape[1]] *= gradient
        done = spread.shape[1] + len(weights)
        for scores, speaks, chances in self._mixtures:
            shares, gaps = chances @ _SHARES, rows[done : done + len(scores)]
            gaps -= mean
            gaps *= speaks
            rows[:done] *= 1 - shares @ speaks
            mean, done = mean + shares @ gaps, done + len(scores)
            gaps *= np.sqrt(np.maximum(chances @ _SHARES**2 - shares**2, 0))[:, None]
        return rows.T

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """(count, items) posterior draws of the expected scores.

        A hypothesis's floor or ceiling stands for any from none to twice as large. The runs that
        suggested one say little of its size on the items that are left.
        """
        weights, guess, span, odds, loadings, roots = self._curves
        drawn = np.empty((count, len(self.mean)))
        chosen = rng.choice(len(weights), count, p=weights)
        for h in np.unique(chosen):
            terms = rng.standard_normal((np.sum(chosen == h), len(roots[h]))) @ roots[h].T
            curve, size = expit(odds[h] + terms @ loadings[h].T), rng.uniform(0, 2, (len(terms), 1))
            drawn[chosen == h] = curve + size * (guess[h] + (span[h] - 1) * curve)
        for scores, speaks, chances in self._mixtures:
            cell = np.searchsorted(np.cumsum(chances), rng.random(count))
            follows = cell < chances.size
            row, share = np.divmod(cell[follows], len(_SHARES))
            drawn[follows] += _SHARES[share, None] * speaks[row] * (scores[row] - drawn[follows])
        return drawn.clip(_EDGE, 1 - _EDGE)


def predict(
    prior: Prior, items: Indices, scores: Array, counts: Array, dispersion: float
) -> ItemForecast:
    """Fit the mean `scores` of distinct `items`, each worth `counts` independent runs."""
    hypotheses = _hypotheses(prior)
    kinds, belief, centre, loadings = _models(prior, hypotheses, items, scores)
    _, _, guess, lapse, _ = np.array(hypotheses)[kinds].T[..., None]
    span, counts = 1 - guess - lapse, counts / dispersion
    sizes = [each.shape[1] for each in loadings]
    design = np.zeros((len(loadings), len(items), max(sizes)))
    for own, each in zip(design, loadings, strict=True):
        own[:, : each.shape[1]] = each[items]
    terms, covariance, evidence, left_out = _laplace(
        design, centre[:, items], guess, span, scores, counts
    )
    evidence += np.log(belief)
    roots = [root[:k, :k] for root, k in zip(np.linalg.cholesky(covariance), sizes, strict=True)]
    shifts = [each @ own[: each.shape[1]] for each, own in zip(loadings, terms, strict=True)]
    weights, odds = _softmax(evidence), centre + np.array(shifts)
    # The plain hypotheses are about as uncertain as the best of them, which saves time.
    plain, best = len(hypotheses), int(weights[: len(hypotheses)].argmax())
    factors = [_moderation(loadings[h] @ roots[h]) for h in (best, *range(plain, len(kinds)))]
    moderation = np.array(factors[:1] * plain + factors[1:])
    rivals = guess + span * expit(odds * moderation)

    mean = weights @ rivals
    held_out = np.clip(guess + span * expit(left_out * moderation[:, items]), _EDGE, 1 - _EDGE)
    without = _softmax(evidence[:, None] - _log_likelihood(held_out, scores, counts))
    mean[items] = (without * held_out).sum(axis=0)
    mean, agents = _mix(prior.agents, mean, items, scores, counts)
    mean, groups = _mix(prior.groups, mean, items, scores, counts)
    if prior.families is not None:
        mean = followed(mean, prior.families, items, scores, counts)
    curves, beliefs = (
        _Curves(weights, guess, span, odds, loadings, roots),
        1.0 * np.bincount(kinds, weights),
    )
    return ItemForecast(
        mean.clip(_EDGE, 1 - _EDGE), dispersion, beliefs, curves, rivals, (agents, groups)
    )


def _moderation(spread: Array) -> Array:
    """MacKay's (1992) factor on the log odds, for a logistic's mean under a normal distribution."""
    factor: Array = 1 / np.sqrt(1 + np.pi / 8 * np.einsum("ij,ij->i", spread, spread))
    return factor


def _laplace(
    design: Array, offset: Array, guess: Array, span: Array, scores: Array, counts: Array
) -> tuple[Array, Array, Array, Array]:
    """Each hypothesis's posterior mode, covariance, log evidence and leave-one-out log odds.

    `design` is (hypotheses, items, terms). The mode is found by Fisher scoring, and an item is
    left out by one Newton step from it.
    """
    link = Link("logistic", np.maximum(guess, _EDGE), np.minimum(guess + span, 1 - _EDGE))
    terms = fit_binomial(
        design, scores, counts, 1.0, offset=offset, link=link, tolerance=0.25, steps=_NEWTON_STEPS
    )
    odds = offset + (design @ terms[..., None])[..., 0]
    p, q, slope = link.parts(odds)
    ratio = counts * slope / (p * q)
    pull, told = ratio * (scores - p), ratio * slope
    precision = information(design, told, 1.0)
    covariance = np.linalg.inv(precision)
    variance = ((design @ covariance) * design).sum(axis=2)
    evidence = _log_likelihood(p, scores, counts).sum(axis=1)
    evidence -= ((terms**2).sum(axis=1) + np.linalg.slogdet(precision)[1]) / 2
    return terms, covariance, evidence, odds - variance * pull / (1 - told * variance)


def _mix(
    patterns: Patterns, mean: Array, items: Indices, scores: Array, counts: Array
) -> tuple[Array, _Mixture]:
    """Average `mean` with the patterns, by how well each mixture of the two fits the scores."""
    # Rows are (pattern, share) pairs, and last the hypothesis that no pattern is followed.
    prior = np.repeat(patterns.prior / len(_SHARES), len(_SHARES))
    gaps = patterns.scores[:, items] - mean[items]
    gaps[np.isnan(gaps)] = 0
    mixed = (mean[items] + _SHARES[:, None] * gaps[:, None]).reshape(len(prior), len(items))
    mixed = np.clip(np.vstack([mixed, mean[items]]), _EDGE, 1 - _EDGE)
    fits = _log_likelihood(mixed, scores, counts)
    evidence = fits.sum(axis=1) + np.log(np.append(prior, 1 - prior.sum()))
    weights = _softmax(evidence)[:-1].reshape(-1, len(_SHARES))
    shares = weights @ _SHARES
    likely = np.argsort(-shares, kind="stable")[:_LIKELY]
    kept = patterns.scores[likely]
    speaks = ~np.isnan(kept)
    np.fmax(kept, 0, out=kept)
    mean = mean + shares[likely] @ kept - (shares[likely] @ speaks) * mean
    mean[items] = np.einsum("ri,ri->i", _softmax(evidence[:, None] - fits), mixed)
    return mean, _Mixture(kept, speaks, weights[likely])


def _log_likelihood(p: Array, scores: Array, counts: Array) -> Array:
    if not (scores * (1 - scores)).any():  # passes and failures need one logarithm each
        return counts * np.log(np.abs(1 - scores - p))
    return counts * (scores * np.log(p) + (1 - scores) * np.log1p(-p))


def _softmax(logs: Array) -> Array:
    """Over the first axis. SciPy's takes several times as long on arrays this small."""
    weights: Array = np.exp(logs - logs.max(axis=0))
    return weights / weights.sum(axis=0)
