"""How far a horizon moves under choices that METR's method could have made otherwise."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from adaptive.kinds.horizon.fit.agents import AgentRuns, minutes
from adaptive.kinds.horizon.model.logistic import (
    FLAT,
    LEAST_PENALTY,
    WEIGHTINGS,
    Floats,
    fit_curves,
    log_horizons,
)
from adaptive.stats.regression import Link, fit_binomial

_OLD_PENALTY = 0.1  # METR's until early 2026
_LOWEST_CEILING = 0.5  # a lower one would explain away the crossing itself
# The Weibull is exp(−(minutes / scale)^k): failure as a hazard that runs for the task's length.
SHAPES = {"probit": Link("probit"), "Weibull": Link("weibull"), "Cauchy": Link("cauchy")}


def alternatives(
    agent: AgentRuns, weighting: str, regularization: float, levels: Sequence[float]
) -> list[dict[str, float | None]]:
    """For each level, the horizon in minutes under each alternative, changing one thing a time."""
    weights = agent.weights(weighting)
    found: dict[str, list[float]] = {}
    changes = {
        f"weighting {other}": (agent.weights(other), regularization)
        for other in WEIGHTINGS
        if other != weighting
    }
    if regularization != _OLD_PENALTY:
        changes[f"penalty {_OLD_PENALTY}"] = weights, _OLD_PENALTY
    for name, (other, penalty) in changes.items():
        curve = fit_curves(agent.x, agent.mean, other, penalty)
        found[name] = [float(log_horizons(curve, other @ agent.mean, level)) for level in levels]
    data = agent.x, agent.mean, weights
    for name, link in {**SHAPES, "ceiling": None}.items():
        found[name] = shape_horizons(*data, link, regularization, levels)
    found["isotonic"] = isotonic_horizons(*data, levels)
    return [
        {name: h if 0 < (h := minutes(logs[i])) < np.inf else None for name, logs in found.items()}
        for i in range(len(levels))
    ]


def shape_horizons(
    x: Floats,
    scores: Floats,
    weights: Floats,
    link: Link | None,
    penalty: float,
    levels: Sequence[float],
) -> list[float]:
    """log2 horizons of link(a + b·x), by METR's loss. NaN where there is no crossing.

    With no `link`, it is a logistic whose ceiling is fitted too.
    """
    centre = float(x @ weights)
    design = np.vander(x - centre, 2, increasing=True)
    precision = np.array([0, max(penalty, LEAST_PENALTY)])
    if link:
        a, b = fit_binomial(design, scores, weights, precision, link=link)
    else:
        a, b, ceiling = _with_ceiling(design, scores, weights, precision)
        link = Link(ceiling=ceiling)
    return [centre + (link.inverse(level) - a) / b if b < FLAT else np.nan for level in levels]


def _with_ceiling(design: Floats, scores: Floats, weights: Floats, precision: Floats) -> Floats:
    """A logistic's intercept, slope and ceiling. The bounds make it more than a regression."""

    def loss(parameters: Floats) -> tuple[float, Floats]:
        terms, ceiling = parameters[:2], parameters[2]
        p, q, slope = Link(ceiling=ceiling).parts(design @ terms)
        value = precision @ terms**2 / 2 - weights @ (scores * np.log(p) + (1 - scores) * np.log(q))
        pull = weights * (p - scores) / (p * q)
        along = (pull * slope) @ design + precision * terms
        return float(value), np.append(along, pull @ p / ceiling)

    bounds = [(None, None), (None, None), (_LOWEST_CEILING, 1.0)]
    options = {"ftol": 1e-13, "maxiter": 300}
    # A gentle slope: no run starts out in a tail with no gradient.
    first = [0.0, -2 / max(np.abs(design[:, 1]).max(), 1), 1.0]
    found = optimize.minimize(loss, first, jac=True, method="SLSQP", bounds=bounds, options=options)
    return np.asarray(found.x, float)


def isotonic_horizons(
    x: Floats, scores: Floats, weights: Floats, levels: Sequence[float]
) -> list[float]:
    """log2 horizons of the best falling curve of any shape, joined at the centres of its steps.

    This is centred isotonic regression (Oron and Flournoy 2017). It never extrapolates.
    """
    lengths, index = np.unique(x, return_inverse=True)
    total = np.bincount(index, weights)
    means = np.bincount(index, weights * scores) / total
    fit = optimize.isotonic_regression(means, weights=total, increasing=False)
    starts = fit.blocks[:-1]
    centres = np.add.reduceat(total * lengths, starts) / np.add.reduceat(total, starts)
    return list(np.interp(levels, fit.x[starts][::-1], centres[::-1], np.nan, np.nan))
