"""The smallest intervals that hold those of several analyses of the same trials."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from adaptive.core.result import Estimate
from adaptive.stats.difference import positions

_T = TypeVar("_T")
_BOUNDS = {"low": min, "high": max}  # by the last word of a field's name
_LABELS = ("name", "label")  # parts that differ in one of these are about different things


def hull(first: _T, *others: _T) -> _T:
    """`first`, with every `low` and `high` in it, however deep, stretched to hold the others'."""
    alike: list[Any] = [other for other in others if _alike(first, other)]
    if not alike:
        return first
    found: Any = first
    if fields := _fields(first):
        each = [_fields(other) for other in alike]
        parts = {key: hull(own, *(o[key] for o in each)) for key, own in fields.items()}
        for key in fields:
            if pick := _BOUNDS.get(str(key).rpartition("_")[2]):
                parts[key] = _outermost(pick, [o[key] for o in (fields, *each)])
        if isinstance(first, BaseModel):
            found = first.model_copy(update=parts)
        else:
            found = parts if isinstance(first, dict) else type(first)(**parts)
    elif isinstance(first, tuple | list):
        found = type(first)(hull(*parts) for parts in zip(first, *alike, strict=True))
    return found


def _outermost(pick: Callable[..., Any], bounds: Sequence[Any]) -> Any:
    """Of numbers, or place by place of curves and grids. None is an open bound."""
    if all(bound is None or isinstance(bound, int | float) for bound in bounds):
        return None if None in bounds else pick(bounds)
    if isinstance(bounds[0], tuple) and all(_alike(bounds[0], bound) for bound in bounds):
        return tuple(_outermost(pick, place) for place in zip(*bounds, strict=True))
    return bounds[0]


def _fields(value: Any) -> dict[Any, Any]:
    if isinstance(value, BaseModel | dict):
        return value if isinstance(value, dict) else vars(value)
    return value._asdict() if hasattr(value, "_asdict") else {}


def _alike(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    if isinstance(one, dict):
        return one.keys() == other.keys()
    if any(getattr(one, key, None) != getattr(other, key, None) for key in _LABELS):
        return False
    return not isinstance(one, tuple | list) or len(one) == len(other)


class Spread(NamedTuple):
    """How far several estimates lie apart, in the units of their widths.

    `width` is that of their hull, `gap` the distance between their values, and `sure_gap` the
    distance between their intervals, which is negative where those overlap.
    """

    width: float
    gap: float
    sure_gap: float


def spread(estimates: Sequence[Estimate], *, log_axis: bool) -> Spread:
    """On a `log_axis`, widths are in doublings unless they are plainly `high` less `low`."""
    plain = any(0 < e.width < math.inf and math.isclose(e.width, e.high - e.low) for e in estimates)
    values, lows, highs = zip(
        *(positions(*e, log=log_axis and not plain) for e in estimates), strict=True
    )
    own, widest = estimates[0], max(e.width for e in estimates)
    length, inner = highs[0] - lows[0], max(lows) - min(highs)
    if math.isinf(length):
        return Spread(widest, 0.0, inner)
    unit = own.width / length if length else 1.0  # a surface's width is not that of one interval
    gap = math.inf if None in values else max(values) - min(values)
    return Spread(max(widest, unit * (max(highs) - min(lows))), unit * gap, unit * inner)
