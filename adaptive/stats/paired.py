"""The weighted mean of paired differences, as a claim about two subjects and not two runs.

Each difference d of a new run and an earlier run of the same item lies from −1 to 1. If the
subjects differ by at most m, a bet that gains in proportion to weight × (d − m) is unfavourable,
so the test of `betting` applies. There is no correction for a finite pool: a full run leaves the
luck of both runs. Pairs in one cluster are summed and make one bet.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from adaptive.stats.arrays import Array
from adaptive.stats.betting import SequentialTest, log_wealth, stakes_for

# Imagined pairs, of which half disagree, keep a few equal pairs from passing for no variance.
_IMAGINED = 2.0


@dataclass(frozen=True)
class Pairs(SequentialTest):
    """Independent `difference`s (n,) with their `weight`s, each standing for `count` such pairs.

    `heaviest` is the largest weight that any pair has or could have had, and `size` the number of
    pairs once all have run.
    """

    difference: Array
    weight: Array
    heaviest: float
    size: float
    count: Array | float = 1.0

    @classmethod
    def of(
        cls,
        difference: Array,
        weight: Array,
        cluster: np.ndarray | None = None,
        heaviest: float = 0.0,
        size: float = 1.0,
    ) -> "Pairs":
        """Merge the pairs that share a `cluster`, which is a code from 0."""
        if cluster is not None:
            total = np.bincount(cluster, weight)
            sums, held = np.bincount(cluster, weight * difference), total > 0
            difference, weight = sums[held] / total[held], total[held]
        heaviest = max(heaviest, float(weight.max(initial=1e-300)))
        return cls(difference, weight, heaviest, max(size, len(weight)))

    @property
    def mean(self) -> float:
        total = float(np.sum(self.count * self.weight))
        return float(np.sum(self.count * self.weight * self.difference)) / total if total else 0.0

    @property
    def variance(self) -> float:
        """That of one pair's difference."""
        squares = (self.weight / self.heaviest) ** 2
        seen = float(squares @ (self.difference - self.mean) ** 2)
        return (seen + _IMAGINED / 2) / (float(squares.sum()) + _IMAGINED)

    def evidence(self, bar: float, side: int) -> float:
        stake = self.weight / (self.heaviest * max(1 + side * bar, 1e-9))
        returns = side * stake * (self.difference - bar)
        return log_wealth(returns, stakes_for(self.size), self.count)

    def expected(self, weight: Array, mean: float, variance: float) -> "Pairs":
        """Pairs with these weights (size,) whose differences have this mean and variance.

        They are the fewest whole passes and failures that give those moments.
        """
        mean = min(max(mean, -1.0), 1.0)
        moved = min(max(variance + mean**2, abs(mean)), 1.0)
        shares = np.array([(moved - mean) / 2, 1 - moved, (moved + mean) / 2])
        weights, counts = np.unique(weight, return_counts=True)
        return replace(
            self,
            difference=np.repeat([-1.0, 0.0, 1.0], len(weights)),
            weight=np.tile(weights, 3),
            count=np.outer(shares, counts).ravel(),
        )


def effective_size(weight: Array) -> float:
    """The number of equal weights that would give a mean the same variance (Kish, 1965)."""
    return float(weight.sum() ** 2 / (weight @ weight)) if weight.any() else 0.0


def smallest_margin(weight: Array, variance: float, alpha: float) -> float:
    """The margin at which an equal subject passes half of the time, once all these pairs ran."""
    planned = Pairs.of(np.zeros(len(weight)), weight).expected(weight, 0.0, variance)
    return math.fabs(planned.bounds(alpha)[0])
