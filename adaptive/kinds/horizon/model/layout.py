"""A suite's tasks and an agent's runs, as arrays."""

from typing import NamedTuple

import numpy as np

from adaptive.stats.arrays import Floats, Indices


class Layout(NamedTuple):
    """Arrays over n tasks. `x` is log2(minutes), and `family` holds integer codes."""

    x: Floats
    family: Indices


class Observed(NamedTuple):
    """One agent's scored runs. `task` indexes the layout; an unknown `cost` is NaN or 0."""

    task: Indices
    score: Floats
    cost: Floats

    def totals(self, tasks: int) -> tuple[Floats, Floats]:
        """Each task's summed score, and its number of runs."""
        return (
            np.bincount(self.task, self.score, tasks).astype(float),
            np.bincount(self.task, minlength=tasks).astype(float),
        )
