"""QUEST+: the trial that is expected to teach most about the whole curve."""

from dataclasses import dataclass

import numpy as np

from strategies.entropy import mutual_information
from strategies.protocol import View

_BEYOND = 0.8  # this sure that the threshold is beyond an end of the range, it tests that end


@dataclass(frozen=True)
class QuestPlus:
    """Minimises the expected joint entropy of threshold, slope and shape (Watson, 2017)."""

    def choose(self, view: View) -> float:
        mass, success, _ = view.belief()
        mass, success = mass.ravel(), success.reshape(len(success), -1)
        # Beyond the range, joint entropy would go on to study the floor or the ceiling for ever.
        if mass @ (success[0] < view.level) > _BEYOND:
            return view.low
        if mass @ (success[-1] > view.level) > _BEYOND:
            return view.high
        live = mass > 1e-6 * mass.max()  # the other curves add nothing but time
        gain = mutual_information(success[:, live] * mass[live], mass[live])
        return float(view.points[np.argmax(gain * view.worth)])
