"""Pools one study's trials as a prior for the next, and says what the next may expect from them."""

import math
from collections.abc import Sequence

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.prior import Block, Prior
from adaptive.kinds.design import Design
from adaptive.stats.arrays import Array
from adaptive.stats.cost import CostModel
from adaptive.stats.threshold.curve import CurvePosterior
from adaptive.stats.threshold.evidence import ClusteredTrials
from adaptive.stats.threshold.line import Line

# The first trials look for the threshold within about _SHIFT of the range from the earlier one,
# but keep the share _ANYWHERE for the rest. After _GUIDED_TRIALS, the guidance has half its force.
# Tighter or longer guidance costs trials, since those on the flanks are what shows the slope.
_SHIFT, _ANYWHERE, _GUIDED_TRIALS = 0.15, 0.1, 4


def pooled(
    line: Line, evidence: ClusteredTrials, costs: Sequence[tuple[float, float]]
) -> tuple[Block, ...]:
    """The evidence in one block for each half cell of the grid. `costs` are (position, cost)."""
    curve = evidence.curve
    at, weight, mean = evidence.units()
    paid_at, paid = np.array(costs, float).reshape(-1, 2).T
    cell, paid_cell = (np.searchsorted(curve.grid.marks, each) for each in (at, paid_at))
    blocks = []
    for number in np.unique(cell):
        here, bills = cell == number, paid[paid_cell == number]
        position, score = (float(np.average(x[here], weights=weight[here])) for x in (at, mean))
        trials = float(weight[here].sum() / curve.dispersion)
        cost = float(bills.mean()) if len(bills) else None
        blocks.append(Block(line.value(position), trials, score, cost))
    return tuple(blocks)


class EarlierStudy:
    """Where an earlier subject crossed this study's level, and what its trials cost.

    Both only steer. Nothing of the earlier curve enters the posterior, not even its slope: trials
    near a threshold say too little about the slope to overrule a wrong one.
    """

    def __init__(self, prior: Prior, design: Design, line: Line) -> None:
        for key in ("name", "scale", "direction", "unit"):
            old, new = getattr(prior.axis, key), getattr(line.axis, key)
            if old != new and old and new:
                raise InputError(
                    f"the prior {prior.source} is a study of another axis: its {key} is {old!r}, "
                    f"and this study's is {new!r}"
                )
        at = np.array([line.position(block.value) for block in prior.blocks])
        trials, score = np.array([block[1:3] for block in prior.blocks]).T
        low, high = min(line.low, at.min()), max(line.high, at.max())
        curve = CurvePosterior(low, high, design.level, design.guess)
        curve.refit(at, trials * score, trials * (1 - score))
        self._threshold = curve.focus
        self.costs, self._span = CostModel(1), line.span
        for position, block in zip(at, prior.blocks, strict=True):
            if block.cost is not None:
                self.costs.update(line.coordinates(np.array([position]))[0], block.cost)

    def guided(self, plane: Array, thresholds: Array, trials: int) -> Array:
        """A posterior over (thresholds, slopes) that leans to the earlier threshold.

        It serves only to choose trials.
        """
        centre, spread = self._threshold
        spread = math.hypot(spread, _SHIFT * self._span)
        near = np.exp(-(((thresholds - centre) / spread) ** 2) / 2)
        weight = _ANYWHERE + near * self._span / (spread * math.sqrt(math.tau))
        leaning = plane * weight[:, None] ** (1 / (1 + (trials / _GUIDED_TRIALS) ** 2))
        return (leaning / leaning.sum()).astype(plane.dtype)
