"""Which task runs next: the pool's sampler, with the horizon's influences as weights."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaptive.core.stop import Stop
from adaptive.kinds.horizon.model import turns
from adaptive.kinds.horizon.model.forecast import FullRunForecast
from adaptive.kinds.horizon.state import SuiteState
from adaptive.kinds.protocol import Choice, Request
from adaptive.stats.pool import sampler
from adaptive.stats.pool.sample import ItemSample, Outlook
from adaptive.stats.refit import RefitSchedule

STRATEGIES = ("information", "random")

# The model is refitted when the runs have grown by this factor, or have taken this share of the
# budget or of the trials allowed, since the last fit.
_GROWTH = 1.3
_SPEND = 0.02
_JITTER = 0.1  # tasks whose gain is within this share of the best may be chosen
_EARLY = 0.15  # with this share of the budget left, the cost of a failure does not stop a study


class LookAhead(NamedTuple):
    """To first order: the log2 horizon, its deviation, and what pending trials leave of that."""

    horizon: float
    deviation: float
    shrinkage: float


def _last_fit(state: SuiteState, stop: Stop) -> FullRunForecast:
    schedule, since, spent = RefitSchedule(_GROWTH), 0.0, 0.0
    for count, run in enumerate(state.runs, 1):
        if run.cost > 0 and run.score >= 0:
            since, spent = since + run.cost, spent + run.cost
        expensive = since == spent > 0 or since > _SPEND * (stop.max_cost or 3 * spent)
        many = count - schedule.last > _SPEND * (stop.max_trials or math.inf)
        if expensive or many or schedule.due(count):
            schedule.record(count)
            since = 0.0
    return state.forecast(schedule.last)


def _outlook(state: SuiteState, fitted: FullRunForecast, pending: list[int]) -> Outlook:
    """The last fit, with every scored run since then and these pending tasks."""
    task, score, _ = state.observed()
    drawn = np.append(task, np.array(pending, np.intp)), np.append(score, [np.nan] * len(pending))
    runs = np.maximum(fitted.outlook.runs, np.bincount(drawn[0], minlength=len(state.items)))
    return replace(fitted.outlook, runs=runs, sample=ItemSample.chosen(*drawn))


def look_ahead(state: SuiteState, stop: Stop) -> LookAhead:
    """Each pending trial is taken to add as much precision as it would alone."""
    fitted = _last_fit(state, stop)
    outlook, added = _outlook(state, fitted, []), 0.0
    variance = outlook.variance(fitted.influence)
    if state.pending and variance:
        gains = sampler.information(outlook, fitted.influence)[list(state.pending.values())]
        added = float(np.sum(gains / np.maximum(variance - gains, 1e-9 * variance)))
    horizon = float(fitted.curve.crossing(state.level))
    return LookAhead(horizon, math.sqrt(variance), 1 / math.sqrt(1 + added))


def choose(state: SuiteState, request: Request, *, random: bool, cost_aware: bool) -> Choice:
    """The best task that fits the budget; if none does, the cheapest, which stops the study."""
    assert request.available is not None
    stop, learned, failing = request.stop, state.costs.learned(), state.failure_costs.learned()
    price = state.declared if learned is None else learned
    # A task fits if a failure on it does, and then its price is reserved.
    need = price if failing is None else np.maximum(price, failing)
    fits = request.available & ~(need > request.allowance)
    if not fits.any() and request.allowance > _EARLY * (stop.max_cost or np.inf):
        fits = request.available & ~(price > request.allowance)
    if not fits.any():
        task, price = int(np.where(request.available, need, np.inf).argmin()), need
    elif random:
        task = int(request.rng.choice(np.flatnonzero(fits)))
    else:
        fitted = _last_fit(state, stop)
        outlook = _outlook(state, fitted, list(state.pending.values()))
        gain = sampler.information(outlook, fitted.influence)
        if outlook.fit.forecast.history_weight:
            gain += turns.information(state.groups, outlook, fitted.influence)
        else:
            gain += turns.worst_case_information(state.groups, outlook, fitted.moves)
        costs = state.costs.relative if learned is None else learned
        if costs is not None and cost_aware and _cost_matters(state, stop):
            gain /= costs
        task = int(
            np.where(fits, gain * (1 + _JITTER * request.rng.random(len(gain))), -1).argmax()
        )
    cost = None if np.isnan(price[task]) else float(price[task])
    return Choice(state.items[task].context, task, cost)


def _cost_matters(state: SuiteState, stop: Stop) -> bool:
    """Not when only the number of trials is limited, nor when trials come back with no cost."""
    if stop.max_cost is not None:
        return True
    if stop.max_trials is not None and stop.width is None and stop.above is None:
        return False
    priced = state.costs.learned() is not None
    return priced or not state.runs or not np.isnan(state.declared).all()
