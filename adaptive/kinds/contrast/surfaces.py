"""Compares two fitted surfaces, over the contexts that both studies could test."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.interval import Interval, ThresholdInterval, reported
from adaptive.core.result import Estimate
from adaptive.curves import thresholds
from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.kinds.contrast.summary import Arm, Found
from adaptive.kinds.contrast.surface_summary import GapMap, Lead, SurfaceGaps, ThresholdPair
from adaptive.kinds.design import Design
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.surface import band
from adaptive.stats.surface.objectives import others
from adaptive.stats.surface.predictive import EvaluationGrid
from adaptive.stats.surface.slices import as_grid
from adaptive.stats.surface.space import Space, distinct

_EVEN, _OUTLINE = 1000, 500  # contexts spread evenly, and more near the faces and corners
_MAP_POINTS, _MAPPED_AXES = 25, 3
_PLACES = (0.5, 0.15, 0.85)  # shares of the other axes' ranges at which thresholds are read


def _common_axis(first: Axis, second: Axis) -> Axis:
    if first.numeric != second.numeric or first.scale != second.scale:
        raise InputError(f"axis {first.name!r} is of another kind or scale in the two studies")
    if first.numeric and first.role == "demand" and first.direction != second.direction:
        raise InputError(f"axis {first.name!r} has another direction in each study")
    change: dict[str, object]
    if first.numeric:
        low, high = max(first.bounds[0], second.bounds[0]), min(first.bounds[1], second.bounds[1])
        levels = [v for v in first.levels or second.levels or () if low <= float(v) <= high]
        change = {"levels": tuple(levels), "low": None, "high": None}
        if not (levels or low > high):
            integer = first.integer and second.integer
            change = {"levels": None, "low": low, "high": high, "integer": integer}
    else:
        change = {"levels": tuple(v for v in first.levels or () if v in (second.levels or ()))}
    if change["levels"] == ():
        raise InputError(f"the two studies have no {first.name} in common")
    return first.model_copy(update=change)


class SurfacePair:
    """Two surfaces and their common `space`, whose values are what the methods take."""

    def __init__(self, designs: Sequence[Design], measures: Sequence[SurfaceMeasure]) -> None:
        first, second = ({axis.name: axis for axis in design.axes} for design in designs)
        if first.keys() != second.keys():
            raise InputError(
                f"surfaces are compared on the same axes, not on {', '.join(first)} "
                f"and on {', '.join(second)}"
            )
        axes = tuple(_common_axis(axis, second[name]) for name, axis in first.items())
        self.space, self._measures = Space(Design(axes=axes)), measures
        even, outline = self.space.decode(self.space.spread), self.space.outline(_OUTLINE)
        even = even[self._inside(even)][:_EVEN]
        if not len(even):
            raise InputError("the two studies have no permitted context in common")
        self._even = len(even)
        self._values = np.concatenate([even, outline[self._inside(outline)]])

    def _own(self, measure: SurfaceMeasure, values: Array) -> Array:
        """The same contexts as one study's values, whose axes and levels have their own order."""
        return measure.space.values([self.space.context(row) for row in values])

    def _inside(self, values: Array) -> Mask:
        first, second = (m.space.testable(self._own(m, values)) for m in self._measures)
        return first & second

    def _placed(self, values: Array, confidence: float) -> list[band.Placed]:
        surfaces = [measure.surface(confidence) for measure in self._measures]
        return [
            (surface, EvaluationGrid.of(measure.space, surface.basis, self._own(measure, values)))
            for measure, surface in zip(self._measures, surfaces, strict=True)
        ]

    def by_curve(self, arms: Sequence[Arm], confidence: float, sequential: bool) -> Found:
        """The size of the largest gap, and where each arm leads."""
        pair = self._placed(self._values, confidence)
        critical = band.critical_value(pair, confidence)
        if sequential:  # the error rate of one context is spread over all looks
            _, low, high = band.gap_band(pair, 1.0)
            error = float(np.median(high - low)) / 2
            critical = thresholds.boundary(error, 1.0, 2 * float(ndtr(-critical)))
        gap, low, high = band.gap_band(pair, critical)
        least = np.maximum(low, -high)
        surest = int(least.argmax() if least.max() > 0 else (np.abs(gap) / (high - low)).argmax())
        sides = [(arms[0].name, gap, low, high), (arms[1].name, -gap, -high, -low)]
        gaps = SurfaceGaps(
            critical=critical,
            leads=tuple(self._lead(*side) for side in sides if side[2].max() > 0),
            thresholds=tuple(self._thresholds(confidence, sequential)),
            maps=tuple(self._maps(self._values[surest], critical, confidence)),
        )
        most = float(np.maximum(high, -low).max())
        largest = Interval(abs(float(gap[surest])), max(float(least.max()), 0.0), most)
        shown = (f"{name} {row}" for name, _, own, _ in sides for row in np.flatnonzero(own > 0))
        return Found(largest, 0, arms, surface=gaps, leads=frozenset(shown))

    def by_threshold(
        self, name: str, arms: Sequence[Arm], confidence: float, sequential: bool
    ) -> Found:
        """The difference along the first study's own line, which comes first among the others."""
        own = self._threshold(name, self._measures[0].fixed(name, None), confidence, sequential)
        gaps = self.by_curve(arms, confidence, sequential).surface
        assert gaps is not None
        lines = (own, *(line for line in gaps.thresholds if line != own))
        arms = [
            Arm(name=arm.name, trials=arm.trials, value=side.value, low=side.low, high=side.high)
            for arm, side in zip(arms, (own.first, own.second), strict=True)
        ]
        span = Interval(own.difference, own.low, own.high)
        return Found(span, 0, arms, surface=gaps.model_copy(update={"thresholds": lines}))

    def _lead(self, name: str, gap: Array, low: Array, high: Array) -> Lead:
        ahead, best = low > 0, int(low.argmax())
        within = {}
        for scale, column in zip(self.space.scales, self._values[ahead].T, strict=True):
            ends = [column.min(), column.max()] if scale.axis.numeric else np.unique(column)
            within[scale.axis.name] = tuple(map(scale.plain, ends))
        return Lead(
            arm=name,
            share=float(ahead[: self._even].mean()),
            within=within,
            at=self.space.context(self._values[best]),
            gap=reported(Interval(float(gap[best]), float(low[best]), float(high[best]))),
        )

    def _maps(self, anchor: Array, critical: float, confidence: float) -> Iterator[GapMap]:
        """Over each pair of the first few axes, through `anchor`."""
        space, count = self.space, min(len(anchor), _MAPPED_AXES)
        for axes in combinations(range(count), min(count, 2)):
            scales = [space.scales[index] for index in axes]
            sides = [scale.allowed(_MAP_POINTS) for scale in scales]
            values = np.tile(anchor, (math.prod(map(len, sides)), 1))
            values[:, axes] = np.column_stack([side.ravel() for side in np.meshgrid(*sides)])
            inside = self._inside(values)
            parts = band.gap_band(self._placed(values, confidence), critical)
            gap, low, high = (as_grid(part, inside, len(sides[0])) for part in parts)
            labels = [tuple(map(s.plain, side)) for s, side in zip(scales, sides, strict=True)]
            yield GapMap(
                x=scales[0].axis,
                y=scales[1].axis if count > 1 else None,
                at=others(space, anchor, *axes),
                xs=labels[0],
                ys=labels[1] if count > 1 else (),
                gap=gap,
                low=low,
                high=high,
            )

    def _settings(self, index: int) -> list[Context]:
        """Values of the other axes: in the middle, then low and high, as the region allows."""
        space, rest = self.space, np.arange(len(self.space.axes)) != index
        wanted = space.pick(np.outer(_PLACES, np.ones(len(rest))))
        rows = []
        for row in wanted:
            moved = np.where(rest, row, self._values[:: _EVEN // 100])
            if not self._inside(moved).any():
                gaps = np.abs(space.encode(self._values) - space.encode(row[None]))[:, rest]
                row = self._values[gaps.sum(axis=1).argmin()]
            rows.append(np.where(rest, row, wanted[0]))
        return [others(space, row, index) for row in distinct(np.array(rows))]

    def _thresholds(self, confidence: float, sequential: bool) -> Iterator[ThresholdPair]:
        for index, axis in enumerate(self.space.axes):
            if axis.numeric and axis.role == "demand" and axis.bounds[0] < axis.bounds[1]:
                for at in self._settings(index):
                    yield self._threshold(axis.name, at, confidence, sequential)

    def _threshold(
        self, name: str, at: Context, confidence: float, sequential: bool
    ) -> ThresholdPair:
        """Both thresholds along one line, and their difference."""
        axes, posteriors, bounds = [], [], []
        for measure in self._measures:

            def estimate(confidence: float, measure: SurfaceMeasure = measure) -> Estimate:
                return measure.band(name, at, measure.surface(confidence)).estimate()

            axes.append(axis := measure.space.axes[measure.space.index(name)])
            posteriors.append(thresholds.from_intervals(estimate, axis))
            bounds.append(ThresholdInterval.along(axis, estimate(confidence)))
        value, low, high = thresholds.difference(
            posteriors[0], posteriors[1], axes[0], confidence, other=axes[1], sequential=sequential
        )
        first, second = bounds
        return ThresholdPair(
            axis=name, at=at, first=first, second=second, difference=value, low=low, high=high
        )
