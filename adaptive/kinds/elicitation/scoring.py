"""Stratified estimates of each policy's success rate, from holdout trials.

The constants below are checked by the coverage that `python -m benchmarks.audit elicitation`
measures.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import ndtri

from adaptive.core.interval import Interval
from adaptive.stats.rates import proportion

Cell = tuple[int, int]  # elicitation, task
Weights = Mapping[Cell, float]
Scores = Mapping[Cell, Sequence[float]]

# A cell's own variance is pooled with this many degrees of freedom of the variance over all cells.
_POOLED = 1.0
# Where cells nearly always pass or always fail, a few exceptions make all the variance, and too few
# may have come. So it allows for this many more, as Agresti and Coull's (1998) interval does.
_UNSEEN = 2.0


def covered(weights: Weights, drawn: Sequence[Cell], scores: Scores) -> dict[Cell, float]:
    """The weight of each cell in the estimate.

    When every cell has a score these are the exact `weights`, and the estimate is stratified.
    Until then they are the shares of the cells in `drawn`, a random sample from those weights.
    """
    if all(scores.get(cell) for cell in weights):
        return dict(weights)
    counts = Counter(cell for cell in drawn if scores.get(cell))
    return {cell: count / counts.total() for cell, count in counts.items()}


def _mean(weights: Weights, scores: Scores) -> float:
    total = sum(weight * sum(scores[cell]) / len(scores[cell]) for cell, weight in weights.items())
    return min(total / sum(weights.values()), 1.0)


def _effective_size(weights: Weights, scores: Scores) -> float:
    """The number of equally weighted trials that is as precise."""
    return 1 / sum(weight**2 / len(scores[cell]) for cell, weight in weights.items())


def _variance_of_mean(scores: Sequence[float], overall: float) -> float:
    """The variance of a cell's mean. `overall` is the variance of one score over all cells."""
    count, total = len(scores), sum(scores)
    squares = max(sum(score**2 for score in scores) - total**2 / count, 0.0)
    return (squares + _POOLED * overall) / (count - 1 + _POOLED) / count


def rate(weights: Weights, scores: Scores, confidence: float) -> Interval[float | None]:
    """The weighted mean of the cells' means.

    The interval is Clopper and Pearson's at the effective number of trials p(1 − p) / variance
    (Korn and Graubard 1998).
    """
    mean, count = _mean(weights, scores), _effective_size(weights, scores)
    overall = mean * (1 - mean)
    if overall > 1e-12:
        variance = sum(
            w**2 * _variance_of_mean(scores[cell], overall) for cell, w in weights.items()
        )
        count = overall / max(variance, min(variance + _UNSEEN / count**2, overall / count))
    return proportion(count * mean, count, confidence).model_copy(update={"value": mean})


def gap(
    first: Weights, second: Weights, scores: Scores, confidence: float, *, same: bool = False
) -> Interval[float | None]:
    """The first rate minus the second. A cell that both use adds only its difference in weight.

    Variances are taken after adding one pass and one fail to each side (Agresti and Caffo 2000).
    `same` says that the two make the same choices on every task, sampled or not.
    """
    means = [_mean(weights, scores) for weights in (first, second)]
    counts = [_effective_size(weights, scores) for weights in (first, second)]
    smooth = [(mean * n + 1) / (n + 2) for mean, n in zip(means, counts, strict=True)]
    variance = heaviest = 0.0
    for cell in {**first, **second}:
        weight = first.get(cell, 0.0) - second.get(cell, 0.0)
        overall = smooth[0 if weight > 0 else 1]
        variance += weight**2 * _variance_of_mean(scores[cell], overall * (1 - overall))
        heaviest = max(heaviest, abs(weight) / len(scores[cell]))
    # A sample may hold none of the cells in which the two differ.
    heaviest = heaviest or (0.0 if same else 1 / counts[0])
    variance += _UNSEEN / 2 * heaviest**2
    value, half = means[0] - means[1], float(ndtri(0.5 + confidence / 2)) * math.sqrt(variance)
    return Interval(value, max(value - half, -1.0), min(value + half, 1.0))


class SystematicSample:
    """An endless, seeded sample of a policy's cells: each draw follows its weights exactly.

    Every round is a systematic sample in random order, so cells of equal weight come once a
    round. Policies with the same seed and task weights visit the tasks in the same order.
    """

    def __init__(self, weights: Weights, seed: int) -> None:
        self.weights = weights
        self._cells = sorted(weights, key=lambda cell: cell[::-1])
        self._edges = np.cumsum([weights[cell] for cell in self._cells])
        self._rng = np.random.default_rng(seed)
        self._draws: list[tuple[Cell, int]] = []
        self._counts: Counter[Cell] = Counter()

    def __getitem__(self, index: int) -> tuple[Cell, int]:
        """A draw: its cell, and how many earlier draws had that cell."""
        while index >= len(self._draws):
            size = len(self._cells)
            points = (self._rng.permutation(size) + self._rng.random()) / size * self._edges[-1]
            for at in np.searchsorted(self._edges, points):
                cell = self._cells[at]
                self._draws.append((cell, self._counts[cell]))
                self._counts[cell] += 1
        return self._draws[index]
