"""The acquisition objective of each target, and the width that its stop is judged by."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context, Value
from adaptive.core.result import Estimate
from adaptive.core.units import share
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.surface.basis import Basis
from adaptive.stats.surface.curves import CredibleBand, runs
from adaptive.stats.surface.predictive import LINE_POINTS, EvaluationGrid, PosteriorSurface
from adaptive.stats.surface.space import Space, described, distinct

_AREA_POINTS = 512  # stand for the whole permitted space
_REFERENCE_POINTS = 64  # of those, about this many vouch for the side of harder and easier ones
_NEAR = 0.25  # in log odds
_BAND_LINES, _BAND_POINTS = 24, 33  # the lines over which a contour's band is averaged


def main_axis(space: Space, name: str | None, at: Mapping[str, Value], role: str) -> int:
    """The axis named; else the first free one, by preference numeric and of this role."""
    if name is not None:
        if name in at:
            raise InputError(f"the target's axis {name!r} cannot also be fixed by `at`")
        return space.index(name)
    ranks = [
        (a.name in at, scale.size == 1, not a.ordered, not a.numeric, a.role != role)
        for a, scale in zip(space.axes, space.scales, strict=True)
    ]
    if min(ranks)[0]:
        raise InputError("`at` fixes every axis: leave one free")
    return ranks.index(min(ranks))


def line_through(space: Space, basis: Basis, anchor: Array, axis: int) -> EvaluationGrid:
    """The possible contexts along `axis`."""
    if (grid := EvaluationGrid.line(space, basis, anchor, axis)) is None:
        raise InputError(f"no value of {space.axes[axis].name!r} meets the constraints there")
    return grid


def others(space: Space, anchor: Array, *axes: int) -> Context:
    """The anchor's context without these axes."""
    return {
        scale.axis.name: scale.plain(value)
        for index, (scale, value) in enumerate(zip(space.scales, anchor, strict=True))
        if index not in axes
    }


class Objective(ABC):
    """`axis` carries the headline threshold, along the line through `anchor`."""

    role = "demand"
    # Of trials, the share that goes to the whole surface when some axis has no direction: a
    # crossing or a peak may then lie where none is expected.
    exploration = 0.2

    def __init__(self, space: Space, basis: Basis, axis: str | None, at: Context) -> None:
        self.space, self.basis, self.at = space, basis, at
        self.anchor = space.anchor(at)
        self.axis = main_axis(space, axis, at, self.role)
        self.scale = space.scales[self.axis]
        self.line = line_through(space, basis, self.anchor, self.axis)

    @cached_property
    def spread(self) -> Array:
        """Permitted values, evenly spread over the axes that `at` leaves free."""
        values = self.space.decode(self.space.spread)
        for name in self.at:
            values[:, self.space.index(name)] = self.anchor[self.space.index(name)]
        values = distinct(values[self.space.possible(values)])
        return values if len(values) else self.space.decode(self.line.points)

    @cached_property
    def area(self) -> EvaluationGrid:
        return EvaluationGrid.of(self.space, self.basis, self.spread[:_AREA_POINTS])

    @cached_property
    def own_candidates(self) -> Array:
        """Permitted values on the target itself, which an even spread would miss."""
        values = self.spread[:LINE_POINTS] if self.at else np.zeros((0, len(self.anchor)))
        values = self.space.decode(self.space.encode(values))
        return distinct(values[self.space.permitted(values)])

    def follow(self, surface: PosteriorSurface) -> CredibleBand:
        return CredibleBand(surface, self.line, self.scale, self.axis)

    @cached_property
    def _order(self) -> tuple[slice, Mask, Mask]:
        """Some of the area's points, and which are easier, and harder, than each point of it."""
        points, signs = self.area.points, np.array([d.sign for d in self.basis.dimensions])
        some = slice(None, None, max(len(points) // _REFERENCE_POINTS, 1))
        gaps = points[some, None] - points  # witnesses, points, axes
        easier, harder = (np.where(signs, s * gaps >= 0, gaps == 0).all(2) for s in (signs, -signs))
        return some, easier, harder

    def sides(self, surface: PosteriorSurface) -> tuple[Array, Array]:
        """Each point matters by the density of its height at 0, over its standard deviation.

        A point is at least as surely below the level as any easier one, and the reverse. Without
        this, far corners, where the fit is loose, would draw trials whose outcome is known.
        """
        mean, variance = surface.weights.at(self.area.features)
        z, (some, easier, harder) = (mean - surface.offset) / np.sqrt(variance), self._order
        implied = (np.where(z < 0, easier, harder) * z[some, None] * np.sign(z)).max(axis=0)
        log = -0.5 * np.maximum(np.abs(z), implied) ** 2 - np.log(variance)
        return self.area.features, np.exp(log - log.max())

    def whole(self, surface: PosteriorSurface) -> tuple[Array, Array]:
        """Each point matters by how much its probability moves with its log odds."""
        mean, variance = surface.weights.at(self.area.features)
        slope = surface.link.moments(mean, variance)[1]
        return self.area.features, slope / np.sqrt(variance) + 1e-300

    def quantities(
        self, surface: PosteriorSurface, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Linear functions of the weights, (quantities, terms), and how much each one matters."""
        return self.sides(surface)

    @abstractmethod
    def estimate(self, surface: PosteriorSurface) -> Estimate: ...

    @abstractmethod
    def estimand(self, level: float) -> str: ...

    def view(self, surface: PosteriorSurface) -> Array:
        """The values that slices go through: the anchor, or if its line misses the contour, the
        nearest context that is close to the level. Text levels have no such line."""
        if not self.scale.axis.numeric:
            return self.anchor if self.at else self.space.crossroads(self.anchor)
        if not self.area.testable.any() or self.follow(surface).first().crossings:
            return self.anchor
        area = self.area.only(self.area.testable)
        miss = np.abs(surface.heights(area)[0])
        near = area.points[miss <= miss.min() + _NEAR]
        gaps = np.abs(near - self.space.encode(self.anchor[None])).sum(axis=1)
        return self.space.decode(near[[gaps.argmin()]])[0]

    def absent(self, surface: PosteriorSurface) -> bool:
        """Whether what is sought is clearly nowhere that a trial can go."""
        return False

    def _threshold_words(self, level: float) -> str:
        where = described(others(self.space, self.anchor, self.axis))
        first = "" if self.basis.dimensions[self.axis].sign else "first "
        words = f"the {self.scale.axis.name} at which the probability {first}crosses {share(level)}"
        return f"{words}, with {where}" if where else words

    def _with_threshold(self, words: str, level: float) -> str:
        if not self.scale.axis.numeric:
            return words
        return f"{words}; the threshold is {self._threshold_words(level)}"


def _one_sided(surface: PosteriorSurface, grid: EvaluationGrid) -> bool:
    above = (grid.features @ surface.weights.mean > surface.offset)[grid.testable]
    if above.any() == above.all() and len(above):  # the intervals cost more, so they come second
        height, half = surface.heights(grid)
        return bool((np.abs(height) > half)[grid.testable].all())
    return False


class ThresholdObjective(Objective):
    """Every crossing of one line."""

    def __init__(self, space: Space, basis: Basis, axis: str | None, at: Context) -> None:
        super().__init__(space, basis, axis, at)
        if not self.scale.axis.ordered:
            raise InputError(
                f"the levels of {self.scale.axis.name!r} have no order, so there is no threshold "
                'along them: use target="surface" or "peak"'
            )
        self.at = others(space, self.anchor, self.axis)
        free = np.arange(len(space.axes)) == self.axis
        self.spread = distinct(np.where(free, space.decode(self.line.points), self.anchor))
        self.area = self.line

    def estimate(self, surface: PosteriorSurface) -> Estimate:
        return self.follow(surface).estimate()

    def view(self, surface: PosteriorSurface) -> Array:
        return self.anchor

    def estimand(self, level: float) -> str:
        return self._threshold_words(level)

    def absent(self, surface: PosteriorSurface) -> bool:
        """Also true when the only crossings lie in a gap between permitted stretches."""
        places = np.arange(len(self.line.points))
        parts = [(first <= places) & (places <= last) for first, last in runs(self.line.testable)]
        return bool(parts) and all(_one_sided(surface, self.line.only(part)) for part in parts)


class ContourObjective(Objective):
    """The side of the contour that each context is on."""

    @cached_property
    def _lines(self) -> EvaluationGrid:
        through = self.spread.copy()
        through[:, self.axis] = self.anchor[self.axis]
        through = distinct(through)[:_BAND_LINES]
        return EvaluationGrid.lines(
            self.space, self.basis, through, self.axis, self.scale.line(_BAND_POINTS)
        )

    def estimate(self, surface: PosteriorSurface) -> Estimate:
        """The width is the band's length over many lines, for each one that the contour crosses."""
        line, count = self.follow(surface), len(self.scale.line(_BAND_POINTS))
        height, half = (values.reshape(-1, count) for values in surface.heights(self._lines))
        testable = self._lines.testable.reshape(-1, count)
        if self.scale.axis.numeric and count > 1:
            steps = testable[:, 1:] & testable[:, :-1]
            inside = _share_above(height + half) - _share_above(height - half)
            lengths = (inside * steps).mean(axis=1) * self.scale.span
            crossed = (np.diff(height > 0) & steps).any(axis=1).sum()
        else:
            lengths = ((np.abs(height) < half) & testable).sum(axis=1)
            crossed = np.count_nonzero(lengths)
        # With no crossing, a sliver of band is not yet a contour.
        width = math.inf if lengths.any() else 0.0
        if crossed:
            whole = self.scale.span if self.scale.axis.numeric else count
            width = min(float(lengths.sum() / crossed), whole)
        estimate = line.estimate()
        if estimate.value is not None and line.grid.testable.all():
            width = max(width, line.length(line.first()))
        if self.scale.axis.numeric and 0 < self.scale.span <= width:
            width = math.inf  # a band that fills the axis says nothing of where it would end
        return estimate.model_copy(update={"width": width})

    def estimand(self, level: float) -> str:
        words = f"the contour on which the probability is {share(level)}"
        return self._with_threshold(words, level)

    def absent(self, surface: PosteriorSurface) -> bool:
        return _one_sided(surface, self.area) and _one_sided(surface, self._lines)


def _share_above(curves: Array) -> Array:
    """The share of each step of `curves` (lines, places) that is above 0, by interpolation."""
    top, bottom = (f(curves[:, 1:], curves[:, :-1]) for f in (np.maximum, np.minimum))
    return np.clip(top / (top - bottom + 1e-12), 0, 1)


class SurfaceObjective(Objective):
    """The probability everywhere."""

    def quantities(
        self, surface: PosteriorSurface, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        return self.whole(surface)

    def estimate(self, surface: PosteriorSurface) -> Estimate:
        """The width is the mean width of the probability's interval."""
        _, low, high = surface.predict(self.area)
        width = float(np.mean(high - low))
        return self.follow(surface).estimate().model_copy(update={"width": width})

    def estimand(self, level: float) -> str:
        return self._with_threshold("the probability in every permitted context", level)
