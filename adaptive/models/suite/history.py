"""Digests earlier agents' runs into a few numbers a task."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from adaptive.models.horizon_fit import Floats
from adaptive.models.suite import costs
from adaptive.models.suite.latent import Posterior, chance, fit, spread
from adaptive.models.suite.layout import Layout, Observed
from adaptive.models.suite.priors import Guide, usual_prior

_COMMON = 0.7  # the share of the noise between tasks that all agents have in common
_ODDITIES = np.linspace(-3, 3, 31)  # the grid of a task's oddity
_REPEAT = 0.4  # the correlation of one agent's runs of a task, once its oddity is known
_LIKENESS = 0.7  # an agent this many probits below the best has 61% of its weight
_COST_SHRINKAGE = 1.5  # agents' worth of belief that a task costs what is usual for its kind


class Digest(NamedTuple):
    """`log_costs` (2, n) are those of a failure and of a pass; None if no cost is known."""

    guide: Guide
    log_costs: Floats | None


def digest(layout: Layout, agents: Sequence[Observed]) -> Digest:
    """What one or more agents' runs say of the tasks. Those nearest the best count most."""
    totals = [agent.totals(len(layout.x)) for agent in agents]
    prior = usual_prior(layout)
    fits = [fit(prior, *total) for total in totals]
    trends = np.array([posterior.trend for posterior in fits])
    levels = trends.mean(axis=1)
    best = levels[np.argmax([_assured_level(posterior) for posterior in fits])]
    log_likeness = -(((levels - best) / _LIKENESS) ** 2) / 2
    log_likeness += np.log([np.count_nonzero(runs) for _, runs in totals])
    trend = best + softmax(log_likeness) @ (trends - levels[:, None])
    oddity, variance = _oddities(trends, totals)
    log_costs, effort = _costs(layout, agents, log_likeness)
    as_passes = [agent._replace(score=np.ones(len(agent.task))) for agent in agents]
    _, expense = _costs(layout, as_passes, log_likeness)
    return Digest(Guide(trend, oddity, np.sqrt(1 - _COMMON + variance), effort, expense), log_costs)


def _assured_level(posterior: Posterior) -> float:
    """The mean trend less two standard deviations, so that a few lucky runs do not lead."""
    mean_row = posterior.prior.features.mean(axis=0, keepdims=True)
    return posterior.trend.mean() - 2 * np.sqrt(spread(mean_row, posterior.covariance)[0])


def _oddities(trends: Floats, totals: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The posterior mean and variance (n,) of the effect that a task has on every agent."""
    logs = np.tile(-(_ODDITIES**2) / (2 * _COMMON), (trends.shape[1], 1))
    for trend, (passes, runs) in zip(trends, totals, strict=True):
        chances = chance(trend[:, None] + _ODDITIES, _COMMON)
        worth = 1 / (1 + _REPEAT * (runs - 1))  # Kish's design effect
        logs += (worth * passes)[:, None] * np.log(chances)
        logs += (worth * (runs - passes))[:, None] * np.log1p(-chances)
    mass = softmax(logs, axis=1)
    mean = mass @ _ODDITIES
    return mean, mass @ _ODDITIES**2 - mean**2


def _costs(
    layout: Layout, agents: Sequence[Observed], log_likeness: Floats
) -> tuple[Floats | None, Floats]:
    """The agents' mean smooth log costs, plus each task's shrunken residual, and that of passes."""
    priced = [number for number, agent in enumerate(agents) if (agent.cost > 0).any()]
    if not priced:
        return None, np.zeros(len(layout.x))
    prior, tasks = costs.plain_prior(layout), len(layout.x)
    smooth, residual, count = np.zeros((3, 2, tasks))
    for number, weight in zip(priced, softmax(log_likeness[priced]), strict=True):
        task, passed, log_cost = costs.priced_runs(agents[number])
        fitted = costs.fit(prior, agents[number]).log_cost
        smooth += weight * fitted
        share = 1 / np.bincount(task)[task]
        np.add.at(residual, (passed, task), share * (log_cost - fitted[passed, task]))
        np.add.at(count, (passed, task), share)
    residual /= count + _COST_SHRINKAGE
    return smooth + residual, residual[1]
