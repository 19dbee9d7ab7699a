"""Holds out the edge of the tested range, and asks whether the other trials predict it.

The test is the likelihood-ratio test of one more term, which shifts the edge alone. It allows for
the error of the prediction as well as for the noise of the held-out trials.
"""

import numpy as np
from scipy.special import chdtrc

from adaptive.core.interval import Interval
from adaptive.kinds.forecast.model.law import ContextCounts, Regression, spanned
from adaptive.stats.arrays import Array, Mask

# The edge is this share of the tested range, or more if it then holds under this share of trials.
_EDGE, _LEAST_TRIALS = 0.25, 0.2
# Where a trial teaches less than this share of the most, success is nearly sure or nearly
# impossible under any law. Such contexts do not count towards the range.
_INFORMATIVE = 0.1


def edge_start(fit: Regression, progress: Array) -> float:
    """Where the edge begins. `progress` says how far each row lies towards the forecast."""
    information = fit.law.information(fit.counts.columns @ fit.weights)
    telling = progress[information >= _INFORMATIVE * information.max()]
    order = np.argsort(-progress)
    trials = np.cumsum(fit.counts.trials[order])
    enough = progress[order][np.searchsorted(trials, _LEAST_TRIALS * trials[-1])]
    start = telling.max() - _EDGE * np.ptp(telling)
    # With few distinct values, a larger edge could leave too few to fit the law to.
    return float(
        enough if enough < start and len(np.unique(progress[progress < enough])) > 2 else start
    )


def with_shift(columns: Array, edge: Mask) -> Array:
    return np.column_stack([columns, edge])


def shift_p_value(fit: Regression, edge: Mask) -> float | None:
    """None if the law could fit the edge whatever happened there, so that nothing is tested."""
    columns = fit.counts.columns
    if spanned(columns.T, edge.astype(float)):
        return None
    shifted = Regression(fit.law, fit.counts._replace(columns=with_shift(columns, edge)))
    return float(chdtrc(1, 2 * max(shifted.log_likelihood - fit.log_likelihood, 0)))


def held_out(fit: Regression, edge: Mask, z: float) -> Interval[float]:
    """The edge's success rate, as the other trials predict it."""
    columns, trials, _ = fit.counts
    inner = Regression(fit.law, ContextCounts(*(field[~edge] for field in fit.counts)))
    shares = trials[edge] / trials[edge].sum()
    middle = inner.profile(shares @ columns[edge], z)
    eta = columns[edge] @ inner.weights - middle.value
    return Interval(*(float(shares @ fit.law(eta + end)) for end in middle))
