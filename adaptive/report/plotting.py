"""The house style of every plot, and its files. No pyplot is used, and no text is mathtext."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import figure, ticker
from matplotlib.axis import Axis as PlotAxis
from matplotlib.collections import QuadMesh
from matplotlib.text import Text

from adaptive.core.units import compact
from adaptive.report.charts import COLOURS, GREY, INK
from adaptive.report.wording import NOT_IN_XML

Plot = figure.Figure

_DOTS_PER_INCH = 160  # sharp on a dense screen at the page's width
_MOST_MARKS = 3000  # in a vector image, a larger scatter and any heat map are drawn as pixels
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#aab1bb",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 10,
    "grid.color": "#e8ebef",
    "pdf.fonttype": 42,  # TrueType, which publishers accept
    "svg.fonttype": "none",
    "svg.hashsalt": "adaptive",  # the same figure gives the same bytes
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
}


def new_plot(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (8.0, 4.0), **options: Any
) -> tuple[Plot, Any]:
    """A figure of `size` inches and its axes. `options` are those of matplotlib's `subplots`."""
    with mpl.rc_context(_STYLE):
        plot = Plot(figsize=size, layout="constrained", facecolor="white")
        return plot, plot.subplots(rows, columns, **options)


def legend(plot: Plot) -> None:
    """One legend under the plot, where it hides no data, with each label once."""
    entries = {
        label: handle
        for ax in plot.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if not entries:
        return
    inches = 0.7 + 0.07 * max(map(len, entries))  # of the widest entry
    columns = max(1, int(plot.get_figwidth() / inches))
    with mpl.rc_context(_STYLE):
        plot.legend(
            entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False
        )


def _plain_log_ticks(side: PlotAxis) -> None:
    """matplotlib writes a log axis's ticks in mathtext; write them as plain numbers."""
    if not isinstance(side.get_major_formatter(), ticker.LogFormatter):
        return
    low, high = sorted(side.get_view_interval())
    if low > 0 and high / low < 3:
        side.set_major_locator(ticker.AutoLocator())
    elif low > 0 and high / low < 300:
        side.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    side.set_major_formatter(ticker.FuncFormatter(lambda value, _: compact(value)))
    side.set_minor_locator(ticker.NullLocator())  # they take half of the time to draw


@contextmanager
def drawing(plot: Plot) -> Iterator[None]:
    """The style in which a figure is laid out and drawn. Use it to measure text, too."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's own text has them
        for ax in plot.axes:
            _plain_log_ticks(ax.xaxis)
            _plain_log_ticks(ax.yaxis)
            for marks in ax.collections:
                if isinstance(marks, QuadMesh) or np.size(marks.get_offsets()) > 2 * _MOST_MARKS:
                    marks.set_rasterized(True)
        for text in plot.findobj(Text):
            text.set_parse_math(False)
            text.set_usetex(False)
        yield


def _saved(plot: Plot, format: str, metadata: dict[str, str | None]) -> bytes:
    image = BytesIO()
    with drawing(plot):
        plot.savefig(image, format=format, dpi=_DOTS_PER_INCH, metadata=metadata)
        plot.set_layout_engine("none")  # another format reuses the layout, which is half the work
    return image.getvalue()


def png(plot: Plot) -> bytes:
    """The figure as a PNG image."""
    return _saved(plot, "png", {"Software": "adaptive"})


def svg(plot: Plot) -> bytes:
    """The figure as an SVG image, whose text can be searched and edited."""
    image = _saved(plot, "svg", {"Creator": "adaptive", "Date": None})
    return NOT_IN_XML.sub("\ufffd", image.decode()).encode()


def pdf(plot: Plot) -> bytes:
    """The figure as a PDF page, with its fonts embedded."""
    return _saved(plot, "pdf", {"Creator": "adaptive", "CreationDate": None})
