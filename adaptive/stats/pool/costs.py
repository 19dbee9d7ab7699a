"""What each item is expected to cost."""

import numpy as np

from adaptive.stats.arrays import Array


class Costs:
    """`declared` costs, else the `earlier` agents', scaled to what the subject's trials have cost.

    A cost that is not declared is NaN. `relative` is each item's cost in an arbitrary unit, or
    None if all are alike.
    """

    def __init__(self, declared: Array, earlier: Array | None) -> None:
        self._declared = declared
        self._shape = np.ones(len(declared)) if earlier is None else earlier
        if (priced := self._declared > 0).any():
            scale = self._declared[priced].sum() / self._shape[priced].sum()
            cheapest = self._declared[priced].min()
            known = ~np.isnan(self._declared)
            self._shape = np.where(known, np.maximum(self._declared, cheapest), scale * self._shape)
        self.relative = self._shape if np.ptp(self._shape) else None
        self._told = self._foreseen = 0.0

    def update(self, item: int, cost: float) -> None:
        self._told += cost
        self._foreseen += float(self._shape[item])

    def expected(self, item: int) -> float | None:
        if not np.isnan(self._declared[item]):
            return float(self._declared[item])
        return float(self._shape[item]) * self._told / self._foreseen if self._foreseen else None

    def full_run(self, runs: Array) -> float | None:
        if self._foreseen:
            return float(self._shape @ runs) * self._told / self._foreseen
        return None if np.isnan(self._declared).any() else float(self._declared @ runs)
