"""METR's fit of each agent in one table of runs."""

import math
from collections.abc import Iterator

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.units import MINUTES
from adaptive.kinds.horizon.fit.agents import AgentRuns, minutes
from adaptive.kinds.horizon.fit.bootstrap import FitMethod, bootstrapped
from adaptive.kinds.horizon.fit.results import AgentFit, Horizon
from adaptive.kinds.horizon.model.bounds import FEW_FAMILIES, interval
from adaptive.kinds.horizon.model.logistic import (
    FLAT,
    Curves,
    Floats,
    log_horizons,
    one_sided_bound,
)
from adaptive.readers import Runs


def check_unchosen(table: Runs) -> None:
    """Refuse part of a suite that a study picked, since it leans towards cheap tasks."""
    for agent, study in zip(table.agent, table.study, strict=True):
        if study and study.is_selective and study.kind in ("suite", "score"):
            raise InputError(
                f"a study chose the runs of {agent}, so METR's fit of them is not the suite's "
                "horizon. Give full runs, and a horizon study's journal beside them"
            )


def fit_table(
    table: Runs, method: FitMethod, notes: list[str], *, sensitivity: bool = False
) -> Iterator[tuple[AgentFit, Floats]]:
    """Each agent's fit and the draws of its log2 p50. `notes` gains what a reader should doubt."""
    if method.draws and (count := len(set(table.family))) < FEW_FAMILIES:
        notes.append(
            f"with {count} task famil{'ies' if count > 1 else 'y'}, the intervals say little "
            f"about tasks of other families, and are "
            f"{'wider than the published method gives' if count > 1 else 'too narrow for them'}"
        )
    for agent, curve, rate, logs in bootstrapped(table, method):
        horizons = [
            _horizon(agent, curve, rate, level, row, method.confidence)
            for level, row in zip(method.levels, logs, strict=True)
        ]
        if sensitivity and horizons[0].minutes:
            from adaptive.kinds.horizon.fit.sensitivity import alternatives  # slow to import

            others = alternatives(agent, method.weighting, method.regularization, method.levels)
            horizons = [
                horizon.model_copy(update={"sensitivity": other})
                for horizon, other in zip(horizons, others, strict=True)
            ]
        if horizons[0].minutes:
            notes += _doubts(agent, logs[0], method.confidence)
        yield _agent_fit(agent, curve, rate, horizons), logs[0]


def _doubts(agent: AgentRuns, draws: Floats, confidence: float) -> Iterator[str]:
    """The signs that an agent's intervals are too narrow."""
    if agent.x[agent.mean > 0].max() < agent.x[agent.mean < 1].min():
        yield (
            f"{agent.name} passes every task up to some length and fails all beyond it. The "
            f"penalty alone sets its slope, and its intervals are likely too narrow"
        )
    if (unfit := np.isnan(draws).sum()) > len(draws) * (1 - confidence) / 2:
        yield (
            f"{agent.name} has no pass or no failure in {unfit / len(draws):.0%} of the draws. "
            f"METR's method leaves those out, so its intervals are too narrow"
        )


def _horizon(
    agent: AgentRuns, curve: Curves, rate: float, level: float, draws: Floats, confidence: float
) -> Horizon:
    low, high, open_reason = interval(draws, agent.x, confidence)
    estimate = float(log_horizons(curve, rate, level))
    reason = None
    if math.isinf(curve.intercept):
        passes = bool(curve.intercept > 0)
        low, high = one_sided_bound(agent.x, passes, level, confidence)
        reason = (
            f"passes every task, up to the longest of {MINUTES(minutes(agent.x.max()))}"
            if passes
            else f"fails every task, down to the shortest of {MINUTES(minutes(agent.x.min()))}"
        )
    elif agent.x.min() == agent.x.max():
        low, high, reason = -math.inf, math.inf, "all its tasks have the same length"
    elif curve.slope >= FLAT or not 0 < minutes(estimate) < math.inf:
        reason = "its success does not fall as tasks get longer"
        low, high = min(low, estimate), max(high, estimate)
    return Horizon(
        level=level,
        minutes=None if reason else minutes(estimate),
        low=minutes(low),
        high=minutes(high),
        extrapolated=not reason and not agent.x.min() <= estimate <= agent.x.max(),
        reason=reason,
        open_reason=None if reason else open_reason,
    )


def _agent_fit(agent: AgentRuns, curve: Curves, rate: float, horizons: list[Horizon]) -> AgentFit:
    return AgentFit(
        agent=agent.name,
        horizons={horizon.level: horizon for horizon in horizons},
        intercept=float(curve.intercept),
        slope=float(curve.slope),
        success_rate=rate,
        runs=len(agent.scores),
        tasks=len(np.unique(agent.task)),
        families=len(np.unique(agent.family)),
        shortest=minutes(agent.x.min()),
        longest=minutes(agent.x.max()),
    )
