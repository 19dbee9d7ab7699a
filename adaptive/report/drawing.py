"""Draws a chart with matplotlib, at any width."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.patches import Rectangle

from adaptive.core.units import PERCENT, compact, number
from adaptive.report.charts import (
    GREY,
    INK,
    Cells,
    Chart,
    Contour,
    Guide,
    Line,
    Mark,
    Names,
    Numbers,
    Panel,
    Points,
    Scale,
)
from adaptive.report.labels import label_points
from adaptive.report.plotting import Plot, legend, new_plot
from adaptive.stats.arrays import Floats

PAGE, CARD, PHONE = 9.0, 6.0, 4.2  # inches at which a plot's text has the size of the page's
_PANEL = 2.6  # the least width of a panel, in inches
_BAND = 0.18  # the opacity of an interval's band
_MARGIN = 0.05  # around the marks, as a share of their range
_CROWDED = 32  # characters of levels' names that fit side by side
Limits = tuple[float, float]


def draw(chart: Chart | Plot, width: float = PAGE) -> Plot:
    """The chart as a figure that is `width` inches wide. A figure stays as it is."""
    if isinstance(chart, Plot):
        return chart
    panels = chart.panels
    columns = max(1, min(chart.columns, len(panels), int(width / _PANEL)))
    heights = [panel.height for panel in panels[::columns]]
    size = width, sum(heights) + 0.7
    plot, grid = new_plot(len(heights), columns, size=size, squeeze=False, height_ratios=heights)
    axes, limits = list(grid.flat), _limits(panels)
    for ax in axes[len(panels) :]:
        ax.remove()
    for place, (panel, ax) in enumerate(zip(panels, axes, strict=False)):
        _dress(ax.xaxis, panel.x, limits[panel.x], int(1.3 * width / columns) + 1)
        _dress(ax.yaxis, panel.y, limits[panel.y], int(2 * panel.height) + 1)
        ax.set_title(panel.title)
        if place % columns and panels[place - 1].y == panel.y:
            ax.set_ylabel("")
            ax.tick_params(labelleft=False)
        if place + columns < len(panels) and panels[place + columns].x == panel.x:
            ax.set_xlabel("")
        for mark in panel.marks:
            _draw_mark(ax, panel, mark)
    _colour_bar(plot, panels, axes[: len(panels)])
    legend(plot)
    for panel, ax in zip(panels, axes, strict=False):
        _name_points(plot, ax, panel)
    return plot


def _floats(values: Numbers) -> Floats:
    return np.array(values, float)


def _limits(panels: Sequence[Panel]) -> dict[Scale, Limits]:
    """For each scale, a range that holds every value and every closed bound on it."""
    found: dict[Scale, list[Numbers]] = defaultdict(list)
    for panel in panels:
        across, up = found[panel.x], found[panel.y]
        for mark in panel.marks:
            if isinstance(mark, Guide):
                (up if mark.x is None else across).append([mark.x, mark.y, mark.to])
                continue
            across.append(mark.x)
            up.append(mark.y)
            if isinstance(mark, Line | Points) and mark.low is not None:
                bounded = across if isinstance(mark, Points) and mark.across else up
                bounded.extend([mark.low, mark.high])
    return {scale: scale.limits or _range(scale, values) for scale, values in found.items()}


def _range(scale: Scale, parts: Sequence[Numbers]) -> Limits:
    if scale.levels:
        return -0.5, len(scale.levels) - 0.5
    values = np.concatenate([[], *map(_floats, parts)])
    values = values[(values > (0 if scale.log else -math.inf)) & (values < scale.unit.ceiling)]
    positions = (np.log2(values) if scale.log else values) if values.size else np.zeros(1)
    margin = _MARGIN * (np.ptp(positions) or 10.0)
    low, high = positions.min() - margin, positions.max() + margin
    return (2**low, 2**high) if scale.log else (low, high)


def _dress(side: Any, scale: Scale, limits: Limits, most: int) -> None:
    """Give one side of a panel its label, its limits, and about `most` ticks."""
    name = side.axis_name
    kind = "log" if scale.log else "linear"
    side.axes.set(**{f"{name}scale": kind, f"{name}lim": limits, f"{name}label": scale.label})
    if scale.levels:
        crowded = name == "x" and sum(map(len, scale.levels)) > _CROWDED
        slant = {"rotation": 45, "ha": "right"} if crowded else {}
        side.set_ticks(range(len(scale.levels)), scale.levels, **slant)
    elif scale.dates:
        by_date: Any = dates
        side.set_major_locator(locator := by_date.AutoDateLocator(minticks=3, maxticks=most + 2))
        side.set_major_formatter(by_date.ConciseDateFormatter(locator))
    else:
        side.set_major_locator(_locator(scale, *limits, most))
        side.set_minor_locator(ticker.NullLocator())
        side.set_major_formatter(_formatter(scale, max(limits)))


def _formatter(scale: Scale, top: float) -> ticker.Formatter:
    tick = scale.unit.tick
    if tick is compact and top < 1e6:  # or "80,000" would stand beside "100k"
        tick = partial(number, digits=6)
    return ticker.FuncFormatter(lambda value, _: tick(round(value, 12) + 0.0))


def _locator(scale: Scale, low: float, high: float, most: int) -> ticker.Locator:
    ticks = [value for value in scale.unit.round_values if low <= value <= high]
    if len(ticks) > 1:
        return ticker.FixedLocator(ticks[:: math.ceil(len(ticks) / most)])
    if scale.log and high > 8 * low:
        fine = 3 * math.log10(high / low) <= most + 1
        return ticker.LogLocator(subs=(1, 2, 5)) if fine else ticker.LogLocator(numticks=most + 1)
    return ticker.MaxNLocator(min(most, 8), integer=scale.integer, steps=[1, 2, 5, 10])


def _bounds(mark: Line | Points, limits: Limits) -> tuple[Floats, Floats]:
    """The mark's bounds within the frame, which an open one reaches."""
    bottom, top = sorted(limits)
    low, high = (
        _floats([edge if bound is None else bound for bound in bounds]).clip(bottom, top)
        for bounds, edge in ((mark.low, bottom), (mark.high, top))
    )
    return low, high


def _draw_mark(ax: Any, panel: Panel, mark: Mark) -> None:
    match mark:
        case Line():
            _draw_line(ax, mark)
        case Points():
            _draw_points(ax, mark)
        case Guide():
            _draw_guide(ax, mark)
        case Cells():
            _draw_cells(ax, panel, mark)
        case Contour(x, y, grid, level, dotted):
            grid, style = _floats(grid), ":" if dotted else "-"
            if min(grid.shape) > 1 and (grid < level).any() and (grid > level).any():
                ax.contour(x, y, grid, [level], colors=INK, linestyles=style, linewidths=1.3)


def _draw_line(ax: Any, line: Line) -> None:
    x, y = _floats(line.x), _floats(line.y)
    if line.low is not None:
        ax.fill_between(x, *_bounds(line, ax.get_ylim()), color=line.colour, alpha=_BAND, lw=0)
    beyond = np.broadcast_to(line.extrapolated, y.shape)
    if beyond.any():
        label = line.label if beyond.all() else ""
        ax.plot(x, y, color=line.colour, linestyle=(0, (2, 2)), lw=1.3, label=label)
    if not beyond.all():
        style = {"marker": line.marker, "markersize": 5, "label": line.label}
        ax.plot(x, np.ma.masked_where(beyond, y), color=line.colour, lw=1.8, **style)


def _draw_points(ax: Any, points: Points) -> None:
    x, y = _floats(points.x), _floats(points.y)
    if not x.size:
        return
    opacity = 0.5 if points.faint else 1.0
    style = {"color": points.colour, "lw": 2, "alpha": 0.7 * opacity, "zorder": 3}
    if points.low is not None and points.across:
        ax.hlines(y, *_bounds(points, ax.get_xlim()), **style)
    elif points.low is not None:
        ax.vlines(x, *_bounds(points, ax.get_ylim()), **style)
    fill: dict[str, Any] = {"color": points.colour, "linewidths": float(points.marker in "x+|")}
    if np.any(points.hollow):
        faces = np.where(np.broadcast_to(points.hollow, x.shape), "white", points.colour)
        fill = {"facecolors": faces, "edgecolors": points.colour, "linewidths": 0.8}
    ax.scatter(
        x, y, points.size, marker=points.marker, alpha=opacity, label=points.label, zorder=4, **fill
    )


def _draw_guide(ax: Any, guide: Guide) -> None:
    line, span, at, limits = ax.axvline, ax.axvspan, guide.x, ax.get_xlim()
    if guide.x is None:
        line, span, at, limits = ax.axhline, ax.axhspan, guide.y, ax.get_ylim()
    if guide.to is None:
        line(at, color=guide.colour, lw=1, label=guide.label)
    else:
        ends = _floats([at, guide.to]).clip(*limits)
        span(*ends, color=guide.colour, alpha=_BAND, lw=0, label=guide.label)


def _edges(scale: Scale, centres: Numbers) -> Floats:
    """The borders of the cells around `centres`."""
    middles = np.log2(centres) if scale.log else _floats(centres)
    steps = np.diff(middles) if len(middles) > 1 else np.ones(1)
    inner = middles[:-1] + np.diff(middles) / 2
    edges = np.array([middles[0] - steps[0] / 2, *inner, middles[-1] + steps[-1] / 2])
    return 2**edges if scale.log else edges


def _draw_cells(ax: Any, panel: Panel, cells: Cells) -> None:
    across, up, grid = _edges(panel.x, cells.x), _edges(panel.y, cells.y), _floats(cells.grid)
    low, high = cells.scale.limits or (0.0, 1.0)
    spare = 0.15 * (high - low)  # the darkest colours would hide the marks on them
    ax.pcolormesh(across, up, grid, cmap="RdBu", vmin=low - spare, vmax=high + spare)
    ax.set(xlim=across[[0, -1]], ylim=up[[0, -1]])
    ax.grid(False)
    for row, column in np.argwhere(~np.isnan(grid)):
        if cells.hatched is not None and cells.hatched[row][column]:
            size = across[column + 1] - across[column], up[row + 1] - up[row]
            style: dict[str, Any] = {"fill": False, "hatch": "///", "lw": 0, "color": GREY}
            ax.add_patch(Rectangle((across[column], up[row]), *size, **style))
        if cells.written:
            value = grid[row, column]
            colour = "white" if abs((value - low) / (high - low) - 0.5) > 0.4 else INK
            text = PERCENT.tick(round(value, 2))
            ax.text(
                cells.x[column], cells.y[row], text, ha="center", va="center", size=8, color=colour
            )


def _colour_bar(plot: Plot, panels: Sequence[Panel], axes: Sequence[Any]) -> None:
    """One bar for all the heat maps, each of which is its panel's first mark."""
    for panel, ax in zip(panels, axes, strict=True):
        if panel.marks and isinstance(cells := panel.marks[0], Cells):
            bar = plot.colorbar(ax.collections[0], ax=axes, label=cells.scale.label).ax
            bar.set(ylim=cells.scale.limits)
            bar.yaxis.set_major_formatter(_formatter(cells.scale, 1))
            return


def _name_points(plot: Plot, ax: Any, panel: Panel) -> None:
    if not (named := next((mark for mark in panel.marks if isinstance(mark, Names)), None)):
        return
    lines = []
    for mark in panel.marks:
        if isinstance(mark, Line):
            lines.append(np.column_stack([mark.x, mark.y])[[0, -1]])
        elif isinstance(mark, Points) and mark.low is not None:
            bars = zip(mark.x, *_bounds(mark, ax.get_ylim()), strict=True)
            lines += [np.array([[x, low], [x, high]]) for x, low, high in bars]
    ax.grid(False)  # its lines would run through the names
    label_points(plot, ax, np.column_stack([named.x, named.y]), named.names, lines)
