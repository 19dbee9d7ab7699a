"""Names for the points of a plot, placed where no mark, line or other name touches them.

Each name takes the nearest free place on rings around its point, with a leader line if that is far.
What is taken is kept in a grid of one cell for each typographic point.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adaptive.report.charts import GREY
from adaptive.report.plotting import Plot, drawing
from adaptive.stats.arrays import Floats

_FONT_SIZE = 8
# All in typographic points.
_MARK_RADIUS, _PADDING = 4, 1.5
_ADJACENT = 9  # a name this near its point needs no leader line
_RINGS = (6, 9, 14, 20, 27, 35, 45, 57, 72, 90, 115, 150, 200)
_ANGLES = np.radians([180, 0, *(side * turn for turn in range(165, 0, -15) for side in (1, -1))])
_CROSSING = 1000  # the penalty of each cell that is struck through, against a point of distance


class _Grid:
    """The cells that are taken, within the axes' box."""

    def __init__(self, size: Floats) -> None:
        self.cells = np.zeros(size.astype(int) + 1, bool)

    def _index(self, places: Floats) -> tuple[Any, Any]:
        index = np.clip(np.rint(places), 0, np.array(self.cells.shape) - 1).astype(int)
        return index[..., 0], index[..., 1]

    def add_box(self, low: Floats, high: Floats) -> None:
        (left, right), (bottom, top) = self._index(np.array([low, high]))
        self.cells[left : right + 1, bottom : top + 1] = True

    def add_line(self, start: Floats, end: Floats) -> None:
        self.cells[self._index(np.linspace(start, end, 2 * sum(self.cells.shape)))] = True

    def in_boxes(self, low: Floats, high: Floats) -> Floats:
        """The number of taken cells in each box (boxes, 2), by a summed-area table."""
        sums = np.pad(self.cells.cumsum(axis=0).cumsum(axis=1), (1, 0))
        (left, bottom), (right, top) = self._index(low), np.add(self._index(high), 1)
        return np.asarray(
            sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom]
        )

    def on_lines(self, start: Floats, ends: Floats) -> Floats:
        return np.asarray(self.cells[self._index(np.linspace(start, ends, 100))].sum(axis=0))


def label_points(
    plot: Plot, ax: Any, points: Floats, names: Sequence[str], lines: Sequence[Floats] = ()
) -> None:
    """Name `points` (n, 2), clear of them and of `lines`, each of two ends (2, 2), in data units.

    Call it last, because it fixes the plot's layout.
    """
    with drawing(plot):
        plot.draw_without_rendering()
        plot.set_layout_engine("none")
        scale = 72 / plot.dpi

        def located(data: Floats) -> Floats:
            return np.asarray((ax.transData.transform(data) - ax.bbox.p0) * scale)

        size, places = ax.bbox.size * scale, located(points)
        taken, named = _Grid(size), _Grid(size)
        for place in places:
            taken.add_box(place - _MARK_RADIUS, place + _MARK_RADIUS)
        for line in lines:
            taken.add_line(*located(line))
        neighbours = (np.linalg.norm(places[:, None] - places, axis=2) < 30).sum(axis=1)
        for number in np.argsort(-neighbours, kind="stable"):
            place, point = places[number], tuple(points[number])
            text = ax.annotate(
                names[number], point, (0, 0), textcoords="offset points", fontsize=_FONT_SIZE,
                ha="center", va="center",
            )  # fmt: skip
            half = text.get_window_extent().size * scale / 2 + _PADDING
            end, centre = _best_place(place, half, size, taken, named)
            text.xyann = centre - place
            for grid in (taken, named):
                grid.add_box(centre - half, centre + half)
            if np.linalg.norm(end - place) > _ADJACENT + 0.5:
                taken.add_line(place, end)
                tip = ax.transData.inverted().transform(end / scale + ax.bbox.p0)
                ax.plot(
                    *zip(point, tip, strict=True),
                    color=GREY,
                    lw=0.5,
                    zorder=1,
                    scalex=False,
                    scaley=False,
                )


def _best_place(
    place: Floats, half: Floats, size: Floats, taken: _Grid, named: _Grid
) -> tuple[Floats, Floats]:
    """Where the leader line ends, and the centre of a name whose half size is `half`."""
    rings = np.repeat(_RINGS, len(_ANGLES))
    directions = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_RINGS), 1))
    ends = place + rings[:, None] * directions
    centres = ends + half * np.clip(3 * directions, -1, 1)
    outside = ((centres < half) | (centres > size - half)).any(axis=1)
    crossings = taken.in_boxes(centres - half, centres + half) + named.on_lines(place, ends)
    best = np.argmin(np.where(outside, np.inf, rings + _CROSSING * crossings))
    return ends[best], centres[best]
