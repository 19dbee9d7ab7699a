"""The surface over two axes."""

import numpy as np
from pydantic import ConfigDict

from adaptive.core.frozen import Context, Frozen, Value
from adaptive.stats.arrays import Array, Mask
from adaptive.stats.surface.curves import CredibleBand, Crossing
from adaptive.stats.surface.objectives import others
from adaptive.stats.surface.predictive import EvaluationGrid, PosteriorSurface
from adaptive.stats.surface.space import Space

Grid = tuple[tuple[float | None, ...], ...]


class ContourRows(Frozen):
    """The crossings along `x` for each of `ys`, with the other axes fixed `at` these values.

    Their intervals are the contour's band. A `Slice` that is given for one loses its grids.
    """

    model_config = ConfigDict(extra="ignore", revalidate_instances="subclass-instances")

    x: str
    y: str
    at: Context
    ys: tuple[Value, ...]
    contour: tuple[tuple[Crossing, ...], ...]


class Slice(ContourRows):
    """The surface over axes `x` and `y`.

    Grids have a row for each of `ys` and a column for each of `xs`, and hold None where the
    constraints rule a context out.
    """

    xs: tuple[Value, ...]
    p: Grid
    low: Grid
    high: Grid
    extrapolated: tuple[tuple[bool, ...], ...]


def as_grid(values: Array, known: Mask, columns: int) -> list[list[float | None]]:
    return np.where(known, values, None).reshape(-1, columns).tolist()  # type: ignore[call-overload]


def cut(
    space: Space, surface: PosteriorSurface, anchor: Array, x: int, y: int, count: int
) -> Slice:
    """Up to `count` values a side."""
    along, across = space.scales[x], space.scales[y]
    xs, ys = along.allowed(count), across.allowed(count)
    through = np.tile(anchor, (len(ys), 1))
    through[:, y] = ys
    values = np.repeat(through, len(xs), axis=0)
    values[:, x] = np.tile(xs, len(ys))
    grid = EvaluationGrid.of(space, surface.basis, values)
    p, low, high = (as_grid(band, grid.possible, len(xs)) for band in surface.predict(grid))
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
