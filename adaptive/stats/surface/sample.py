"""The scored trials of a study, and how far those of one item or family repeat each other."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from adaptive.core.pool import Item
from adaptive.core.trial import Trial
from adaptive.stats import clusters
from adaptive.stats.arrays import Array
from adaptive.stats.surface.space import Domain, Space

TYPICAL_CORRELATION = 0.3  # between outcomes of one item or family, before any is seen


class Sample:
    """Trials of one *cluster*, an item or a family, are partly repeats of each other."""

    def __init__(self, design: Domain, space: Space) -> None:
        self.space, self._level = space, design.level
        items = design.pool.items if design.pool else ()
        self._by_family = clusters.families_differ(item.family for item in items)
        self.values: list[Array] = []
        self.scores: list[float] = []
        self.uses: Counter[Hashable] = Counter()
        self.clusters: list[int] = []
        self.repeats: list[int] = []  # how many trials of its cluster came before each trial
        self._numbers: dict[Hashable, int] = {}
        self.correlation = TYPICAL_CORRELATION

    def __len__(self) -> int:
        return len(self.scores)

    def cluster_of(self, item: Item) -> Hashable:
        if self._by_family and item.family is not None:
            return "family", item.family
        return "item", item.id

    def add(self, trial: Trial, values: Array, score: float) -> None:
        cluster = self.cluster_of(trial.item) if trial.item else trial.id
        self.values.append(values)
        self.scores.append(score)
        self.clusters.append(self._numbers.setdefault(cluster, len(self._numbers)))
        self.repeats.append(self.uses[cluster])
        self.uses[cluster] += 1

    def points(self, start: int = 0, stop: int | None = None) -> Array:
        return self.space.encode(np.reshape(self.values[start:stop], (-1, len(self.space.axes))))

    def worth(self, repeats: Array) -> Array:
        """What one more trial of a cluster adds, in independent trials."""
        before, after = (clusters.effective(repeats + more, self.correlation) for more in (0, 1))
        return after - before

    def shares(self, count: int) -> Array:
        """What each of the first `count` trials is worth, in independent trials."""
        members = np.array(self.clusters[:count], np.intp)
        sizes = np.bincount(members)[members].astype(float)
        return clusters.effective(sizes, self.correlation) / sizes

    def estimate_correlation(self, p: Array) -> None:
        """Set `correlation` from the residuals of the first trials about their fitted `p`."""
        members = np.unique(self.clusters[: len(p)], return_inverse=True)[1]
        relevance = np.bincount(members, clusters.relevance(p, self._level)) / np.bincount(members)
        residual = np.array(self.scores[: len(p)]) - p
        self.correlation = clusters.correlation(
            members, np.ones(len(p)), residual, p * (1 - p), TYPICAL_CORRELATION, relevance
        )
