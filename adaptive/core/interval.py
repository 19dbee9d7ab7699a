"""The one interval type: a value with its bounds."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import BeforeValidator

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen

# JSON has `null` for an infinite bound, which these read back.
Lower = Annotated[float, BeforeValidator(lambda bound: -math.inf if bound is None else bound)]
Upper = Annotated[float, BeforeValidator(lambda bound: math.inf if bound is None else bound)]

_Value = TypeVar("_Value", bound=float | None, covariant=True)


class Interval(Frozen, Generic[_Value]):
    """A value with its bounds, which unpacks as `value, low, high`.

    A bound that the data leave open is infinite, and `null` in JSON. The value may be None where
    the data do not locate it.
    """

    value: _Value
    low: Lower
    high: Upper

    def __init__(self, value: _Value, low: float, high: float, **more: Any) -> None:
        super().__init__(**{"value": value, "low": low, "high": high}, **more)

    def __class_getitem__(cls, _: Any) -> Any:
        return cls  # `Interval[float]` is for type checkers; pydantic would make it a second class

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        return iter((self.value, self.low, self.high))

    def __format__(self, spec: str) -> str:
        if not spec or self.value is None:
            return str(self)
        low = "−∞" if self.low == -math.inf else format(self.low, spec)
        high = "∞" if self.high == math.inf else format(self.high, spec)
        return f"{self.value:{spec}} ({low} to {high})"


class ThresholdInterval(Interval[float | None]):
    """An interval along an axis. `threshold` is its `value`, which is None beyond the axis."""

    threshold: float | None

    def __init__(self, value: float | None, low: float, high: float, **_: Any) -> None:
        super().__init__(value, low, high, threshold=value)

    @classmethod
    def along(cls, axis: Axis, found: Interval[float | None]) -> Self:
        """On a log axis, a lower bound of 0 is open."""
        is_open = axis.scale == "log" and found.low <= 0
        return cls(found.value, -math.inf if is_open else found.low, found.high)


UNLOCATED = ThresholdInterval(None, -math.inf, math.inf)


def reported(interval: Interval[float]) -> Interval[float]:
    """The interval, stretched if need be to include its value."""
    value, low, high = interval
    return Interval(value, min(low, value), max(high, value))


def finite(value: float | None) -> float | None:
    """None in place of an infinite number."""
    return value if value is not None and math.isfinite(value) else None


def tail_probability(confidence: float) -> float:
    """The probability that an interval leaves out on each side."""
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be between 0 and 1, such as 0.95, not {confidence}")
    return (1 - confidence) / 2
