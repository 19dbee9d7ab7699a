"""What a curve along one axis does: where it crosses the level, peaks, dips and lies flat."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict

from adaptive.core.frozen import Context, Frozen, Value
from adaptive.core.interval import ThresholdInterval
from adaptive.core.result import Estimate
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.surface.predictive import EvaluationGrid, PosteriorSurface
from adaptive.stats.surface.space import Scale

# A plateau spans at least this share of a numeric axis. Over it the estimate moves by less than
# the first amount of probability, and so do most draws by less than the second.
_PLATEAU_SPAN, _FLAT, _FLAT_IN_DRAWS, _MOST = 0.2, 0.05, 0.15, 0.75


class Crossing(Frozen):
    """Where the curve passes the level. On an axis of text levels, `at` is the first level past it.

    `clear` says that the curve is known to lie on both sides. An open bound is infinite, or None
    on an axis of text levels.
    """

    at: Value
    low: Value | None
    high: Value | None
    direction: Literal["falling", "rising"]
    clear: bool
    extrapolated: bool


class Extremum(Frozen):
    """A peak or trough that stands out from the curve on both sides: its place and probability."""

    at: Value
    low: Value
    high: Value
    p: float
    p_low: float
    p_high: float


class Plateau(Frozen):
    """A stretch over which the probability stays near `p`."""

    start: Value
    end: Value
    p: float


class CurveFeatures(Frozen):
    """What a curve does with the other axes fixed `at` these values.

    `threshold` is the first crossing. A `Curve` that is given for one is stripped of its points.
    """

    model_config = ConfigDict(extra="ignore", revalidate_instances="subclass-instances")

    at: Context
    threshold: ThresholdInterval
    crossings: tuple[Crossing, ...]
    peaks: tuple[Extremum, ...]
    troughs: tuple[Extremum, ...]
    plateaus: tuple[Plateau, ...]


class Curve(CurveFeatures):
    """The probability along `axis`. The other fields have one entry for each place shown."""

    axis: str
    values: tuple[Value, ...]
    p: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    extrapolated: tuple[bool, ...]


def runs(mask: Mask) -> Iterator[tuple[int, int]]:
    """The first and last index of each run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return ((start, stop - 1) for start, stop in zip(edges[::2], edges[1::2], strict=True))


class Stretch(NamedTuple):
    """Coordinates between which the band holds the level, and the estimate's crossings there."""

    low: float
    high: float
    crossings: list[tuple[float, int]]  # coordinate, and the index before it

    @property
    def clear(self) -> bool:
        """Whether the curve is known to lie on opposite sides of the level at the two ends."""
        return math.isfinite(self.high - self.low) and len(self.crossings) % 2 == 1


class CredibleBand:
    """The band along one line. `sign` is the direction that the curve is held to, or 0.

    A crossing's interval is the stretch over which the band holds the level. It covers the true
    crossing whenever the band covers the curve there, as in Fieller's method.
    """

    def __init__(
        self, surface: PosteriorSurface, grid: EvaluationGrid, scale: Scale, axis: int
    ) -> None:
        self.surface, self.grid, self.scale, self.sign = surface, grid, scale, surface.signs[axis]
        self.places = grid.points[:, axis]
        self.height, self.half = surface.heights(grid)

    def _zero(self, curve: Array, index: int) -> float:
        """Where `curve` is 0, between `index` and the next place."""
        share = curve[index] / (curve[index] - curve[index + 1])
        return float(self.places[index] + share * (self.places[index + 1] - self.places[index]))

    def stretches(self) -> list[Stretch]:
        side = np.sign(self.height) * (np.abs(self.height) > self.half)
        if len(side) == 1:
            return [] if side[0] else [Stretch(-math.inf, math.inf, [])]
        # Step i, from place i to the next, is open unless both ends are clearly on one side.
        spans, last = list(runs(side[:-1] * side[1:] != 1)), len(side) - 1
        if self.sign and spans:
            spans = [(spans[0][0], spans[-1][1])]
        changes = np.flatnonzero(np.diff(self.height > 0)).tolist()
        return [
            Stretch(
                self._zero(self.height - side[a] * self.half, a) if side[a] else -math.inf,
                self._zero(self.height - side[b + 1] * self.half, b) if side[b + 1] else math.inf,
                [(self._zero(self.height, i), i) for i in changes if a <= i <= b < last],
            )
            for a, b in spans
        ]

    def length(self, stretch: Stretch) -> float:
        """In the axis's units or doublings, within its range. For text levels, how many."""
        if not self.scale.axis.numeric:
            return float(((self.places > stretch.low) & (self.places < stretch.high)).sum())
        inside = min(stretch.high, self.places[-1]) - max(stretch.low, self.places[0])
        return float(inside * self.scale.span)

    def first(self) -> Stretch:
        """Where the first crossing may be: from the first that is possible to the first clear one.

        If the estimate has none, it is where a crossing could still be.
        """
        stretches = self.stretches()
        if crossed := [stretch for stretch in stretches if stretch.crossings]:
            last = next((stretch for stretch in crossed if stretch.clear), stretches[-1])
            sure = last.clear or last.low == -math.inf
            return Stretch(stretches[0].low, last.high if sure else math.inf, crossed[0].crossings)
        if not self.sign:
            return Stretch(-math.inf, math.inf, [])
        if self.height[0] * self.sign < 0:
            return Stretch(stretches[0].low if stretches else self.places[-1], math.inf, [])
        return Stretch(-math.inf, stretches[0].high if stretches else self.places[0], [])

    def estimate(self) -> Estimate:
        """The first crossing. The width is that of the longest stretch, so every one is narrow."""
        width = max(map(self.length, self.stretches()), default=0.0)
        if not self.scale.axis.numeric:
            return Estimate(value=None, low=-math.inf, high=math.inf, width=width)
        low, high, crossings = self.first()
        return Estimate(
            value=self.scale.value(crossings[0][0]) if crossings else None,
            low=self.scale.value(low),
            high=self.scale.value(high),
            width=max(width, (high - low) * (self.scale.span or 1)),
        )

    def at_first(self) -> tuple[float | None, bool]:
        """The slope at the first crossing, for each unit or doubling, and if it is extrapolated."""
        for _, index in self.first().crossings[:1]:
            step = slice(index, index + 2)
            rise, run = np.diff(self.height[step])[0], np.diff(self.places[step])[0]
            return float(rise / (run * self.scale.span)), not self.grid.testable[step].all()
        return None, False

    def label(self, place: float) -> Value:
        """The value at a coordinate; for text levels, the level at or after it."""
        scale = self.scale
        return scale.value(place) if scale.axis.numeric else scale.levels[math.ceil(place)]

    def crossings(self) -> Iterator[Crossing]:
        numeric = self.scale.axis.numeric
        for stretch in self.stretches():
            low, high, crossings = stretch
            for place, index in crossings:
                yield Crossing(
                    at=self.label(place),
                    low=self.label(low) if numeric or math.isfinite(low) else None,
                    high=self.label(high) if numeric or math.isfinite(high) else None,
                    direction="falling" if self.height[index] > 0 else "rising",
                    clear=stretch.clear,
                    extrapolated=not self.grid.testable[index : index + 2].all(),
                )

    def extrema(self, draws: Array, sign: int) -> Iterator[Extremum]:
        """Peaks (`sign` 1) or troughs (−1) that are clearly beyond the ground on both sides."""
        height, draws = sign * self.height, sign * draws
        bands = self.surface.predict(self.grid)
        for top in np.flatnonzero((height[1:-1] > height[:-2]) & (height[1:-1] >= height[2:])) + 1:
            first, last = next(run for run in runs(height <= height[top]) if run[1] >= top)
            if all(
                _stands_out(draws[:, top, None] - draws[:, side], self.surface.z)
                for side in (slice(first, top), slice(top + 1, last + 1))
            ):
                first += int(height[first:top].argmin())
                last = int(top + height[top : last + 1].argmin())
                places = self.places[first + draws[:, first : last + 1].argmax(axis=1)]
                _, low, high = self.surface.interval(places)
                p, p_low, p_high = (float(band[top]) for band in bands)
                at, low_at, high_at = map(self.label, (self.places[top], low, high))
                yield Extremum(at=at, low=low_at, high=high_at, p=p, p_low=p_low, p_high=p_high)

    def _allowed(self, start: int, end: int) -> list[Value]:
        """The values that could be asked, from one place to another."""
        places = self.places[start : end + 1]
        values = np.unique(self.scale.decode(places))
        inside = np.abs(self.scale.encode(values) - places.mean()) <= np.ptp(places) / 2 + 1e-9
        return [self.scale.plain(value) for value in values[inside]]

    def plateaus(self, draws: Array) -> Iterator[Plateau]:
        p, chances = self.surface.probability(self.height), self.surface.probability(draws)
        least, start = _PLATEAU_SPAN if self.scale.axis.numeric else 1, 0
        while start < len(p) - 1:
            flat = _swing(p[start:]) < _FLAT
            flat &= (_swing(chances[:, start:]) < _FLAT_IN_DRAWS).mean(axis=0) > _MOST
            end = start + int(flat.sum()) - 1
            if self.places[end] - self.places[start] >= least:
                if len(ends := self._allowed(start, end)) > 1:
                    yield Plateau(start=ends[0], end=ends[-1], p=float(p[start : end + 1].mean()))
                # A slow drift is not a second plateau: go on once the curve has left this one.
                start = end + int((_swing(p[end:]) < _FLAT).sum()) - 1
            start += 1

    def curve(self, at: Context, *, features: bool = True) -> Curve:
        """Without `features`, no peaks, troughs or plateaus are sought."""
        draws, ordered = self.surface.draws(self.grid), self.scale.axis.ordered
        features &= ordered
        p, low, high = (band.tolist() for band in self.surface.predict(self.grid))
        return Curve(
            axis=self.scale.axis.name,
            at=at,
            threshold=ThresholdInterval(*self.estimate()),
            crossings=tuple(self.crossings()) if ordered else (),
            peaks=tuple(self.extrema(draws, 1)) if features else (),
            troughs=tuple(self.extrema(draws, -1)) if features else (),
            plateaus=tuple(self.plateaus(draws)) if features else (),
            values=tuple(map(self.label, self.places)),
            p=p,
            low=low,
            high=high,
            extrapolated=(~self.grid.testable).tolist(),
        )


def _stands_out(drops: Array, z: float) -> bool:
    """Whether any column of `drops` (draws, places) is clearly above 0."""
    return bool((drops.mean(axis=0) > z * drops.std(axis=0)).any())


def _swing(p: Array) -> Array:
    """The range of the entries so far, along the last axis."""
    return np.maximum.accumulate(p, axis=-1) - np.minimum.accumulate(p, axis=-1)
