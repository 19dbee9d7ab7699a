"""The most probable surface among those that keep their declared directions."""

import numpy as np
from scipy.optimize import nnls

from adaptive.stats.arrays import Array
from adaptive.stats.surface.posterior import Gaussian

_ROUNDS = 40
_ADDED = 24  # constraints that join in each round
# Each slope is held this far above zero, in log odds over the range, so that it does not dip
# below zero between the points at which it is checked.
_MARGIN = 0.02


def nearest_monotone(weights: Gaussian, slopes: Array) -> tuple[Array, float]:
    """Minimise (w − μ)ᵀ Σ⁻¹ (w − μ) subject to `slopes` · w ≥ 0, for `slopes` (checks, terms).

    Returns w, and its distance from μ in standard deviations. The worst violations join an
    active set A, round by round. With Σ = RRᵀ and w = μ + Rx, each round is the least-distance
    problem min ‖x‖ subject to ARx ≥ −Aμ, which reduces to non-negative least squares (Lawson
    and Hanson, 1974).
    """
    best, distance, active = weights.mean, 0.0, np.zeros(0, np.intp)
    if not len(slopes) or (slopes @ best).min() >= 0:
        return best, distance
    root = weights.root()
    for _ in range(_ROUNDS):
        values = slopes @ best
        if values.min() >= _MARGIN / 2:
            break
        broken = np.argsort(values)[: int((values < _MARGIN / 2).sum())]
        # The very worst are neighbours and say the same thing, so take a spread of them.
        active = np.union1d(active, broken[:: max(len(broken) // _ADDED, 1)])
        system = np.vstack([(slopes[active] @ root).T, _MARGIN - slopes[active] @ weights.mean])
        target = np.eye(len(system))[-1]
        multipliers = nnls(system, target, maxiter=50 * len(active))[0]
        residual = system @ multipliers - target
        if residual[-1] > -1e-12:  # no surface that the posterior allows is monotone
            return best, np.inf
        step = -residual[:-1] / residual[-1]
        best, distance = weights.mean + root @ step, float(np.linalg.norm(step))
        active = active[multipliers > 0]
    return best, distance
