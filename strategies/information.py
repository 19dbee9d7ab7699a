"""The default: the trial that is expected to teach most about the threshold, for its cost."""

from dataclasses import dataclass

import numpy as np

from strategies.entropy import mutual_information
from strategies.protocol import View

# The interval is widened by doubt about the slope, so learning the slope has a value that one
# step of look-ahead on the threshold does not see. It is this factor times the variance of the
# log slope, up to the cap. Both were set by simulation.
_SLOPE_VALUE = 3.0
_SLOPE_VALUE_CAP = 0.3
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
        _, thresholds, slopes = mass.shape
        flat = mass.reshape(len(mass), -1)
        joint = np.einsum("jhn,hn->jn", success.reshape(-1, *flat.shape), flat)
        joint, plane = joint.reshape(-1, thresholds, slopes), mass.sum(axis=0)
        over_slopes, over_thresholds = np.ones(slopes, mass.dtype), np.ones(thresholds, mass.dtype)
        slope_mass = over_thresholds @ plane
        doubt = slope_mass @ (log_slopes - slope_mass @ log_slopes) ** 2
        gain = mutual_information(joint @ over_slopes, plane @ over_slopes)
        gain += min(_SLOPE_VALUE * doubt, _SLOPE_VALUE_CAP) * mutual_information(
            over_thresholds @ joint, slope_mass
        )
        return float(view.points[np.argmax(gain * view.worth / (view.cost + _COST_FLOOR))])
