"""QUEST+: the trial that is expected to teach most about the whole curve."""

from dataclasses import dataclass

import numpy as np

from strategies.entropy import mutual_information
from strategies.protocol import View


@dataclass(frozen=True)
class QuestPlus:
    """Minimises the expected joint entropy of threshold, slope and shape (Watson, 2017)."""

    def choose(self, view: View) -> float:
        mass, success, _ = view.belief()
        mass, success = mass.ravel(), success.reshape(len(success), -1)
        live = mass > 1e-6 * mass.max()  # the other curves add nothing but time
        gain = mutual_information(success[:, live] * mass[live], mass[live])
        return float(view.points[np.argmax(gain * view.worth)])
