"""The mean over the runs that have a score, where a run shows only once drawn that it has none.

This is a domain mean, which is a ratio of two sums (Cochran, 1977, "Sampling Techniques"). A run
that is left out is given the mean as its score, which leaves the mean as it is. A mean m is then
plausible if the interval of the completed sum, with m for those runs, holds m (Fieller, 1954).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from adaptive.core.interval import Interval
from adaptive.stats.arrays import Array, Indices, Mask
from adaptive.stats.pool.sample import Outlook

_TINY = 1e-9


class Domain:
    """`out` marks the sample's runs that are left out. `groups` keep their shares of `weights`.

    Such a run stands for its item's other runs or, if none has a score, for its group's items.
    """

    def __init__(self, outlook: Outlook, out: Mask, weights: Array, groups: Indices) -> None:
        self._outlook, self._out = outlook, out
        item, (counts, sums) = outlook.sample.item[out], outlook.scored
        lost = np.bincount(item, minlength=len(weights))
        own = np.where(lost > 0, sums / np.maximum(counts, 1), outlook.expected)
        kept = weights * ((counts > 0) | (lost == 0))
        mass, shares = np.bincount(groups, kept), np.bincount(groups, weights)
        means = np.bincount(groups, kept * own) / np.where(mass > 0, mass, 1)
        self.mean = float(shares @ means / max(float(shares @ (mass > 0)), _TINY))
        self._free = counts[item] == 0
        self._neutral = np.where(
            self._free, np.where(mass > 0, means, self.mean)[groups[item]], own[item]
        )

    def completed(self, mean: float | None = None) -> Outlook:
        """The outlook with a score for each run left out, were the weighted mean this one."""
        shift = 0.0 if mean is None else mean - self.mean
        score = self._outlook.sample.score.copy()
        score[self._out] = np.clip(self._neutral + shift * self._free, 0, 1)
        return replace(self._outlook, sample=self._outlook.sample._replace(score=score))

    def estimate(self, of_sum: Callable[[Outlook], Interval[float]]) -> Interval[float]:
        """The value and each bound solve x = of_sum(completed(x)), by one secant step."""
        middle = np.array(tuple(of_sum(self.completed())))
        lowest, highest = (np.array(tuple(of_sum(self.completed(end)))) for end in (0.0, 1.0))
        rises = middle > self.mean
        end, at_end = 1.0 * rises, np.where(rises, highest, lowest)
        gap, gap_at_end = np.abs(middle - self.mean), np.abs(at_end - end)
        found = self.mean + (end - self.mean) * gap / np.maximum(gap + gap_at_end, _TINY)
        value, low, high = np.where(gap < _TINY, self.mean, found).tolist()
        return Interval(value, min(low, value), max(high, value))


def undrawn(found: Interval[float], outlook: Outlook, out: Mask, weights: Array) -> Interval[float]:
    """The interval where no random draws show which of the remaining runs will be left out.

    As large a share of them may be as so far, and those may all be failures, or all passes.
    """
    own = out[weights[outlook.sample.item] != 0]
    remaining = float(weights @ (outlook.left / outlook.runs))
    lost = min(remaining * own.sum() / max(len(own), 1), 1 - _TINY)
    low, high = np.clip(np.array([found.low - lost, found.high]) / (1 - lost), 0, 1).tolist()
    return Interval(found.value, low, high)
