"""A row of the audit: many studies of one subject under one condition, and how each is judged."""

import math
import pkgutil
import zlib
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.audit import kinds
from benchmarks.audit.conditions import Condition

NARROWED = 0.8  # each arm of an interval is also judged at this share of its length
_ROUNDING = 1e-9  # a study that has run every item reports a point


class Claim(NamedTuple):
    """An interval, as value, low and high, and the truth that it should hold.

    If the subject was drawn from many, `truth` may hold the true value of each, and `weight` its
    chance given the trials. That has the same mean as a count of hits, and less noise.
    """

    interval: Sequence[float | None]
    truth: ArrayLike
    weight: ArrayLike = 1.0

    def held(self, scale: float) -> float:
        """The weight of the truths that the interval holds, with each arm `scale` as long."""
        value, low, high = self.interval
        if value is not None and math.isfinite(value):
            low, high = value + scale * (low - value), value + scale * (high - value)
        truth = np.asarray(self.truth)
        return float(
            np.sum(self.weight * ((low - _ROUNDING <= truth) & (truth <= high + _ROUNDING)))
        )


def claim(found, truth, weight=1.0, *, log=False) -> Claim:
    """The claim of anything with a value, a low and a high. With `log`, it is put in doublings."""
    ends = [found.value, found.low, found.high]
    if log:
        ends = [end if end is None else math.log2(end) if end > 0 else -math.inf for end in ends]
    return Claim(ends, truth, weight)


def decided(answer: str | None, above: str, below: str, bar: float, truth: float) -> Claim:
    """A decision as the range that it claims. With the truth at the bar, either answer is wrong."""
    low = bar + 2 * _ROUNDING if answer == above else -math.inf
    return Claim((None, low, bar - 2 * _ROUNDING if answer == below else math.inf), truth)


class Judged(NamedTuple):
    """One study. `covered` is the share of its claims that hold, and NaN if it made none."""

    covered: float
    narrowed: float
    width: float
    trials: float


def judged(claims: Sequence[Claim], trials: float) -> Judged:
    """The width is that of the first claim."""
    total = sum(float(np.sum(each.weight)) for each in claims)
    if not total:
        return Judged(math.nan, math.nan, math.nan, trials)
    covered, narrowed = (
        sum(each.held(scale) for each in claims) / total for scale in (1, NARROWED)
    )
    _, low, high = claims[0].interval
    return Judged(covered, narrowed, float(high - low), trials)


class Row(NamedTuple):
    """`study(condition, seed)` runs one study. A row's seeds are consecutive, and its own.

    The quick audit runs the first `quick` of them. A row is `conservative` if its interval would
    cover when narrowed too, by its construction; its kind's file must then say why.
    """

    subject: str
    condition: Condition
    study: Callable[[Condition, int], Judged]
    quick: int = 0
    conservative: bool = False
    kind: str = ""

    @property
    def name(self) -> str:
        return f"{self.kind}: {self.subject}; {self.condition.name}"

    def run(self, number: int) -> Judged:
        return self.study(self.condition, zlib.crc32(self.name.encode()) // 4 + number)


def modules():
    """Each kind's module, by the kind's name."""
    names = [found.name for found in pkgutil.iter_modules(kinds.__path__)]
    return {name: import_module(f"{kinds.__name__}.{name}") for name in names}


def all_rows() -> list[Row]:
    return [row._replace(kind=kind) for kind, module in modules().items() for row in module.ROWS]
