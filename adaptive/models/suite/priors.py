"""What is believed of an agent's trend before it runs, without history and with it.

Every figure is in probits: units of the noise between tasks of one length and family.
"""

from typing import NamedTuple

import numpy as np

from adaptive.models.horizon_fit import Floats
from adaptive.models.suite.latent import Prior
from adaptive.models.suite.layout import Layout

# For each doubling. With the families' spread it gives METR's fit its usual 0.6 in log odds.
_SLOPE = -0.46


class Doubt(NamedTuple):
    """Standard deviations of a trend's parts. `within` is the slope's change inside families."""

    level: float
    slope: float
    within: float
    bend: float
    family: float

    def features(self, layout: Layout) -> Floats:
        """(n, d), for coefficients that are standard normal.

        Only `slope` tilts the suite as a whole: the other parts have their own tilt taken out.
        A flat stretch among the short tasks then foretells a steeper one, not a far horizon.
        """
        x, weight = layout.centred, layout.weight
        parts = np.column_stack(
            [self.within * layout.within, self.bend * layout.bends, self.family * layout.members]
        )
        parts -= np.outer(x, (weight * x) @ parts / (weight @ x**2))
        return np.column_stack([np.full(len(x), self.level), self.slope * x, parts])


class Guide(NamedTuple):
    """What earlier agents say of each task (n,).

    `trend` is that of the best of them. `oddity` is how much easier the task was than its length
    and family suggest, and `noise` is the spread that remains once that is known. `effort` is the
    log of how much more its passes cost than those of tasks like it, and `expense` the same for
    all its runs. Tasks are chosen by these, so a model that left them out could be biased.
    """

    trend: Floats
    oddity: Floats
    noise: Floats
    effort: Floats
    expense: Floats


_USUAL = Doubt(level=1.3, slope=0.07, within=0.15, bend=0.5, family=0.55)
_UNUSUAL = Doubt(level=2.5, slope=0.3, within=0.2, bend=0.8, family=1.0)
_UNUSUAL_ODDS = 0.15
_SUCCESSOR = Doubt(level=0.6, slope=0.07, within=0.03, bend=0.3, family=0.35)
_SUCCESSOR_ODDS = 4.0
# The coefficients of a guide's oddity, effort and expense. The rows are their means, their standard
# deviations, and those of their change from the middle of the suite to either end.
_TRUSTED = np.array([[1.1, -0.15, 0.0], [0.2, 0.2, 0.1], [0.1, 0.0, 0.0]])
_DOUBTED = np.array([[0.6, 0.0, -0.15], [0.6, 0.2, 0.3], [0.6, 0.1, 0.15]])


def usual_prior(layout: Layout) -> Prior:
    """An unknown agent, on a suite that is like the published ones."""
    return Prior(_SLOPE * layout.centred, _USUAL.features(layout))


def priors(layout: Layout, guide: Guide | None) -> list[Prior]:
    """The kinds of agent that a new one may be.

    A usual one. An unusual one, whose curve may be flat, a cliff, or mostly a matter of families.
    With history, also one of any strength that may find the same tasks odd, and a successor to
    the best earlier one.
    """
    usual = usual_prior(layout)
    kinds = [usual, Prior(usual.mean, _UNUSUAL.features(layout), _UNUSUAL_ODDS)]
    if guide is not None:
        successor = Prior(guide.trend, _SUCCESSOR.features(layout), _SUCCESSOR_ODDS)
        kinds.append(_guided(layout, usual, guide, _DOUBTED)._replace(history="doubted"))
        kinds.append(_guided(layout, successor, guide, _TRUSTED)._replace(history="trusted"))
    return kinds


def _guided(layout: Layout, prior: Prior, guide: Guide, coefficients: Floats) -> Prior:
    marks = np.column_stack([guide.oddity, guide.effort, guide.expense])
    mean = prior.mean + marks @ coefficients[0]
    side = np.tanh(layout.centred)[:, None]
    features = np.hstack([prior.features, marks * coefficients[1], side * marks * coefficients[2]])
    return Prior(mean / guide.noise, features / guide.noise[:, None], prior.odds)
