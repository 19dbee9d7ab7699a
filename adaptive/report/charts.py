"""Charts as plain data: marks on panels. `plotting` draws them, so a view needs no matplotlib.

    line = Line(x, p, low=low, high=high, label="fit")
    chart = Chart([Panel(Scale.of(axis), CHANCE, [line, Guide(y=0.5)])])

A value that is None is not drawn, and a bound that is open runs to the frame.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple, Self

from adaptive.core.axis import Axis
from adaptive.core.frozen import Value
from adaptive.core.units import PERCENT, PLAIN, Bounded, Unit, along
from adaptive.report.wording import clipped_name

Numbers = Any  # a sequence or an array, in which None stands for no value

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, RED, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, INK, GREY = "#cc79a7", "#56b4e9", "#1c2430", "#6b7480"
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, INK, GREY)
NAME = 34  # characters of a name that fit in a legend, a title or beside a row
_LEVEL = 20  # the same for the name of a level


@dataclass(frozen=True)
class Scale:
    """An axis of a panel. Panels with equal scales get the same limits.

    With `levels`, a place is the index of its level. With `dates`, it comes from `day`.
    """

    label: str
    unit: Unit = PLAIN
    _: KW_ONLY
    log: bool = False
    integer: bool = False
    dates: bool = False
    levels: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None

    @classmethod
    def of(cls, axis: Axis) -> Self:
        """The scale of a study's axis."""
        label = axis.name if axis.unit in ("", axis.name) else f"{axis.name} ({axis.unit})"
        if not axis.numeric:
            return cls(label, levels=tuple(clipped_name(str(v), _LEVEL) for v in axis.levels or ()))
        return cls(label, along(axis), log=axis.scale == "log", integer=axis.integer)


CHANCE = Scale("probability of success", PERCENT, limits=(-0.04, 1.04))


def places(axis: Axis, values: Sequence[Value]) -> list[float]:
    """Where values of a study's axis lie on its scale."""
    return [float(v if axis.numeric else (axis.levels or ()).index(v)) for v in values]


def day(when: date) -> float:
    """Where a date or a moment lies on a scale of dates."""
    moment = when if isinstance(when, datetime) else datetime.combine(when, time(), UTC)
    return moment.timestamp() / 86400


@dataclass(frozen=True)
class _Series:
    x: Numbers
    y: Numbers
    _: KW_ONLY
    low: Numbers = None
    high: Numbers = None
    label: str = ""
    colour: str = BLUE


@dataclass(frozen=True, kw_only=True)
class Line(_Series):
    """A curve with its band. It is dashed where it is `extrapolated`, which may be everywhere."""

    extrapolated: Sequence[bool] | bool = False
    marker: str = ""


@dataclass(frozen=True, kw_only=True)
class Points(_Series):
    """Dots with their intervals, which lie `across` or else upright. `size` is each one's area."""

    across: bool = False
    marker: str = "o"
    size: Numbers = 30
    hollow: Sequence[bool] | bool = False
    faint: bool = False


@dataclass(frozen=True, kw_only=True)
class Guide:
    """A line through the panel at `x` or at `y`, or a shaded stretch from there `to` a place."""

    x: float | None = None
    y: float | None = None
    to: float | None = None
    label: str = ""
    colour: str = GREY


@dataclass(frozen=True)
class Cells:
    """A heat map, with a row of `grid` for each of `y`. It is red to blue between the `limits`.

    `hatched` is a grid of bools. With `written`, each cell shows its number.
    """

    x: Numbers
    y: Numbers
    grid: Numbers
    scale: Scale
    hatched: Numbers = None
    written: bool = False


@dataclass(frozen=True)
class Contour:
    """The line along which `grid` equals `level`."""

    x: Numbers
    y: Numbers
    grid: Numbers
    level: float
    dotted: bool = False


@dataclass(frozen=True)
class Names:
    """A name beside each point, clear of the panel's other marks."""

    x: Numbers
    y: Numbers
    names: Sequence[str]


Mark = Line | Points | Guide | Cells | Contour | Names


@dataclass(frozen=True)
class Panel:
    """Marks on two scales. `height` is in inches."""

    x: Scale
    y: Scale
    marks: Sequence[Mark]
    title: str = ""
    height: float = 3.2


@dataclass(frozen=True)
class Chart:
    """Panels in rows of `columns`, with one legend."""

    panels: Sequence[Panel]
    columns: int = 1


class Row(NamedTuple):
    """A named interval in a forest plot."""

    name: str
    interval: Bounded
    colour: str = BLUE


def intervals(x: Numbers, records: Sequence[Bounded], **style: Any) -> Points:
    """Each record's value and interval, upright at its place in `x`."""
    values = [record.value for record in records]
    return Points(x, values, low=[r.low for r in records], high=[r.high for r in records], **style)


def forest(rows: Sequence[Row], scale: Scale, *guides: Guide) -> Panel:
    """Named intervals on one scale, from the top down."""
    marks = [
        Points([at.value], [place], low=[at.low], high=[at.high], across=True, colour=colour)
        for place, (_, at, colour) in enumerate(rows)
    ]
    names = tuple(clipped_name(row.name, NAME) for row in rows)
    up = Scale("", levels=names, limits=(len(rows) - 0.5, -0.5))
    return Panel(scale, up, [*guides, *marks], height=0.5 + 0.28 * len(rows))
