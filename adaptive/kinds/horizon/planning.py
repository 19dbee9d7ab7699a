"""Forecasts a horizon study by running it on agents simulated from its own history and costs."""

import math

import numpy as np
from scipy.special import expit, logit

from adaptive.core.errors import InputError
from adaptive.core.result import Result
from adaptive.kinds.horizon.measure import SuiteMeasure
from adaptive.kinds.horizon.model.logistic import FLAT, Floats, fit_curves
from adaptive.kinds.horizon.state import SuiteState
from adaptive.study.planning import Cost, Scenario, check_plan, scenario
from adaptive.study.study import Study

_TRIALS_IN_ALL = 1500  # after this many, no further study is simulated
_FEWEST_REPEATS = 3
_CORRECTIONS = 12


def plan(
    study: Study,
    *,
    threshold: float | None,
    slope: float | None,
    cost: float | Cost | None,
    repeats: int,
) -> list[Scenario]:
    """One scenario. With no guess, the agent is like the study's own, or the best earlier one."""
    check_plan(study, threshold=threshold, slope=slope, repeats=repeats)
    assert isinstance(study.measure, SuiteMeasure)
    state = study.measure.state
    curve, predicted = state.forecast().curve, state.forecast().outlook.fit.forecast
    if not curve.slope < FLAT and (threshold is None or slope is None):
        raise InputError("the runs so far give no horizon: plan with --threshold and --slope")
    centre = float(curve.crossing(state.level)) if threshold is None else math.log2(threshold)
    slope = slope or -float(curve.slope)
    results: list[Result] = []
    while len(results) < repeats and (
        len(results) < _FEWEST_REPEATS or sum(result.trials for result in results) < _TRIALS_IN_ALL
    ):
        rng = np.random.default_rng(len(results))
        chances = _matched(state, predicted.draws(1, rng)[0], centre, slope)
        results.append(_simulate(study, state, chances, cost, len(results), rng))
    return [scenario(2**centre, slope, results)]


def _matched(state: SuiteState, chances: Floats, centre: float, slope: float) -> Floats:
    """The chances, shifted and tilted until METR's fit has this horizon and slope."""
    x, odds = state.layout.x, logit(chances)
    wanted = logit(state.level) - slope * (x - centre)
    for _ in range(_CORRECTIONS):
        curve = fit_curves(x, expit(odds).clip(1e-6, 1 - 1e-6), state.forecast().full.weight)
        odds = odds + wanted - curve.intercept - curve.slope * x
    return np.asarray(expit(odds), float)


def _run_costs(state: SuiteState) -> Floats:
    """Each task's cost: as told, declared or in history; else NaN."""
    if (learned := state.costs.learned()) is not None:
        return learned
    if state.earlier is None:
        return state.declared
    return np.where(np.isnan(state.declared), state.earlier, state.declared)


def _simulate(
    real: Study,
    state: SuiteState,
    chances: Floats,
    cost: float | Cost | None,
    seed: int,
    rng: np.random.Generator,
) -> Result:
    settings = real.design.arguments()
    settings.update(seed=seed)
    study, table = Study(stop=real.stop, **settings), _run_costs(state)
    strength = state.forecast().outlook.fit.strength  # the runs of one task are alike
    own = rng.beta(strength * chances + 1e-9, strength * (1 - chances) + 1e-9)
    while (trial := study.ask()) and trial.item:
        task = state.index[trial.item.id]
        passed = bool(rng.random() < own[task])
        price = cost(trial) if callable(cost) else cost
        if price is None and table[task] > 0:
            price = float(table[task])
        if price is None and real.stop.max_cost is not None:
            raise InputError(
                "to plan for a budget, give the cost of a trial, or history with costs"
            )
        study.tell(trial, passed, price)
    return study.result()
