"""The contexts that a study may ask, and their coordinates in the model.

Three forms, all (points, axes). *Values* are in the axes' units, with a level's index where it has
no number. *Points* rescale each numeric axis to run from 0 to 1. *Shares* lie in the unit cube and
give every allowed value an even chance.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.spatial import KDTree

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context, Value
from adaptive.core.limits import MAX_TEXT_LEVELS
from adaptive.core.pool import Pool
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.surface.region import Region

_SPREAD = 4096  # permitted points that stand for the whole space
_SEARCHED = (2 * _SPREAD, 400_000)  # points tried, and tried again if too few are permitted
_EDGE = 0.2  # the cube is stretched by this at both ends and clipped, to reach faces and corners


def quasi_random(count: int, dimensions: int) -> Array:
    """An evenly spread sequence in the unit cube: multiples of square roots of primes, mod 1."""
    return np.arange(1.0, count + 1)[:, None] * np.sqrt([2, 3, 7, 13, 23, 41][:dimensions]) % 1


def distinct(points: Array) -> Array:
    """`points` without repeats, in their order."""
    return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]


class Scale:
    """One axis's conversions. `size` counts its distinct values, and is 0 for a continuum."""

    def __init__(self, axis: Axis) -> None:
        self.axis, self.levels = axis, axis.levels or ()
        if axis.numeric:
            self.low, self.high = axis.bounds
            self.origin = axis.position(self.low)
            self.span = axis.position(self.high) - self.origin
            whole = int(self.high - self.low) + 1 if axis.integer or not self.span else 0
            self.size = len(self.levels) or whole
        else:
            self.size = len(self.levels)
            self.low, self.high, self.origin, self.span = 0.0, self.size - 1.0, 0.0, 1.0
            if self.size > MAX_TEXT_LEVELS:
                raise InputError(f"axis {axis.name!r} has more than {MAX_TEXT_LEVELS} levels")
        self._numbers = np.sort(np.array(self.levels if axis.numeric else (), float))

    def number(self, value: Value) -> float:
        return float(value) if self.axis.numeric else float(self.levels.index(value))

    def plain(self, number: float) -> Value:
        """The inverse of `number`."""
        if not self.axis.numeric:
            return self.levels[int(number)]
        if number in self.levels:
            return self.levels[self.levels.index(number)]
        return int(number) if self.axis.integer and not number % 1 else float(number)

    def encode(self, values: Array) -> Array:
        positions = np.log2(values) if self.axis.scale == "log" else values
        return (positions - self.origin) / (self.span or 1)

    def value(self, coordinate: float) -> float:
        """The exact value at a coordinate, which may be infinite or lie between allowed ones."""
        return self.axis.value(self.origin + coordinate * (self.span or 1))

    def decode(self, coordinates: Array) -> Array:
        """The nearest allowed values."""
        if len(self._numbers):
            places = self.encode(self._numbers)
            return self._numbers[np.searchsorted((places[1:] + places[:-1]) / 2, coordinates)]
        positions = self.origin + coordinates * self.span
        values = np.exp2(positions) if self.axis.scale == "log" else positions
        return np.clip(np.round(values) if self.size else values, self.low, self.high)

    def pick(self, shares: Array) -> Array:
        """The allowed values at these shares."""
        if not self.size or (self.axis.scale == "log" and not self.levels):
            return self.decode(shares)
        index = np.minimum(np.floor(shares * self.size), self.size - 1)
        return self._numbers[index.astype(int)] if len(self._numbers) else self.low + index

    def line(self, count: int) -> Array:
        """Coordinates along the axis: `count` of them if it is numeric, else one a level."""
        if not self.axis.numeric:
            return np.arange(float(self.size))
        return np.linspace(0, 1, count) if self.span else np.zeros(1)

    def allowed(self, count: int) -> Array:
        """Up to `count` allowed values from end to end, or every text level."""
        return np.unique(self.decode(self.line(count)))

    def columns(self, coordinates: Array) -> Array:
        """For a regression: the coordinates of a numeric axis, else an indicator for each level."""
        column = coordinates[:, None]
        return column if self.axis.numeric else (column == self.line(0)).astype(float)


class Domain(Protocol):
    """What a surface needs of a study's design."""

    @property
    def axes(self) -> tuple[Axis, ...]: ...
    @property
    def constraints(self) -> tuple[str, ...]: ...
    @property
    def forbidden(self) -> tuple[str, ...]: ...
    @property
    def pool(self) -> Pool | None: ...
    @property
    def model(self) -> str | None: ...
    @property
    def level(self) -> float: ...
    @property
    def guess(self) -> float: ...


class Space:
    """A context is *possible* if it meets the constraints, *permitted* if also not forbidden."""

    def __init__(self, design: Domain) -> None:
        self.axes = design.axes
        self.scales = [Scale(axis) for axis in design.axes]
        self._constraints = [Region(text, self.axes, "constraint") for text in design.constraints]
        self._forbidden = [Region(text, self.axes, "forbidden region") for text in design.forbidden]
        self._ends = np.array([[scale.low, scale.high] for scale in self.scales]).T
        self._lengths = np.array([1.0 if s.axis.numeric else max(s.high, 1) for s in self.scales])
        self.restricted = bool(self._constraints or self._forbidden)
        self.item_values = None
        if design.pool:
            values = self.values([item.context for item in design.pool.items])
            self.item_values, self.permitted_items = values, self.permitted(values)
            if not self.permitted_items.any():
                raise InputError("no item of the pool is within the axes' ranges and permitted")
            usable = values[self.permitted_items]
            self._reached = np.array([usable.min(0), usable.max(0)])
            self.spread = np.random.default_rng(0).permutation(self.encode(usable))[:_SPREAD]
        else:
            self._reached = self._ends
            self._spread_values = self._search()
            self.spread = self.encode(self._spread_values)

    def _search(self) -> Array:
        for count in _SEARCHED:
            shares = quasi_random(count, len(self.axes))
            if len(values := self.allowed(shares)) >= _SPREAD // 4:
                break
        values = values if len(values) else self.allowed(_stretched(shares))
        if not len(values):
            raise InputError(
                "the constraints and forbidden regions leave no context to test, or too small a "
                "part to find. If they tie two continuous axes by ==, make them one axis."
            )
        return distinct(values[:_SPREAD])

    @cached_property
    def candidates(self) -> Array:
        """Permitted values to choose trials from: the spread, and as many again near the edges."""
        edges = self.allowed(_stretched(quasi_random(_SPREAD, len(self.axes))))
        return distinct(np.concatenate([self._spread_values, edges]))

    def outline(self, count: int) -> Array:
        """Up to `count` possible values, forbidden ones too, with many on faces and corners."""
        values = self.pick(_stretched(quasi_random(count, len(self.axes))))
        return distinct(values[self.possible(values)])

    def index(self, name: str) -> int:
        names = [axis.name for axis in self.axes]
        if name not in names:
            raise InputError(f"there is no axis {name!r}: {suggest(str(name), names)}")
        return names.index(name)

    def values(self, contexts: Sequence[Context]) -> Array:
        rows = [[s.number(context[s.axis.name]) for s in self.scales] for context in contexts]
        return np.array(rows).reshape(len(contexts), len(self.axes))

    def context(self, values: Array) -> Context:
        """The context of one row of allowed values."""
        return {s.axis.name: s.plain(v) for s, v in zip(self.scales, values, strict=True)}

    def encode(self, values: Array) -> Array:
        return np.array([s.encode(v) for s, v in zip(self.scales, values.T, strict=True)]).T

    def decode(self, points: Array) -> Array:
        return np.array([s.decode(p) for s, p in zip(self.scales, points.T, strict=True)]).T

    def pick(self, shares: Array) -> Array:
        return np.array([s.pick(u) for s, u in zip(self.scales, shares.T, strict=True)]).T

    def allowed(self, shares: Array) -> Array:
        """The values at these shares that are permitted."""
        values = self.pick(shares)
        return values[self.permitted(values)]

    def possible(self, values: Array) -> Mask:
        mask = np.ones(len(values), bool)
        for constraint in self._constraints:
            mask &= constraint.truth(values) == 1
        return mask

    def permitted(self, values: Array) -> Mask:
        mask = self.possible(values) & _within(values, self._ends)
        for region in self._forbidden:
            mask &= region.truth(values) == 0
        return mask

    def testable(self, values: Array) -> Mask:
        """Permitted, and within the range of a pool's items. All else is extrapolated."""
        mask = self.permitted(values)
        return mask if self.item_values is None else mask & _within(values, self._reached)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.spread / self._lengths)

    def distance(self, points: Array) -> Array:
        """How far each point is from the nearest testable one, where each axis spans 1."""
        lengths = self._lengths
        if not self.restricted:
            ends = self.encode(self._reached)
            return np.linalg.norm((points - np.clip(points, *ends)) / lengths, axis=1)
        return self._tree.query(points / lengths)[0]

    def anchor(self, at: Mapping[str, object]) -> Array:
        """One row of values: `at`, and the other axes as near their middles as is permitted."""
        shares = [[0.5 if axis.ordered else 0.0 for axis in self.axes]]
        rows = np.concatenate([self.pick(np.array(shares)), self.decode(self.spread)])
        for name, value in at.items():
            scale = self.scales[index := self.index(name)]
            rows[:, index] = scale.number(scale.axis.checked(value))
        points = self.encode(rows)
        rank = np.abs(points - points[0]).sum(1)
        return rows[np.lexsort([rank, ~self.testable(rows), ~self.possible(rows)])[0]]

    def crossroads(self, anchor: Array) -> Array:
        """The values nearest to `anchor` from which the constraints leave the most levels open."""
        rows = np.concatenate([anchor[None], self.decode(self.spread)])
        ways = np.zeros(len(rows))
        for index, scale in enumerate(self.scales):
            for level in () if scale.axis.numeric else scale.line(0):
                ways += self.possible(np.where(np.arange(len(anchor)) == index, level, rows))
        points = self.encode(rows)
        return rows[np.lexsort([np.abs(points - points[0]).sum(1), -ways])[0]]


def described(context: Context) -> str:
    """Such as "steps = 2, carries = 1", for an estimand."""
    return ", ".join(f"{k} = {v if isinstance(v, str) else f'{v:g}'}" for k, v in context.items())


def _stretched(shares: Array) -> Array:
    return np.clip(shares * (1 + 2 * _EDGE) - _EDGE, 0, 1)


def _within(values: Array, ends: Array) -> Mask:
    return ((values >= ends[0]) & (values <= ends[1])).all(axis=1)
