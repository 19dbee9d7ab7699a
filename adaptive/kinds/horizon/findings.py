"""What a horizon study says beside its estimate: the wider interval, and its health."""

import math
from collections.abc import Iterator

import numpy as np

from adaptive.core.limits import MAX_ITEM_ERRORS
from adaptive.core.result import Check, Estimate, Findings
from adaptive.core.stop import Stop
from adaptive.kinds.horizon.model.bounds import interval, spread_for
from adaptive.kinds.horizon.model.forecast import Fits, FullRunForecast
from adaptive.kinds.horizon.model.interval import quantiles
from adaptive.kinds.horizon.model.logistic import one_sided_bound
from adaptive.kinds.horizon.state import SuiteState
from adaptive.kinds.horizon.summary import HorizonSummary
from adaptive.stats.resampling import task_counts

_RESAMPLES = 1000


def in_minutes(
    state: SuiteState, interval: tuple[float, float, float], confidence: float
) -> Estimate:
    """From log2 minutes. A full run of all passes, or all failures, would give only a bound.

    The interval holds that bound while the runs, or most of the draws, are of that kind.
    """
    (low, middle, high), value = interval, state.axis.value
    scores = state.observed().score
    for score, beyond in (0, -math.inf), (1, math.inf):
        if middle == beyond or np.all(scores == score):
            least, most = one_sided_bound(state.layout.x, bool(score), state.level, confidence)
            low, high = min(low, least), max(high, most)
    threshold = value(middle)
    return Estimate(
        value=threshold if 0 < threshold < math.inf else None,
        low=value(low),
        high=value(high),
        width=high - low,
    )


def similar_tasks(state: SuiteState, forecast: FullRunForecast, seed: int) -> Fits:
    """METR's bootstrap of families, tasks and runs, with a fresh completion in each draw."""
    rng, full = np.random.default_rng([seed, 1]), forecast.full
    kept, blocks = np.flatnonzero(full.runs), []
    for scores in forecast.completions(rng, _RESAMPLES):
        counts = np.zeros(scores.shape, int)
        counts[:, kept] = task_counts(state.layout.family[kept], len(scores), rng)
        if (repeated := full.runs > 1).any():
            runs = counts[:, repeated] * full.runs[repeated].astype(int)
            scores[:, repeated] = rng.binomial(runs, scores[:, repeated]) / np.maximum(runs, 1)
        blocks.append(full.fit(scores, counts * full.weight, forecast.curve))
    return Fits.joined(blocks)


def describe(state: SuiteState, fits: Fits, estimate: Estimate, stop: Stop, seed: int) -> Findings:
    forecast = state.forecast()
    seen, errors = state.observed(), state.errors
    families = len(np.unique(state.layout.family))
    draws = spread_for(families, similar_tasks(state, forecast, seed).horizon, stop.confidence)
    resampled = quantiles(draws, stop.confidence)
    low, high, _ = interval(draws, state.layout.x, stop.confidence)
    resampled = min(low, resampled[0]), resampled[1], max(high, resampled[2])
    similar = in_minutes(state, resampled, stop.confidence)
    aside = [state.items[task].id for task in np.flatnonzero(errors >= MAX_ITEM_ERRORS)]
    shortest, longest = state.axis.bounds
    return Findings(
        estimand="the time horizon that METR's fit would give after a full run of this suite",
        axis=state.axis.name,
        unit=state.axis.unit,
        slope=None if estimate.value is None else float(np.median(fits.slope)),
        extrapolated=not shortest <= (estimate.value or shortest) <= longest,
        health=tuple(_health(state, estimate, aside)),
        summary=HorizonSummary(
            similar_tasks_low=min(similar.low, estimate.low),
            similar_tasks_high=max(similar.high, estimate.high),
            tasks=len(state.items),
            tasks_run=len(np.unique(seen.task)),
            runs_left=int(forecast.left.sum()),
            full_cost=_full_cost(state, forecast),
            history_weight=state.history_weight if state.target.history else None,
            set_aside=aside,
        ),
    )


def _full_cost(state: SuiteState, forecast: FullRunForecast) -> float | None:
    """What was spent, and what the runs that are left are expected to cost."""
    if (prices := state.costs.learned()) is None:
        return None
    spent = np.nansum([run.cost for run in state.runs])
    return float(spent + forecast.left @ prices)


def _health(state: SuiteState, estimate: Estimate, aside: list[str]) -> Iterator[Check]:
    if estimate.value is None and (estimate.low > 0 or estimate.high < math.inf):
        does, advice = ("passes", "longer") if estimate.low > 0 else ("fails", "shorter")
        yield Check(
            name="horizon",
            ok=False,
            message=f"The agent {does} too many tasks, of every length, for a falling curve to "
            f"cross the level. There is only a bound: add {advice} tasks.",
        )
    if aside:
        yield Check(
            name="tasks",
            ok=False,
            message=f"{len(aside):,} of the tasks, such as {aside[0]!r}, gave {MAX_ITEM_ERRORS} "
            "errors and were set aside. The horizon is that of the suite without their unrun runs.",
        )
    if state.unassigned:
        message = (
            f"{state.unassigned:,} added trials name no task and do not count: give item=TASK_ID."
        )
        yield Check(name="added trials", ok=False, message=message)
    if state.target.notes:
        yield Check(name="tables", ok=False, message="; ".join(state.target.notes))
    if (past := state.target.history) is not None:
        known = len({task for agent in past for task in agent.tasks})
        yield _history_check(known, len(state.items), state.history_weight)


def _history_check(known: int, tasks: int, weight: float) -> Check:
    if not known:
        message = "History has none of the suite's tasks, so it is not used. Check its task ids."
    elif not weight:
        message = "History predicts this agent's runs badly, so its scores are ignored."
    else:
        share = f"{weight:.0%} weight" + (" on those" if known < tasks else "")
        message = f"History covers {known:,} of the {tasks:,} tasks, and has {share}."
    return Check(name="history", ok=bool(known) and weight > 0, message=message)
