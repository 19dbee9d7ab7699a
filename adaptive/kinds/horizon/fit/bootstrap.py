"""Every agent's horizons in the same bootstrap draws."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adaptive.kinds.horizon.fit.agents import AgentRuns, split
from adaptive.kinds.horizon.model.bounds import spread_for
from adaptive.kinds.horizon.model.logistic import Curves, Floats, fit_curves, log_horizons
from adaptive.readers import Runs
from adaptive.stats.resampling import mean_scores, task_counts

_BLOCK = 1 << 20  # draws × tasks held at once, so that memory does not grow with the draws


class FitMethod(NamedTuple):
    """The settings of a fit. The first of the `levels` is 0.5."""

    levels: Sequence[float]
    weighting: str
    regularization: float
    confidence: float
    draws: int
    seed: int


class Fitted(NamedTuple):
    """One agent's runs, curve and weighted success rate, and log2 horizons (levels, draws).

    A draw with no pass or no failure is NaN.
    """

    runs: AgentRuns
    curve: Curves
    rate: float
    draws: Floats


def bootstrapped(table: Runs, method: FitMethod) -> list[Fitted]:
    """Each agent's fit, with the same families and tasks in a draw for all agents.

    That keeps their errors correlated for the trend. As in METR's method, a run keeps the weight
    that it has in the whole table.
    """
    levels, weighting, regularization, confidence, draws, seed = method
    agents, families = split(table)
    weights = [agent.weights(weighting) for agent in agents]
    fits = [
        fit_curves(agent.x, agent.mean, own, regularization)
        for agent, own in zip(agents, weights, strict=True)
    ]
    rng = np.random.default_rng(seed)
    streams = [np.random.default_rng([seed, zlib.crc32(agent.name.encode())]) for agent in agents]
    found = np.empty((len(agents), len(levels), draws))
    step = max(1, _BLOCK // len(families))
    for at in range(0, draws, step):
        counts = task_counts(families, min(step, draws - at), rng)
        for index, agent in enumerate(agents):
            every = np.array_equal(agent.task, np.arange(len(families)))
            own = counts if every else counts.take(agent.task, axis=1)
            scores = mean_scores(own, agent.runs, agent.scores, streams[index])
            drawn = own * weights[index]
            curves = fit_curves(agent.x, scores, drawn, regularization, start=fits[index])
            with np.errstate(invalid="ignore"):
                rate = np.vecdot(drawn, scores) / drawn.sum(axis=1)
            rate[~np.isfinite(curves.intercept)] = np.nan
            found[index, :, at : at + step] = [log_horizons(curves, rate, p) for p in levels]
    spread = spread_for(len(set(table.family)), found, confidence)
    return [
        Fitted(agent, curve, float(np.clip(own @ agent.mean, 0, 1)), logs)
        for agent, own, curve, logs in zip(agents, weights, fits, spread, strict=True)
    ]
