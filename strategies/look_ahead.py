"""The default on a surface: the trial that most lowers the variance of what the target needs."""

import numpy as np

from strategies.protocol import Array

# The sum over the target's quantities is estimated from this many, drawn by their importance.
_QUANTITIES = 96


def look_ahead(
    reach: Array, information: Array, quantities: Array, importance: Array, rng: np.random.Generator
) -> Array:
    """The expected fall in Σᵣ importanceᵣ · Var(qᵣᵀw) from one trial at each candidate.

    The weights w are Gaussian. `reach` (candidates, terms) is their covariance with the log odds
    at each candidate, and `quantities` (quantities, terms) holds each qᵣ. A trial lowers
    Var(qᵣᵀw) by information · (reach · qᵣ)² on average, whichever way it turns out.
    """
    total = np.cumsum(importance)
    marks = (np.arange(_QUANTITIES) + rng.random()) / _QUANTITIES * total[-1]
    drawn, counts = np.unique(np.searchsorted(total[:-1], marks), return_counts=True)
    return information * ((reach @ quantities[drawn].T) ** 2 @ counts)
