"""The simulated agent of a horizon study, and METR's fit of a recorded one."""

import math

import numpy as np
from scipy.special import expit, logit

from adaptive.core.errors import InputError
from adaptive.kinds.horizon.model.logistic import FLAT, run_weights
from adaptive.kinds.horizon.state import SuiteState
from adaptive.kinds.simulated import Guess, SimulatedSubject, pool_subject
from adaptive.stats.arrays import Array, Indices, Mask

_CORRECTIONS = 12
_SAME_UNIT = 10.0  # bills within this factor of the history's are taken to be in its unit
_FAILURE_SD = 0.7  # of the log of what failures cost, beyond what the bills so far imply


def draw_agent(state: SuiteState, guess: Guess, rng: np.random.Generator) -> SimulatedSubject:
    forecast = state.forecast()
    chances = forecast.outlook.fit.forecast.draws(1, rng)[0]
    if guess != Guess():
        chances = _matched(state, chances, guess)
    if (costs := state.costs.draw(rng)) is None:
        earlier = math.nan if state.earlier is None else state.earlier
        costs = np.where(np.isnan(state.declared), earlier, state.declared)
    fit = forecast.full.fit(chances, forecast.full.weight)
    subject = pool_subject(
        state.index, forecast.outlook, chances, costs, rng, _failing(state, costs, rng)
    )
    return subject._replace(value=2 ** min(float(fit.horizon), 1000), slope=-float(fit.slope))


def _failing(state: SuiteState, costs: Array, rng: np.random.Generator) -> Array | None:
    """What a failure costs: at least what the earlier agents' failures did, in this agent's unit.

    A failure often runs to the limit on tokens, which the cheap passes that come first do not show.
    """
    bills = state.observed()
    paid, failures = bills.cost > 0, state.failure_costs.relative
    if state.earlier is None or failures is None or not paid.any():
        return None
    usual, told = state.costs.relative, bills.cost[paid]
    if usual is None or not np.ptp(told):  # a flat fee
        return None
    scale = told.sum() / usual[bills.task[paid]].sum()
    if 1 / _SAME_UNIT < scale < _SAME_UNIT:  # the limit may be the same, whatever the passes cost
        scale **= rng.random()
    return np.asarray(np.maximum(costs, scale * rng.lognormal(0, _FAILURE_SD) * failures), float)


def _matched(state: SuiteState, chances: Array, guess: Guess) -> Array:
    """The chances, shifted and tilted until METR's fit has the guessed horizon and slope."""
    expected, full = state.forecast().curve, state.forecast().full
    if not expected.slope < FLAT and None in guess:
        raise InputError("the runs so far give no horizon: plan with --threshold and --slope")
    if guess.value is not None and not 0 < guess.value < math.inf:
        raise InputError(f"threshold must be above 0, not {guess.value}")
    centre = math.log2(guess.value) if guess.value else expected.crossing(state.level)
    wanted = logit(state.level) - (guess.slope or -expected.slope) * (full.x - centre)
    odds = logit(chances)
    for _ in range(_CORRECTIONS):
        fit = full.fit(expit(odds).clip(1e-6, 1 - 1e-6), full.weight)
        odds = odds + wanted - fit.intercept - fit.slope * full.x
    return np.asarray(expit(odds), float)


def subset_horizons(state: SuiteState, task: Indices, score: Array, chosen: Mask) -> Array:
    """METR's log2 horizon from each row of `chosen` runs, weighted as if they were all there is."""
    full, family = state.forecast().full, state.layout.family
    weights, passes = np.zeros((2, len(chosen), len(full.x)))
    for row, runs in enumerate(chosen):
        each = run_weights(task[runs], family[task[runs]], state.target.weighting)
        weights[row] = np.bincount(task[runs], each, len(full.x))
        passes[row] = np.bincount(task[runs], each * score[runs], len(full.x))
    return full.fit(passes / np.where(weights > 0, weights, 1), weights).horizon
