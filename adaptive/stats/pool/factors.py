"""Item parameters from earlier agents' scores: a multidimensional item response model.

    logit P(agent a solves item i) = intercept_i + discrimination_i ability_a + loadings_i · u_a

Abilities come from a two-parameter logistic fit, and the further factors u from the principal
components of its residuals. Only observed scores enter the likelihood, so a history of adaptive
studies, in which the choice of items depended on earlier outcomes, needs no correction.
"""

import numpy as np
from scipy.special import expit, logit

from adaptive.stats.arrays import Array
from adaptive.stats.regression import fit_binomial

# Prior standard deviations, in log odds. They were chosen together on SWE-bench Verified,
# Terminal-Bench, ARC, MMLU-Pro, Pythia's arithmetic and the cyber suite. The design-based
# estimate's efficiency changed by a few percent at most with any one of them.
_INTERCEPT_SD = 3.3
_DISCRIMINATION_SD = 0.45
_LOADING_SD = 0.33
_ABILITY_SD = 3.0
_FACTORS = 6
# A new agent is expected to resemble the latest ones. An agent's weight falls by a factor of e
# over this share of the history: for the item parameters, and for the new agent's prior.
_ITEM_MEMORY = 0.8
_AGENT_MEMORY = 0.15
_SCALE_SD = 0.16  # of a factor by which a new agent may scale all the intercepts


def item_factors(scores: Array, runs: Array, trend: Array) -> tuple[Array, Array]:
    """A new agent's log odds as `trend + offset + loadings @ u`, for a standard normal u.

    `scores` are (agents, items) means, each of so many `runs`. The latest agent comes last.
    """
    age = np.arange(len(scores))[::-1] / len(scores)
    # Repeats of an item are alike, so they weigh less than as many items would.
    recency = np.exp(-age / _ITEM_MEMORY)
    agents, parameters = _fit(np.nan_to_num(scores), np.sqrt(runs), recency, trend)
    mean, root = _next_agent(agents, np.exp(-age / _AGENT_MEMORY))
    seen = np.count_nonzero(runs, axis=0)
    parameters *= ((seen + 0.5) / (seen + 1))[:, None]  # less trust where few agents ran
    return parameters @ mean, parameters @ root


def _fit(scores: Array, weights: Array, recency: Array, trend: Array) -> tuple[Array, Array]:
    """(agents, terms) and (items, terms), whose product adds to `trend`. The first term is 1."""
    from sklearn.utils.extmath import randomized_svd  # slow to import

    count, items = scores.shape
    ability = logit(((weights * scores).sum(axis=1) + 0.5) / (weights.sum(axis=1) + 1)) * 1.5
    sd = np.array([_INTERCEPT_SD, _DISCRIMINATION_SD])
    parameters = np.tile([ability.mean(), 1.0], (items, 1))
    for _ in range(4):
        centre = ability.mean()
        agents = np.column_stack([np.ones(count), ability - centre])
        prior = np.array([centre, 1.0])
        parameters = _regress(agents, scores.T, weights.T, parameters, prior, sd, trend[:, None])
        intercepts, slopes = trend + parameters[:, 0], parameters[:, 1:]
        flat = np.zeros(1), np.array([_ABILITY_SD])
        ability = centre + _regress(slopes, scores, weights, agents[:, 1:], *flat, intercepts)[:, 0]
    agents[:, 1] = ability - centre

    recency = recency / recency.mean()
    if factors := min(_FACTORS, count - 1, items - 1):
        root = np.sqrt(recency)[:, None]
        residuals = root * weights * (scores - expit(trend + agents @ parameters.T))
        left, values, _ = randomized_svd(residuals, factors, n_iter=3, random_state=0)
        agents = np.column_stack([agents, left / root * np.sqrt(count)])
        parameters = np.column_stack([parameters, np.zeros((items, factors))])
        prior = np.concatenate([prior, np.zeros(factors)])
        values += 1e-9
        sd = np.concatenate([sd, _LOADING_SD * values / np.sqrt(np.mean(values**2))])
    weights = weights.T * recency
    return agents, _regress(agents, scores.T, weights, parameters, prior, sd, trend[:, None], 3)


def _regress(
    design: Array,
    scores: Array,
    weights: Array,
    start: Array,
    mean: Array,
    sd: Array,
    offset: Array | float = 0.0,
    steps: int = 2,
) -> Array:
    """A rough fit for each row of `scores`, under a normal prior with this `mean` and `sd`."""
    offset, start = offset + design @ mean, start - mean
    return mean + fit_binomial(
        design, scores, weights, sd**-2, offset=offset, start=start, steps=steps
    )


def _next_agent(agents: Array, recency: Array) -> tuple[Array, Array]:
    """The mean of a new agent's terms, and a square root of their covariance.

    The covariance is half the latest agents' own and half a diagonal one, which keeps it wide
    when they are few or alike.
    """
    mean = np.average(agents, axis=0, weights=recency)
    covariance = 0.35 * np.cov(agents.T, aweights=recency, ddof=0)
    diagonal = np.full(len(mean), 0.35)
    diagonal[:2] = _SCALE_SD**2, agents[:, 1].var() / 2 + 0.25 + 2 / len(agents)
    mean[2:] *= 0.7
    return mean, np.linalg.cholesky(covariance + np.diag(diagonal))
