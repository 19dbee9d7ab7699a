"""A horizon's interval from bootstrap draws, left open where the draws do not settle a bound."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from adaptive.kinds.horizon.model.logistic import Floats
from adaptive.stats.resampling import percentiles

# A bound is open if another seed could move it by more than this many doublings. On the cyber suite
# the range is 2 or more for GPT-5.5's upper bound, and under 1 for bounds among the tasks.
_UNSETTLED = 1.5
_STANDARD_ERRORS = 2.5
FEW_FAMILIES = 5  # the plain bootstrap falls short with 3 families, and holds with 7


def spread_for(families: int, draws: Floats, confidence: float) -> Floats:
    """The draws (..., draws), spread as Student's t is if the families are few."""
    if not 1 < families < FEW_FAMILIES or not draws.size:
        return draws
    quantile = (1 + confidence) / 2
    stretch = stdtrit(families - 1, quantile) / ndtri(quantile)
    finite = np.ma.masked_invalid(draws)
    centre = np.ma.filled(np.ma.median(finite, -1, keepdims=True), 0)  # type: ignore[no-untyped-call]
    return np.asarray(centre + stretch * (draws - centre), float)


def interval(draws: Floats, lengths: Floats, confidence: float) -> tuple[float, float, str | None]:
    """The percentile interval in log2 minutes, and why a bound is open, if one is.

    The number of draws beyond a true quantile is binomial, so the order statistics a few standard
    errors to each side show where other seeds would put the bound. Only a bound outside the tasks'
    `lengths` is opened: there, nearly flat curves give the draws a tail too long to pin down.
    """
    bounds, reasons = list(percentiles(draws, confidence)), []
    ordered, tail = np.sort(draws[~np.isnan(draws)]), (1 - confidence) / 2
    if (rank := (len(ordered) + 1) * tail) < 1:
        too_few = f"the bounds are open, because {len(ordered)} draws are too few to place them"
        return bounds[0], bounds[1], too_few if len(ordered) else None
    reach = _STANDARD_ERRORS * math.sqrt(rank * (1 - tail))
    ranks = np.clip(np.rint([rank - reach, rank + reach]), 1, len(ordered)).astype(int) - 1
    for side, name, sign in ((0, "lower", -1), (1, "upper", 1)):
        outer, inner = ordered[::-sign][ranks].tolist()
        if bounds[side] == sign * math.inf:
            flat = np.mean(ordered == bounds[side])
            reasons.append(
                f"the {name} bound is open, because success does not fall with length in "
                f"{flat:.0%} of the draws"
            )
        elif sign * bounds[side] > max(sign * lengths) and abs(outer - inner) > _UNSETTLED:
            bounds[side] = sign * math.inf
            reasons.append(
                f"the {name} bound is open, because it lies beyond the tasks' lengths, where "
                "another seed could put it almost anywhere"
            )
    return bounds[0], bounds[1], "; ".join(reasons) or None
