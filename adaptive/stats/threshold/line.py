"""An axis as a line of positions along which success falls."""

import math

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Value
from adaptive.core.pool import Pool
from adaptive.core.result import Estimate
from adaptive.stats.arrays import Array


class Line:
    """Converts values to positions and back, and knows which positions may be asked.

    With a pool, the range is that of its items.
    """

    def __init__(self, axis: Axis, pool: Pool | None = None) -> None:
        self.axis = axis
        self.sign = 1 if axis.direction == "falling" else -1
        self.low, self.high = sorted(self.position(end) for end in axis.bounds)
        self._levels = {self.position(level): level for level in axis.levels or ()}
        self._allowed = np.array(sorted(self._levels)) if self._levels else None
        self.item_positions = np.array(
            [self.position(item.context[axis.name]) for item in pool.items] if pool else []
        )
        if pool:
            self._allowed = np.unique(self.item_positions)
            outside = (self.item_positions < self.low) | (self.item_positions > self.high)
            if outside.any():
                item = pool.items[int(outside.argmax())]
                raise InputError(
                    f"item {item.id!r} has {axis.name} = {item.context[axis.name]}, outside the "
                    "axis's range of {:g} to {:g}".format(*axis.bounds)
                )
            self.low, self.high = float(self._allowed[0]), float(self._allowed[-1])
        self.span = (self.high - self.low) or 1.0

    def position(self, value: Value) -> float:
        return self.sign * self.axis.position(value)

    def value(self, position: float) -> float:
        return self.axis.value(self.sign * position) + 0.0  # never minus zero

    def coordinates(self, positions: Array) -> Array:
        """A column of the positions' shares of the range."""
        return ((positions - self.low) / self.span)[:, None]

    def snap(self, positions: Array) -> Array:
        """The nearest position that may be asked, for each of these."""
        positions = np.clip(positions, self.low, self.high)
        if self._allowed is not None:
            above = np.minimum(np.searchsorted(self._allowed, positions), len(self._allowed) - 1)
            lower, upper = self._allowed[np.maximum(above - 1, 0)], self._allowed[above]
            return np.where(positions - lower <= upper - positions, lower, upper)
        if self.axis.integer:
            return np.array([self.position(self.asked(position)) for position in positions])
        return positions

    def asked(self, position: float) -> Value:
        """The value to put in a trial's context, for about this position."""
        if self._levels:
            return self._levels[float(self.snap(np.array([position]))[0])]
        least, most = self.axis.bounds
        value = min(max(self.value(min(max(position, self.low), self.high)), least), most)
        return round(value) if self.axis.integer else value

    def beside(self, value: float, harder: bool) -> float:
        """The allowed position nearest to a value, at it or on one side of it if there is one."""
        position = self.position(value)
        if self._allowed is not None:
            side = self._allowed >= position if harder else self._allowed <= position
            return float(self._allowed[side][0 if harder else -1]) if side.any() else position
        if self.axis.integer:
            up = harder == (self.sign > 0)
            return self.position(math.ceil(value) if up else math.floor(value))
        return position

    def gap(self, low: float, high: float) -> tuple[float, float] | None:
        """The two neighbouring allowed positions that have `low` to `high` between them, if any."""
        if (self._allowed is None and not self.axis.integer) or low < self.low or high > self.high:
            return None
        middle = self.value((low + high) / 2)
        start, end = self.beside(middle, harder=False), self.beside(middle, harder=True)
        return (start, end) if start <= low and high <= end and start < end else None

    def estimate(self, low: float, middle: float, high: float) -> Estimate:
        """An interval of positions in the axis's units. Beyond the range, one bound is open."""
        inside = self.low <= middle <= self.high
        if middle > self.high:
            low, high = min(low, self.high), math.inf
        elif middle < self.low:
            low, high = -math.inf, max(high, self.low)
        least, most = sorted((self.value(low), self.value(high)))
        threshold = self.value(middle) if inside else None
        return Estimate(value=threshold, low=least, high=most, width=high - low)
