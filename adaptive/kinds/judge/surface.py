"""Corrects a surface for its judge's errors.

Where the judge passes a share α of wrong replies and fails a share β of right ones, a true rate p
is judged as q = (1 − p) α + p (1 − β) (Rogan and Gladen 1978). The interval holds each p for which
that equation is plausible, with the intervals of q, α and β joined by MOVER (see stats/rates.py).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import combinations

import numpy as np
from pydantic import Field
from scipy import special

from adaptive.core.axis import Axis
from adaptive.core.frozen import Context, Frozen
from adaptive.core.interval import ThresholdInterval
from adaptive.core.result import Result
from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.curves.surface.summary import summary_of
from adaptive.evidence.tables import labels
from adaptive.kinds.judge.verdicts import Verdicts
from adaptive.kinds.protocol import Measure
from adaptive.readers import SourceTable
from adaptive.stats import rates
from adaptive.stats.arrays import Array, Floats, Mask
from adaptive.stats.surface.curves import Crossing, Curve
from adaptive.stats.surface.predictive import EvaluationGrid, PosteriorSurface
from adaptive.stats.surface.slices import Slice, cut
from adaptive.stats.surface.space import Space
from adaptive.study.study import Study

_RATES = np.linspace(0, 1, 401)[:, None]  # the true rates that are tried
_MAP_POINTS, _MAPPED_AXES = 25, 3

# An error rate with its low and high bounds, (3, points), at the points of a study's space.
ErrorModel = Callable[[Array], Array]


class CorrectedLine(Frozen):
    """The first crossing along one axis, as judged and corrected, and every corrected crossing."""

    axis: str
    at: Context
    judged: ThresholdInterval
    corrected: ThresholdInterval
    crossings: tuple[Crossing, ...]


class CorrectedSurface(Frozen):
    """The true probability of success, over pairs of `axes`; or with one axis, as a `curve`.

    `varying` names the axes along which the judge's error rates were allowed to change.
    """

    axes: tuple[Axis, ...]
    level: float
    varying: tuple[str, ...]
    thresholds: tuple[CorrectedLine, ...]
    maps: tuple[Slice, ...] = Field((), repr=False)
    curve: Curve | None = Field(None, repr=False)


@dataclass(frozen=True)
class _Corrected(PosteriorSurface):
    """Its heights are in probability: the judged rate, less what a true rate at the level gives."""

    judged: PosteriorSurface
    alpha: ErrorModel
    beta: ErrorModel

    def _excess(self, grid: EvaluationGrid, p: Array | float) -> tuple[Array, Array, Array]:
        """q − (1 − p) α − p (1 − β), and the distances to its low and high bounds."""
        q, alpha, beta = self.judged.predict(grid), self.alpha(grid.points), self.beta(grid.points)
        down, up = (
            np.sqrt(
                (q[0] - q[end]) ** 2
                + ((1 - p) * (alpha[0] - alpha[3 - end])) ** 2
                + (p * (beta[0] - beta[end])) ** 2
            )
            for end in (1, 2)
        )
        return q[0] - (1 - p) * alpha[0] - p * (1 - beta[0]), down, up

    def heights(self, grid: EvaluationGrid) -> tuple[Array, Array]:
        height, down, up = self._excess(grid, self.asymptotes.level)
        return height, np.where(height > 0, down, up)

    def predict(self, grid: EvaluationGrid) -> tuple[Array, Array, Array]:
        excess, down, up = self._excess(grid, _RATES)
        p = np.clip(excess[0] / np.maximum(excess[0] - excess[-1], 1e-9), 0, 1)
        plausible, step = (excess <= down) & (excess >= -up), _RATES[1, 0]
        low = np.where(plausible, _RATES, p).min(axis=0) - step
        high = np.where(plausible, _RATES, p).max(axis=0) + step
        return p, np.clip(low, 0, p), np.clip(high, p, 1)


def _reference_points(table: SourceTable, space: Space, columns: dict[int, str]) -> Array:
    """The replies' points, with 0 on each axis that the table has no column for."""
    points = np.zeros((len(table), len(space.axes)))
    for index, column in columns.items():
        scale = space.scales[index]
        if scale.axis.numeric:
            values = table.numbers(column, positive=scale.axis.scale == "log", levels=True)
            points[:, index] = scale.encode(values)
        else:  # a level that the study lacks gets no indicator
            known = {str(level): number for number, level in enumerate(scale.levels)}
            points[:, index] = [known.get(label, -1) for label in labels(table, column)]
    return points


def _error_model(wrong: Mask, points: Array, space: Space, tail: float) -> ErrorModel:
    """A logistic regression on the axes that vary. Past the reference set it is held level."""
    varying = np.flatnonzero(np.ptp(points, axis=0)).tolist()
    if not varying or wrong.all() or not wrong.any():
        overall = np.array([*rates.rate(float(wrong.sum()), len(wrong), tail)])
        return lambda at: np.repeat(overall[:, None], len(at), axis=1)

    def columns(at: Array) -> Floats:
        held = np.clip(at, points.min(axis=0), points.max(axis=0))
        own = [
            held[:, [k]] if space.axes[k].numeric else at[:, [k]] == np.unique(points[:, k])[1:]
            for k in varying
        ]
        return np.hstack(own).astype(float)

    line, covariance = rates.regress(columns(points), wrong, "logit")

    def rate(at: Array) -> Array:
        rows = np.column_stack([np.ones(len(at)), columns(at)])
        reach = -special.ndtri(tail) * np.sqrt(np.einsum("ij,ij->i", rows @ covariance, rows))
        return special.expit(rows @ line + np.array([[0], [-1], [1]]) * reach)

    return rate


def correct_surface(
    study: Study, verdicts: Verdicts, confidence: float, column: str | None
) -> tuple[CorrectedLine | None, CorrectedSurface]:
    """The line of the study's own threshold, if it has one, and the whole surface.

    `column` is the reference set's own name for the axis of that threshold.
    """
    result = study.result()
    return study.bounded(lambda each: _correct(each, result, verdicts, confidence, column))


def _correct(
    measure: Measure, result: Result, verdicts: Verdicts, confidence: float, column: str | None
) -> tuple[CorrectedLine | None, CorrectedSurface]:
    assert isinstance(measure, SurfaceMeasure)
    table, right, mistaken = verdicts
    space, judged, through = measure.space, measure.surface(confidence), summary_of(result).through
    named = (
        column if column and axis.name == result.axis else table.find(axis.name)
        for axis in space.axes
    )
    columns = {index: name for index, name in enumerate(named) if name}
    points = _reference_points(table, space, columns)
    alpha, beta = (
        _error_model(mistaken[rows], points[rows], space, (1 - confidence) / 2)
        for rows in (~right, right)
    )
    shared = {field.name: getattr(judged, field.name) for field in fields(judged)}
    surface = _Corrected(**shared, judged=judged, alpha=alpha, beta=beta)

    def line(axis: Axis, at: Context | None) -> CorrectedLine:
        before, after = (measure.band(axis.name, at, each) for each in (judged, surface))
        return CorrectedLine(
            axis=axis.name,
            at=measure.fixed(axis.name, at),
            judged=ThresholdInterval.along(axis, before.estimate()),
            corrected=ThresholdInterval.along(axis, after.estimate()),
            crossings=tuple(after.crossings()),
        )

    main = space.axes[space.index(str(result.axis))]
    own = line(main, None) if main.numeric and result.target != "peak" else None
    return own, CorrectedSurface(
        axes=space.axes,
        level=result.level,
        varying=tuple(space.axes[index].name for index in columns),
        thresholds=tuple(line(axis, through) for axis in space.axes if axis.numeric),
        maps=tuple(_maps(space, surface, through, summary_of(result).by_swing())),
        curve=None if len(space.axes) > 1 else _curve(measure, surface),
    )


def _maps(
    space: Space, surface: PosteriorSurface, through: Context, names: Sequence[str]
) -> Iterator[Slice]:
    for x, y in combinations(sorted(map(space.index, names[:_MAPPED_AXES])), 2):
        yield cut(space, surface, space.anchor(through), x, y, _MAP_POINTS)


def _curve(measure: SurfaceMeasure, surface: PosteriorSurface) -> Curve:
    return measure.band(measure.space.axes[0].name, None, surface).curve({}, features=False)
