"""How quantities are written. Each has one unit, and one format in every text, table and plot."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple, Protocol

from adaptive.core.axis import Axis
from adaptive.core.frozen import Value

_TINY = 1e-7  # a smaller number is written with an exponent
_LONGEST_MINUTES = 6e7  # a million hours, past which a length means nothing
# Round lengths in minutes, about a factor of 4 apart: 1 s, 4 s, 15 s, 1 min, ... 1 h, 4 h, ...
_ROUND_MINUTES = (1 / 240, 1 / 60, 1 / 15, 0.25, 1, 4, 15, *(60 * 4**power for power in range(10)))


def number(value: float | None, digits: int = 3) -> str:
    """`value` to `digits` significant digits, with no exponent at everyday sizes."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    text = f"{value + 0.0:.{digits}g}"
    return f"{Decimal(text):,f}" if _TINY <= abs(value) < 1e15 else text


def compact(value: float) -> str:
    """A number for a narrow place, such as "0.25", "500k" or "2.14M"."""
    for size, suffix, start in ((1e9, "B", 1e9), (1e6, "M", 1e6), (1e3, "k", 1e5)):
        if start <= abs(value) < 1e15:
            return number(value / size, 4) + suffix
    return number(value, 6)


def share(fraction: float) -> str:
    """A level or a confidence as it was asked for, such as "99.5%"."""
    return f"{100 * fraction:.6g}%"


def place(value: Value) -> str:
    """A value on an axis, which may be the name of a level."""
    return value if isinstance(value, str) else number(value)


def where(context: Mapping[str, Value]) -> str:
    """Such as "steps = 2, carries = 1"."""
    return ", ".join(f"{name} = {place(value)}" for name, value in context.items())


class Bounded(Protocol):
    """Any record of a value and its bounds. A bound that is None or infinite is open."""

    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


@dataclass(frozen=True)
class Unit:
    """A way to write values. `write` takes a value and the significant digits that it needs.

    `name` follows the value. On a `log` scale a lower bound of 0 is open, and differences are in
    doublings. A bound past the `ceiling` is open too. `tick` labels a plot's axis, at the
    `round_values` if there are any.
    """

    name: str = ""
    write: Callable[[float, int], str] = number
    log: bool = False
    signed: bool = False
    ceiling: float = math.inf
    tick: Callable[[float], str] = compact
    round_values: tuple[float, ...] = ()

    def __call__(self, value: float | None, digits: int = 3) -> str:
        """The value with the unit's name."""
        figure = self.figure(value, digits)
        return figure if value is None else f"{figure} {self.name}".rstrip()

    def figure(self, value: float | None, digits: int = 3) -> str:
        """The value alone, for a place that names the unit once."""
        if value is None or not math.isfinite(value):
            return number(value)
        if not self.signed:
            return self.write(value, digits)
        return ("−" if value < 0 else "+") + self.write(abs(value), digits)

    def asked(self, value: float) -> str:
        """A limit that the user set, with all of its digits, such as "3 points"."""
        figure = self.tick(value) if self.name == POINTS.name else self.figure(value, 10)
        countable = figure == "1" and self in (POINTS, DOUBLINGS)
        return f"{figure} {self.name[:-1] if countable else self.name}".rstrip()

    def closed(self, bound: float | None) -> float | None:
        """The bound, or None if it is open."""
        floor = 0 if self.log else -math.inf
        return bound if bound is not None and floor < bound < self.ceiling else None

    def span(self, low: float | None, high: float | None) -> str:
        """Such as "2.9 to 3.8", or "2.9 or more" where a bound is open."""
        low, high = self.closed(low), self.closed(high)
        if high is None:
            return "unbounded" if low is None else f"{self.figure(low)} or more"
        if low is None:
            return f"{self.figure(high)} or less"
        digits = digits_for(low, high)
        return f"{self.figure(low, digits)} to {self.figure(high, digits)}"

    def interval(self, value: float | None, low: float | None, high: float | None) -> str:
        """Such as "3.1 (2.9 to 3.8)"."""
        figure = "not found" if value is None else self.figure(value, digits_for(low, high))
        return f"{figure} ({self.span(low, high)})"

    def of(self, record: Bounded | None) -> str:
        """A record's value and interval."""
        return "–" if record is None else self.interval(record.value, record.low, record.high)

    @property
    def width(self) -> "Unit":
        """The unit of a distance between two values, such as an interval's width or a margin."""
        if self == PERCENT:
            return POINTS
        return DOUBLINGS if self.log else replace(self, signed=False)

    @property
    def change(self) -> "Unit":
        """The unit of one value less another."""
        return replace(self.width, signed=True)


class Quantity(NamedTuple):
    """A named estimate with its interval."""

    name: str
    unit: Unit
    value: float | None
    low: float
    high: float

    @property
    def figure(self) -> str:
        return self.unit.figure(self.value, digits_for(self.low, self.high))

    @property
    def amount(self) -> str:
        return self.unit(self.value, digits_for(self.low, self.high))

    @property
    def span(self) -> str:
        return self.unit.span(self.low, self.high)


def digits_for(low: float | None, high: float | None) -> int:
    """Enough significant digits to show two of an interval's width, and at least three."""
    if low is None or high is None or not 0 < high - low < math.inf:
        return 3
    return min(12, max(3, 2 + math.floor(math.log10(max(abs(low), abs(high)) / (high - low)))))


def _hundredths(fraction: float, _: int) -> str:
    """One decimal, or two where one would round a rare event away."""
    rare = 0.00005 <= min(abs(fraction), abs(1 - fraction)) < 0.0005
    return f"{100 * fraction + 0.0:.{1 + rare}f}"


def _length(minutes: float, _: int = 0) -> str:
    """Such as "45 s", "6 min 20 s", "36 min", "3 h 10 min" or "120 h".

    Hours are the largest unit: a day could mean 8 hours of work or 24.
    """
    if (seconds := minutes * 60) < 9.95:
        return f"{seconds:.2g} s" if seconds >= 0.01 else "<0.01 s"
    if round(seconds) < 600:
        return _pair(round(seconds), "min", "s")
    if round(minutes) < 6000:
        return _pair(round(minutes), "h", "min")
    return f"{minutes / 60:,.0f} h" if minutes <= _LONGEST_MINUTES else "over a million hours"


def _pair(count: int, large: str, small: str) -> str:
    parts = zip(divmod(count, 60), (large, small), strict=True)
    return " ".join(f"{value} {unit}" for value, unit in parts if value)


def _times(ratio: float, digits: int) -> str:
    return f"×{ratio:.{digits - 1}f}" if 0.1 <= ratio < 10 else f"×{number(ratio, digits)}"


def _dollars(value: float, digits: int) -> str:
    """A rough sum, of two digits, has no cents from $10."""
    cents = 0.1 <= value < (1000 if digits > 2 else 10)
    return f"${value:,.2f}" if cents else f"${number(value, digits)}"


PLAIN = Unit()
PERCENT = Unit(write=lambda value, digits: _hundredths(value, digits) + "%", tick=share)
POINTS = Unit("points", _hundredths, tick=lambda value: f"{100 * value:.6g}")
DOUBLINGS = Unit("doublings")
RATIO = Unit(write=_times, log=True)
MINUTES = Unit(
    write=_length, log=True, ceiling=_LONGEST_MINUTES, tick=_length, round_values=_ROUND_MINUTES
)


def along(axis: Axis | None) -> Unit:
    """The unit of values on a study's axis."""
    return Unit(axis.unit or axis.name, log=axis.scale == "log") if axis else PLAIN


def money(name: str | None) -> Unit:
    """The unit of costs that are counted in `name`, such as tokens."""
    return Unit(write=_dollars) if name == "dollars" else Unit(name or "")
