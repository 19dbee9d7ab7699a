"""The simulated subject of a score study."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from adaptive.core.errors import InputError
from adaptive.kinds.simulated import Guess, SimulatedSubject, pool_subject
from adaptive.stats.arrays import Array
from adaptive.stats.pool.sample import Outlook

_FARTHEST = 40.0  # in log odds: a shift that takes every item to 0 or 1
_EDGE = 1e-6


def draw_subject(
    index: Mapping[str, int],
    outlook: Outlook,
    weights: Array,
    costs: Array,
    guess: Guess,
    rng: np.random.Generator,
) -> SimulatedSubject:
    """A draw from the forecast. For a guess, all its log odds are shifted to give that score."""
    if guess.slope is not None:
        raise InputError("a score has no slope; guess the score itself, as the threshold")
    chances = outlook.fit.forecast.draws(1, rng)[0]
    if guess.value is not None:
        if not 0 <= guess.value <= 1:
            raise InputError(f"the guess at a score is from 0 to 1, not {guess.value:g}")
        odds, wanted = logit(chances), np.clip(guess.value, _EDGE, 1 - _EDGE)
        shift = brentq(lambda by: weights @ expit(odds + by) - wanted, -_FARTHEST, _FARTHEST)
        chances = expit(odds + shift)
    subject = pool_subject(index, outlook, chances, costs, rng)
    return subject._replace(value=float(weights @ chances))
