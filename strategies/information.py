"""The default: the trial that is expected to teach most about the threshold, for its cost."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from strategies.entropy import mutual_information
from strategies.protocol import Array, View

# The interval is widened by doubt about the slope, so learning the slope has a value that one
# step of look-ahead on the threshold does not see. It is this factor times the variance of the
# log slope, up to the cap. Both were set by simulation.
_SLOPE_VALUE = 3.0
_SLOPE_VALUE_CAP = 0.2
# Trials are placed for slopes reweighted by this power, which keeps them nearer the threshold,
# where the curve's shape matters least.
_STEEPER = 1.15
# A study stops when the posterior's tails are short, so trials are placed for thresholds reweighted
# by 1 + _TAIL_WEIGHT · u², where u is about the distance from the median in standard deviations.
_TAIL_WEIGHT, _TAIL_REACH = 2.0, 3.5
# A stop on width asks whether the threshold lies below, within or above an interval of that width.
# Trials that answer it test the interval's own ends, and so walk off a plateau. The threshold's
# place and the slope then count for this much beside it, which was set by simulation.
_BESIDE_WIDTH = 0.12
# Each trial is charged this share of one at the threshold beside its own cost. Without that, nearly
# free trials far from the threshold would use up a limit on trials or time.
_COST_FLOOR = 0.025
# Trials stay where the threshold may still be: this share of its posterior, at least, lies beyond
# them. Further out a trial teaches a little more, but only if the curve has the assumed shape.
_LEAST_BEYOND = 0.02
# A trial further out is allowed if those nearer are worth under this share of it, as repeats are.
_SPENT = 0.5


@dataclass(frozen=True)
class Information:
    """Maximises the mutual information between the outcome and the threshold itself.

    Slope and shape are nuisance parameters and are summed out, as in the psi-marginal method.
    Trials are kept about the threshold's interval, so that its bounds rest on trials near them.
    """

    def choose(self, view: View) -> float:
        mass, success, log_slopes = view.belief()
        shapes, thresholds, slopes = mass.shape
        # 32-bit weights keep the large product in 32 bits.
        lean = np.exp(_STEEPER * (log_slopes - log_slopes[0])).astype(mass.dtype)
        flat = mass.reshape(shapes, -1)
        joint = np.einsum("jhn,hn->jn", success.reshape(-1, *flat.shape), flat)
        joint, plane = joint.reshape(-1, thresholds, slopes), mass.sum(axis=0)
        slope_mass = plane.sum(axis=0)
        doubt = slope_mass @ (log_slopes - slope_mass @ log_slopes) ** 2
        by_threshold = plane.sum(axis=1, dtype=float)
        below = np.clip(by_threshold.cumsum() - by_threshold / 2, 1e-6, 1 - 1e-6)
        distance = np.minimum(np.abs(np.log(below / (1 - below))) / 1.66, _TAIL_REACH)
        tails = (1 + _TAIL_WEIGHT * distance**2).astype(mass.dtype)
        passes, weights = joint @ lean * tails, plane @ lean * tails
        about_threshold = mutual_information(passes, weights)
        about_slope = mutual_information(tails @ joint * lean, tails @ plane * lean)
        gain = about_threshold + min(_SLOPE_VALUE * doubt, _SLOPE_VALUE_CAP) * about_slope
        if view.width and view.edges is not None:
            median = np.interp(0.5, np.append(0, by_threshold.cumsum()), view.edges)
            parts = _shares(view.edges, float(np.clip(median, view.low, view.high)), view.width)
            gain = mutual_information(passes @ parts, weights @ parts) + _BESIDE_WIDTH * gain
        gain *= view.worth / (view.cost + _COST_FLOOR)
        # Success at a point is above the level for just those thresholds that lie beyond it.
        beyond = (joint.sum(axis=2) > view.level * by_threshold) @ by_threshold
        return float(view.points[np.argmax(np.where(_near(beyond, view.worth), gain, -np.inf))])


def _shares(edges: Array, centre: float, width: float) -> Array:
    """Each cell's share (cells, 3) below, within and above an interval."""
    ends = centre + np.array([-width, width]) / 2
    below = np.clip((ends - edges[:-1, None]) / np.diff(edges)[:, None], 0, 1)
    return np.diff(below, prepend=0, append=1)


def _near(beyond: Array, worth: Array) -> NDArray[np.bool_]:
    """The points where the threshold may be, and on each side of it the nearest worth a trial.

    `beyond` is the probability that the threshold lies past each point, and so falls.
    """
    allowed = np.minimum(beyond, 1 - beyond) >= _LEAST_BEYOND
    easy, hard = np.flatnonzero(beyond > 0.5)[::-1], np.flatnonzero(beyond <= 0.5)
    for outwards in (easy, hard):
        nearer = np.maximum.accumulate(np.append(0, worth[outwards]))[:-1]
        allowed[outwards] |= nearer < _SPENT * worth[outwards]
    return allowed
