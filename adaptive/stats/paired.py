"""The weighted mean of paired differences, as a claim about two subjects and not two runs.

Each difference d of a new run and an earlier run of the same item lies from −1 to 1. If the
subjects differ by at most m, a bet that gains in proportion to weight × (d − m) is unfavourable,
so the test of `betting` applies. There is no correction for a finite pool: a full run leaves the
luck of both runs. Pairs in one cluster are summed and make one bet.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from adaptive.stats.arrays import Array
from adaptive.stats.betting import SequentialTest, log_wealth, stakes_for

# Imagined pairs, of which half disagree, keep a few equal pairs from passing for no variance.
_IMAGINED = 2.0
# A decision is within reach if a final mean this many standard errors away would give it, which has
# a predictive probability of 1%.
_HOPE = 2.33
# A bet that has to end leaves part of its error rate unspent, so its last look needs this many
# times less wealth. The slack in Markov's inequality grows with the spread of the sum (Talagrand
# 1995, "The missing factor in Hoeffding's inequalities"), and pairs that all agree leave almost
# none. The tests compute the error rate that results.
_LAST_LOOK_AGREEING, _LAST_LOOK = 1.3, 3.0


@dataclass(frozen=True)
class Pairs(SequentialTest):
    """Independent `difference`s (n,) with their `weight`s, each standing for `count` such pairs.

    `heaviest` is the largest weight that any pair has or could have had, and `size` the number of
    pairs once all have run. The `last` look is the one that no further run can follow.
    """

    difference: Array
    weight: Array
    heaviest: float
    size: float
    count: Array | float = 1.0
    last: bool = False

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
        cluster = np.arange(len(weight)) if cluster is None else cluster
        total = np.bincount(cluster, weight)
        sums, held = np.bincount(cluster, weight * difference), total > 0
        difference, weight = sums[held] / total[held], total[held].astype(float)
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
        wealth = log_wealth(returns, stakes_for(self.size), self.count)
        if not self.last:
            return wealth
        spread = float(np.sum(self.count * (stake * (self.difference - self.mean)) ** 2))
        return wealth + math.log(min(_LAST_LOOK_AGREEING + spread / 2, _LAST_LOOK))

    def might_decide(
        self, bar: float, alpha: float, final: Array, done: float, gain: float
    ) -> bool:
        """Whether either decision is still within reach: stochastic curtailment.

        The pairs will have the weights `final` once all runs are in, of which the share `done`
        are. By then, further runs of the same pairs multiply their variance by `gain`.
        """
        spread = self.variance / effective_size(final) * (1 / done - 1) if done else math.inf
        reach = _HOPE * math.sqrt(spread)
        variance = self.variance * gain if done else 0.0
        return any(
            planned(final, self.mean + side * reach, variance).evidence(bar, side)
            >= -math.log(alpha)
            for side in (1, -1)
        )

    def suffice(self, margin: float, alpha: float) -> bool:
        """Whether this many pairs would pass an equal subject with probability 1 − alpha."""
        error = math.sqrt(self.variance / effective_size(self.weight))
        unlucky = planned(self.weight, float(ndtri(alpha)) * error, self.variance)
        return replace(unlucky, last=False).decision(-margin, alpha) == "above"


def planned(weight: Array, mean: float, variance: float, step: float | None = None) -> Pairs:
    """All the pairs, with these weights, if their differences have this mean and variance.

    A difference is the mean or lies one `step` from it, which by default is the standard deviation.
    """
    moved = variance / step**2 if step else 1.0
    differences = np.clip(mean + np.array([-1, 0, 1]) * (step or math.sqrt(variance)), -1, 1)
    weights, counts = np.unique(weight, return_counts=True)
    return Pairs(
        np.repeat(differences, len(weights)),
        np.tile(weights, 3),
        float(weights[-1]),
        len(weight),
        np.outer([moved / 2, 1 - moved, moved / 2], counts.astype(float)).ravel(),
        last=True,
    )


def effective_size(weight: Array) -> float:
    """The number of equal weights that would give a mean the same variance (Kish, 1965)."""
    return float(weight.sum() ** 2 / (weight @ weight))


def smallest_margin(weight: Array, variance: float, alpha: float) -> float:
    """The margin at which an equal subject passes half of the time, once all these pairs ran.

    The pairs are taken to agree or to differ by a whole pass, which is the hardest case.
    """
    return -planned(weight, 0.0, variance, step=1.0).bounds(alpha)[0]
