"""The surface over two axes."""

import numpy as np

from adaptive.core.frozen import Context, Frozen, Value
from adaptive.stats.arrays import Array
from adaptive.stats.surface.curves import CredibleBand, Crossing
from adaptive.stats.surface.objectives import others
from adaptive.stats.surface.predictive import EvaluationGrid, PosteriorSurface
from adaptive.stats.surface.space import Space

Grid = tuple[tuple[float | None, ...], ...]


class Slice(Frozen):
    """The surface over axes `x` and `y`, with the others fixed `at` these values.

    Grids have a row for each of `ys` and a column for each of `xs`, and hold None where the
    constraints rule a context out. `contour` holds each row's crossings along `x`; their intervals
    are the contour's band.
    """

    x: str
    y: str
    at: Context
    xs: tuple[Value, ...]
    ys: tuple[Value, ...]
    p: Grid
    low: Grid
    high: Grid
    extrapolated: tuple[tuple[bool, ...], ...]
    contour: tuple[tuple[Crossing, ...], ...]


def cut(
    space: Space, surface: PosteriorSurface, anchor: Array, x: int, y: int, count: int
) -> Slice:
    """Up to `count` values a side."""
    along, across = space.scales[x], space.scales[y]
    xs, ys = (np.unique(scale.decode(scale.line(count))) for scale in (along, across))
    through = np.tile(anchor, (len(ys), 1))
    through[:, y] = ys
    values = np.repeat(through, len(xs), axis=0)
    values[:, x] = np.tile(xs, len(ys))
    grid = EvaluationGrid.of(space, surface.basis, values)
    p, low, high = (
        np.where(grid.possible, band, None).reshape(len(ys), -1).tolist()  # type: ignore[call-overload]
        for band in surface.predict(grid)
    )
    lines = (EvaluationGrid.line(space, surface.basis, row, x) for row in through)
    return Slice(
        x=along.axis.name,
        y=across.axis.name,
        at=others(space, anchor, x, y),
        xs=tuple(map(along.plain, xs)),
        ys=tuple(map(across.plain, ys)),
        p=p,
        low=low,
        high=high,
        extrapolated=(~grid.testable).reshape(len(ys), -1).tolist(),
        contour=tuple(
            tuple(CredibleBand(surface, line, along, x).crossings())
            if along.axis.ordered and line is not None
            else ()
            for line in lines
        ),
    )
