"""Exact binomial upper bounds on a behaviour that did not occur. They use no model."""

from collections.abc import Iterator

import numpy as np

from adaptive.core.frozen import Frozen
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.surface.learner import Learner
from adaptive.stats.surface.space import Scale

_USEFUL = 0.35  # a weaker bound is not volunteered
_CUTS = (0.25, 0.5, 0.75)  # of a numeric axis's range


class NeverSeen(Frozen):
    """No trial in `region` succeeded. The mean p of the contexts tried there is under `below`."""

    region: str
    trials: int
    below: float


def never_seen(learner: Learner, region: str, inside: Mask, alpha: float) -> NeverSeen | None:
    """The exact binomial bound 1 − risk^(1/n), or None if a trial `inside` succeeded.

    It holds for unequal probabilities, since ∏(1 − pᵢ) ≤ (1 − mean p)ⁿ. Trials of one item or
    family count once.
    """
    if np.array(learner.scores)[inside].any():
        return None
    count = len(np.unique(np.array(learner.clusters)[inside]))
    below = 1 - alpha ** (1 / count) if count else 1.0
    return NeverSeen(region=region, trials=int(inside.sum()), below=below)


def _families(scale: Scale, values: Array) -> Iterator[list[tuple[str, Mask]]]:
    """Lists of regions along one axis. In a list, each region holds those after it."""
    name = scale.axis.name
    if not scale.axis.numeric:
        for index, level in enumerate(scale.levels):
            yield [(f"{name} == {level!r}", values == index)]
    elif scale.span:
        cuts = [float(f"{cut:.6g}") for cut in np.unique(scale.decode(np.array(_CUTS)))]
        yield [(f"{name} <= {cut:g}", values <= cut) for cut in reversed(cuts)]
        yield [(f"{name} >= {cut:g}", values >= cut) for cut in cuts]


def empty_regions(learner: Learner, confidence: float) -> list[NeverSeen]:
    """The whole space if nothing succeeded. Else each level or end of an axis where nothing did.

    Those regions are picked after the fact, so they share the risk (Bonferroni).
    """
    if not len(learner):
        return []
    if whole := never_seen(learner, "everywhere", np.ones(len(learner), bool), 1 - confidence):
        return [whole]
    columns = zip(learner.space.scales, np.array(learner.values).T, strict=True)
    families = [family for scale, values in columns for family in _families(scale, values)]
    alpha = (1 - confidence) / max(sum(map(len, families)), 1)
    widest = (
        next(filter(None, (never_seen(learner, *region, alpha) for region in family)), None)
        for family in families
    )
    return [bound for bound in widest if bound and bound.below < _USEFUL]
