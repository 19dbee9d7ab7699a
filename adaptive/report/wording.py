"""Numbers and results in words, the same on a page and in a terminal."""

import math


def number(value: float | None, digits: int = 3) -> str:
    """`value` to `digits` significant digits, with no exponent at everyday sizes."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"
