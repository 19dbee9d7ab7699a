"""What each item is expected to cost."""

import math
from statistics import median_low

import numpy as np

from adaptive.stats.arrays import Array
from adaptive.stats.cost import regress

_SPREAD_SD = 0.3  # of the power of the earlier costs that a new subject's costs follow
_FEW_BILLS, _FARTHEST = 10, 3  # so few bills raise a forecast to this many times the largest


class Costs:
    """`declared` costs, else the `earlier` agents', scaled to what the subject's trials have cost.

    A cost that is not declared is NaN. `relative` is each item's cost in an arbitrary unit, or
    None if all are alike. With `terms` (items, k), the subject's log costs may also differ from
    those by `terms @ u`, for a standard normal u that is learned by regression.
    """

    def __init__(self, declared: Array, earlier: Array | None, terms: Array | None = None) -> None:
        self._declared = declared
        self._shape = np.ones(len(declared)) if earlier is None else earlier
        if (priced := self._declared > 0).any():
            scale = self._declared[priced].sum() / self._shape[priced].sum()
            cheapest = self._declared[priced].min()
            known = ~np.isnan(self._declared)
            self._shape = np.where(known, np.maximum(self._declared, cheapest), scale * self._shape)
        self.relative = self._shape if np.ptp(self._shape) else None
        self._terms = np.empty((len(declared), 0)) if terms is None else terms
        self._runs, self._paid, self._logs = np.zeros((3, len(declared)))
        self._told, self._least, self._most = 0.0, math.inf, 0.0
        self._learned: Array | None = None
        self._bills: list[tuple[int, float]] = []

    def update(self, item: int, cost: float) -> None:
        self._runs[item] += 1
        self._told += cost
        self._bills.append((item, cost))
        self._least, self._most = min(self._least, cost), max(self._most, cost)
        if cost > 0:
            self._paid[item] += 1
            self._logs[item] += math.log(cost / self._shape[item])
        self._learned = None

    def learned(self) -> Array | None:
        """Each item's cost in the subject's own unit. None until a cost has been told."""
        if self._learned is None and self._runs.any():
            shape = self._shape
            if self._terms.size and self._paid.any():
                flat_fee = self._least == self._most and np.count_nonzero(self._runs) > 1
                shape = np.ones(len(shape)) if flat_fee else shape * np.exp(self._departure())
            self._learned = shape * (self._told / (self._runs @ shape))
        return self._learned

    def _departure(self) -> Array:
        """The ridge regression of the told log costs, about their mean."""
        seen = np.flatnonzero(self._paid)
        counts = self._paid[seen]
        rows = self._terms[seen] - counts @ self._terms[seen] / counts.sum()
        return self._terms @ regress((rows.T * counts) @ rows, self._logs[seen] @ rows, 1.0)[0]

    def draw(self, rng: np.random.Generator) -> Array | None:
        """Plausible costs of each item's next run. None until a cost has been told.

        The `learned` costs move by a posterior draw of a regression's error, in which costs may
        also spread more or less than they did before, and each by one of the bills' own errors.
        """
        if (learned := self.learned()) is None or not self._paid.any():
            return learned
        items, bills = (np.array(column) for column in zip(*self._bills, strict=True))
        ratios = bills / learned[items]
        deviation = np.log(ratios[ratios > 0]).std()
        terms = self._terms if self._terms.size else _SPREAD_SD * np.log(self._shape)[:, None]
        terms = terms - terms[items].mean(axis=0)
        covariance = regress(terms[items].T @ terms[items], np.zeros(terms.shape[1]), 1.0)[1]
        error = terms @ np.linalg.cholesky(covariance) @ rng.standard_normal(len(covariance))
        errors = rng.choice(ratios, len(learned), p=rng.dirichlet(np.ones(len(ratios))))
        return np.asarray(learned * np.exp(deviation * error) * errors / ratios.mean(), float)

    def expected(self, item: int) -> float | None:
        if not np.isnan(self._declared[item]):
            return float(self._declared[item])
        return None if (learned := self.learned()) is None else float(learned[item])

    def supported(self, item: int) -> float | None:
        """As `expected`, but one odd bill among the first cannot make an item seem unaffordable."""
        cost = self.expected(item)
        if cost and np.isnan(self._declared[item]) and len(self._bills) < _FEW_BILLS:
            usual = median_low([1, *(bill / self._shape[each] for each, bill in self._bills)])
            return min(cost, max(_FARTHEST * self._most, float(usual * self._shape[item])))
        return cost

    def full_run(self, runs: Array) -> float | None:
        if (learned := self.learned()) is not None:
            return float(learned @ runs)
        return None if np.isnan(self._declared).any() else float(self._declared @ runs)
