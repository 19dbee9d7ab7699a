"""What is expected of a new agent's scores and costs on a suite, in the pool engine's terms."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from adaptive.kinds.horizon.model.layout import Layout, Observed
from adaptive.stats.arrays import Array, Floats
from adaptive.stats.pool.prior import Prior, learn, members, tails

_SLOPE = -0.6  # log odds for each doubling of length, as is usual in METR's fits
# Log odds for each doubling of what earlier agents spent, among tasks of one length: the mean over
# 13 agents on the cyber suite and METR's. A declared price need not say anything of difficulty.
_COST_SLOPE = -0.33
# The shares of the tasks, at each end of length and of cost, that form nested groups.
_SHARES = (0.05, 0.1, 0.2, 0.4)
# How far a new agent may depart from the history on one group, as a standard deviation in log
# odds. A task is in up to four nested groups, so the extremes may depart twice as far.
_LENGTH_SD, _COST_SD, _FAMILY_SD = 0.35, 1.0, 0.3
# With no history, the terms must also stand for what it would say: how hard each family is, and how
# the curve bends, by the square of the standardised length. Averaging over so much that is unknown
# flattens the predicted curve, so the trend starts this many times steeper.
_ALONE_FAMILY_SD, _BEND_SD, _ALONE_STEEPER = 0.6, 0.3, 1.5
# For log cost: the deviation of its slope on the expected log cost, and of its level on one group.
_PRICE_SLOPE_SD, _PRICE_GROUP_SD = 0.2, 0.4
_SWEEPS = 4


def by_strength(layout: Layout, agents: Sequence[Observed]) -> list[Observed]:
    """The agents from weakest to strongest, which stands in for their order in time."""
    usual = expit(_trend(layout))
    return sorted(agents, key=lambda agent: float(np.mean(agent.score - usual[agent.task])))


def score_prior(
    layout: Layout, agents: Sequence[Observed], costs: Array | None, spent: Array | None = None
) -> Prior:
    """Success falls with length, and any group by length, cost or family may depart from that.

    With no `agents`, it also falls with what was `spent` on a task before. Otherwise the cheap
    tasks that a study buys would speak for the costly ones.
    """
    tasks = len(layout.x)
    totals = np.reshape([agent.totals(tasks) for agent in agents], (-1, 2, tasks))
    passes, runs = totals[:, 0], totals[:, 1]
    scores = np.where(runs > 0, passes / np.maximum(runs, 1), np.nan)
    logs = [] if costs is None else [np.log(costs)]
    family_sd = _FAMILY_SD if agents else _ALONE_FAMILY_SD
    terms = [_LENGTH_SD * _nested(layout.x), family_sd * members(layout.family)]
    terms += [_COST_SD * _nested(each) for each in logs]
    trend = _trend(layout)
    if not agents:
        trend = _ALONE_STEEPER * (trend if spent is None else trend + _cost_trend(layout, spent))
        squares = ((layout.x - layout.x.mean()) / (layout.x.std() or 1)) ** 2
        terms.append(_BEND_SD * (squares - squares.mean())[None])
    learned = learn(scores, runs, layout.family, covariates=logs, trend=trend)
    return learned.with_terms(np.vstack(terms).T)


def cost_terms(layout: Layout, costs: Array) -> Array:
    """(tasks, k): how a new agent's log costs may differ from those of `costs`."""
    groups = np.vstack([_nested(costs), members(layout.family)])
    return np.column_stack([_PRICE_SLOPE_SD * np.log(costs), _PRICE_GROUP_SD * groups.T])


def earlier_costs(layout: Layout, agents: Sequence[Observed], below: float = 2) -> Floats | None:
    """Each task's mean cost over the runs that scored `below` this, in the last agent's unit.

    A run's cost is taken to be its task's times its agent's. A task's length fills a gap.
    """
    kept = [(agent, (agent.cost > 0) & (agent.score < below)) for agent in agents]
    if not (priced := [(own.task[rows], own.cost[rows]) for own, rows in kept if rows.any()]):
        return None
    task, x = np.concatenate([own for own, _ in priced]), layout.x
    runs, costs = np.bincount(task, minlength=len(x)), 2**x
    known = runs > 0
    for _ in range(_SWEEPS):
        scaled = np.concatenate([cost * costs[own].sum() / cost.sum() for own, cost in priced])
        costs = np.bincount(task, scaled, len(x)) / np.maximum(runs, 1)
    logs, centred = np.log2(costs[known]), x - x[known].mean()
    # One imagined task says that cost is in proportion to length.
    slope = (centred[known] @ logs + 1) / (centred[known] @ centred[known] + 1)
    costs = np.where(known, costs, 2 ** (logs.mean() + slope * centred))
    own, cost = priced[-1]
    return np.asarray(costs * cost.sum() / costs[own].sum(), float)


def _trend(layout: Layout) -> Floats:
    return _SLOPE * (layout.x - layout.x.mean())


def _cost_trend(layout: Layout, costs: Array) -> Floats:
    """What a task's cost says beyond its length."""
    x, doublings = layout.x - layout.x.mean(), np.log2(costs) - np.log2(costs).mean()
    return np.asarray(_COST_SLOPE * (doublings - x * (x @ doublings) / (x @ x or 1)), float)


def _nested(values: Array) -> Floats:
    """(groups, tasks). Ties may make two groups one, or a group most of the suite."""
    groups = {group.tobytes(): group for group in tails(values, _SHARES) if group.mean() <= 0.5}
    return np.reshape(list(groups.values()), (-1, len(values))).astype(float)
