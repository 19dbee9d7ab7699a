"""The default: the trial that is expected to teach most about the threshold, for its cost."""

from dataclasses import dataclass

import numpy as np

from strategies.entropy import mutual_information
from strategies.protocol import View

# The interval is widened by doubt about the slope, so learning the slope has a value that one
# step of look-ahead on the threshold does not see. It is this factor times the variance of the
# log slope, up to the cap. Both were set by simulation.
_SLOPE_VALUE = 2.5
_SLOPE_VALUE_CAP = 0.25
# The posterior leans to shallow slopes, to keep the stop honest. Trials are placed for slopes
# reweighted by this power, which keeps them nearer the threshold, where the shape matters least.
_STEEPER = 0.5
# No trial is taken as cheaper than this share of one at the threshold. Without a floor, nearly
# free trials far from it win, and the answer rests on the curve's assumed shape.
_COST_FLOOR = 0.25


@dataclass(frozen=True)
class Information:
    """Maximises the mutual information between the outcome and the threshold itself.

    Slope and shape are nuisance parameters and are summed out, as in the psi-marginal method.
    """

    def choose(self, view: View) -> float:
        mass, success, log_slopes = view.belief()
        shapes, thresholds, slopes = mass.shape
        # 32-bit weights keep the large product in 32 bits.
        lean = np.exp(_STEEPER * (log_slopes - log_slopes[0])).astype(mass.dtype)
        flat, ones = mass.reshape(shapes, -1), np.ones(thresholds, mass.dtype)
        joint = np.einsum("jhn,hn->jn", success.reshape(-1, *flat.shape), flat)
        joint, plane = joint.reshape(-1, thresholds, slopes), mass.sum(axis=0)
        slope_mass = ones @ plane
        doubt = slope_mass @ (log_slopes - slope_mass @ log_slopes) ** 2
        about_threshold = mutual_information(joint @ lean, plane @ lean)
        about_slope = mutual_information(ones @ joint * lean, slope_mass * lean)
        gain = about_threshold + min(_SLOPE_VALUE * doubt, _SLOPE_VALUE_CAP) * about_slope
        return float(view.points[np.argmax(gain * view.worth / (view.cost + _COST_FLOOR))])
