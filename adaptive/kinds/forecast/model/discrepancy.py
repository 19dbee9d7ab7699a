"""Widens a law's interval for the chance that the law is wrong beyond the tested range.

The truth is the law plus a discrepancy (Kennedy and O'Hagan 2001, "Bayesian calibration of computer
models"). Here that is a random walk in the log odds, which starts at the edge of the tested range.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from adaptive.core.interval import Interval

# A bound this near to "never" or "always" comes from the logistic's tail, not from any trial.
_FINEST = 0.005
# The standard deviation of the law's misfit at the edge itself, in log odds.
_EDGE_MISFIT = 0.1
_TINY = 1e-9  # keeps log odds finite


class Discrepancy(NamedTuple):
    """The walk's standard deviation downwards and upwards, one tested range beyond the edge."""

    down: float
    up: float


# From BABILong: benchmarks/surface/forecasts.py fits these, with whole models held out. `down` is
# set by the cliffs just past the edge. Beyond this, lower bounds are near 0 already.
CALIBRATED = Discrepancy(down=3.5, up=0.5)


class Extrapolation(NamedTuple):
    """The law's probability in a context, and at the `edge` of the trials on the way there.

    `distance` from the edge is in tested ranges. `harder` says that success can only fall along
    the way. `floor` is the rate that guessing gives.
    """

    law: Interval[float]
    edge: Interval[float]
    distance: float
    harder: bool
    floor: float

    def interval(self, z: float, discrepancy: Discrepancy = CALIBRATED) -> Interval[float]:
        """The curve may follow the law or stay as it is at the edge, and may stray from either.

        In a harder context the lower of the two holds, and the curve cannot rise past the edge's
        rate. Otherwise either may hold, and the curve can stray as far upwards as downwards.
        """
        if not self.distance:
            return self.law
        down, up = (z * each * math.sqrt(self.distance) for each in discrepancy)
        shares = (np.array([[*self.law], [*self.edge]]).T - self.floor) / (1 - self.floor)
        middle, low, high = logit(shares.clip(_TINY, 1 - _TINY))
        low = middle - np.hypot(middle - low, down)
        high = middle + np.hypot(high - middle, [up, z * _EDGE_MISFIT] if self.harder else down)
        least, most = expit([low.min(), high.min() if self.harder else high.max()]).tolist()
        least, most = 0.0 if least < _FINEST else least, max(most, _FINEST)
        most = 1.0 if most > 1 - _FINEST else most
        value = min(self.law.value, self.edge.value) if self.harder else self.law.value
        return Interval(value, *(self.floor + (1 - self.floor) * end for end in (least, most)))

    def without_noise(self) -> "Extrapolation":
        """As it would be after endless trials that left the fit where it is."""
        law, edge = (Interval(each.value, each.value, each.value) for each in (self.law, self.edge))
        return self._replace(law=law, edge=edge)
