"""What is believed of an agent's trend before it runs, without history and with it.

Every figure is in probits: units of the noise between tasks of one length and family.
"""

from typing import NamedTuple

import numpy as np

from adaptive.models.horizon_fit import Floats
from adaptive.models.suite.latent import Prior
from adaptive.models.suite.layout import Layout

_SLOPE = -0.35  # a doubling; 0.6 in log odds, which is usual in METR's fits


class Doubt(NamedTuple):
    """Standard deviations of a trend's parts. `within` is the slope's change inside families."""

    level: float
    slope: float
    within: float
    bend: float
    family: float

    def features(self, layout: Layout) -> Floats:
        """(n, d), for coefficients that are standard normal."""
        return np.column_stack(
            [
                np.full(len(layout.x), self.level),
                self.slope * layout.centred,
                self.within * layout.within,
                self.bend * layout.bends,
                self.family * layout.members,
            ]
        )


class Guide(NamedTuple):
    """What earlier agents say of each task (n,).

    `trend` is that of the best of them. `oddity` is how much easier the task was than its length
    and family suggest, and `noise` is the spread that remains once that is known.
    """

    trend: Floats
    oddity: Floats
    noise: Floats


_STRANGER = Doubt(level=1.5, slope=0.12, within=0.1, bend=0.4, family=0.55)
_SUCCESSOR = Doubt(level=0.55, slope=0.05, within=0.03, bend=0.2, family=0.25)
_ODDITY_DOUBT = 0.25  # of the share of a task's oddity that carries over, whose mean is 1


def plain_prior(layout: Layout) -> Prior:
    """An agent of which nothing is known."""
    return Prior(_SLOPE * layout.centred, _STRANGER.features(layout))


def guided_prior(layout: Layout, guide: Guide) -> Prior:
    """An agent that is like the best earlier one."""
    features = np.column_stack([_SUCCESSOR.features(layout), _ODDITY_DOUBT * guide.oddity])
    return Prior((guide.trend + guide.oddity) / guide.noise, features / guide.noise[:, None])
