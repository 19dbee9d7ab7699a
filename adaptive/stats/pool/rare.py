"""Where a rare outcome is likely, from few cases of it.

A group's cases are Poisson, at the expected number times the group's relative risk, and the risks
have a gamma distribution whose spread is learned (Clayton and Kaldor, 1987, "Empirical Bayes
estimates of age-standardized relative risks for use in disease mapping").
"""

import numpy as np
from scipy.special import gammaln

from adaptive.stats.arrays import Array, Indices

RARE = 0.08  # an outcome is rare below this rate
_SHAPES = np.geomspace(0.03, 30, 7)[:, None]  # of the gamma distribution, each as likely
_MOST = 0.9  # keeps a raised risk off 1


def rare_outcome(rate: float) -> float | None:
    """The score that is rare at this mean score, 1 or 0. None if neither is."""
    return 1.0 if rate < RARE else 0.0 if rate > 1 - RARE else None


def _shapes(cases: Array, expected: Array) -> Array:
    """The posterior probability of each shape, from the groups' negative binomial counts."""
    logs = gammaln(_SHAPES + cases) - gammaln(_SHAPES) + _SHAPES * np.log(_SHAPES)
    evidence = np.sum(logs - (_SHAPES + cases) * np.log(_SHAPES + expected), axis=1)
    weights: Array = np.exp(evidence - evidence.max())
    return weights / weights.sum()


def relative_risks(cases: Array, expected: Array, groups: Indices) -> Array:
    """The posterior mean for each item's group, from the items' `cases` and `expected` cases."""
    cases, expected = np.array([np.bincount(groups, each) for each in (cases, expected)], float)
    risks: Array = _shapes(cases, expected) @ ((_SHAPES + cases) / (_SHAPES + expected))
    return risks[groups]


def earlier_risks(cases: Array, runs: Array, families: Indices) -> Array:
    """Each item's chance of a case, from (agents, items) `cases` in so many `runs`.

    An item is drawn towards its family, and a family towards the pool.
    """
    rates = (cases.sum(axis=1) + 0.5 / len(runs)) / (runs.sum(axis=1) + 1)
    found, expected = cases.sum(axis=0), rates @ runs
    risks = relative_risks(found, expected, families)
    risks *= relative_risks(found, expected * risks, np.arange(len(found)))
    return np.minimum(expected.sum() / runs.sum() * risks, _MOST)


def followed(mean: Array, families: Indices, items: Indices, scores: Array, counts: Array) -> Array:
    """The predictions, with a rare outcome's raised in the families that have had more of it.

    Each of the `items` is left out of its own family's count.
    """
    if (outcome := rare_outcome(float(mean.mean()))) is None:
        return mean
    risk, size = np.abs(1 - outcome - mean), int(families.max()) + 1
    own = counts * np.array([np.abs(1 - outcome - scores), risk[items]])
    cases, expected = totals = np.array([np.bincount(families[items], x, size) for x in own])
    shapes = _shapes(cases, expected)
    lift = (shapes @ ((_SHAPES + cases) / (_SHAPES + expected)))[families]
    cases, expected = totals[:, families[items]] - own
    lift[items] = shapes @ ((_SHAPES + cases) / (_SHAPES + expected))
    return np.abs(1 - outcome - risk * lift / (1 - risk + risk * lift))
