"""Where the chance of any, or all, of k attempts crosses a level.

Tasks of one difficulty differ, so 1 − (1 − p)^k of the mean curve overstates what retries gain.
The curve is fitted to each task's own unbiased estimate instead, by an ordinary threshold study.
"""

from dataclasses import dataclass

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.interval import UNLOCATED, ThresholdInterval
from adaptive.core.limits import MIN_LEVEL
from adaptive.core.pool import Item, Pool
from adaptive.core.stop import Stop
from adaptive.evidence.attempts.estimate import Counts, any_of
from adaptive.stats.arrays import Floats, Mask
from adaptive.study.study import Study


@dataclass(frozen=True)
class AttemptCurve:
    """Tasks along an axis. `places` is (tasks,), in the axis's units."""

    counts: Counts
    places: Floats
    axis: Axis
    level: float
    confidence: float

    @property
    def reach(self) -> int:
        """The most attempts that at least half of the tasks have."""
        return int(np.sort(self.counts.attempts)[len(self.places) // 2])

    def threshold(self, k: int, *, every: bool) -> ThresholdInterval:
        """From the tasks with k attempts or more. Past `reach` there are bounds and no estimate.

        With m attempts in hand, further ones change nothing if each task is always or never solved.
        They change most if tasks of one difficulty are alike, which is the m-attempt curve read at
        another level. The bounds span both cases.
        """
        m, own = min(k, self.reach), self.counts.failures if every else self.counts
        scores, used = any_of(own.successes, own.attempts, m), own.attempts >= m
        scores = 1 - scores if every else scores
        near = self._fit(scores, used, self.level)
        if m == k:
            return near
        level = self.level ** (m / k) if every else 1 - (1 - self.level) ** (m / k)
        far = self._fit(scores, used, level) if MIN_LEVEL < level < 1 - MIN_LEVEL else UNLOCATED
        first, last = (far, near) if every == (self.axis.direction == "falling") else (near, far)
        return ThresholdInterval(value=None, low=first.low, high=last.high)

    def _fit(self, scores: Floats, used: Mask, level: float) -> ThresholdInterval:
        axis, family, tasks = self.axis, self.counts.family, np.flatnonzero(used).tolist()
        grouped = len(np.unique(family)) < len(family)
        items = [
            Item(str(t), {axis.name: self.places[t]}, family=str(family[t]) if grouped else None)
            for t in tasks
        ]
        study = Study([axis], level=level, pool=Pool(items=tuple(items)))
        for item, score in zip(items, scores[used].tolist(), strict=True):
            study.add(item.context, score, item=item.id)
        found = study.measure.estimate(Stop(confidence=self.confidence))
        return ThresholdInterval.along(axis, found)
