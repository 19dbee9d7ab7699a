"""A share of intervals that cover, and the tests of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import beta

from benchmarks.audit.rows import Judged

LEAST, STATED = 0.93, 0.95
_SIZE = 0.01  # how often intervals that cover at just the bar are found to be clearly below it


class Coverage(NamedTuple):
    """`studies` counts those that made a claim."""

    share: float
    error: float
    studies: int

    @classmethod
    def of(cls, studies: Sequence[Judged], field: str = "covered") -> "Coverage":
        """The standard error is never less than a single miss would give."""
        shares = np.array([getattr(study, field) for study in studies], float)
        if not len(shares := shares[~np.isnan(shares)]):
            return cls(math.nan, math.nan, 0)
        squares = max(len(shares) * shares.var(), 1)
        return cls(float(shares.mean()), math.sqrt(squares) / len(shares), len(shares))

    def clearly_below(self, bar: float) -> bool:
        """By the Jeffreys bound, for as many hits and misses as have this error."""
        if not self.share < bar:
            return False
        count = max(self.share * (1 - self.share) / self.error**2, self.studies)
        return beta.isf(_SIZE, count * self.share + 0.5, count * (1 - self.share) + 0.5) < bar

    def __str__(self) -> str:
        return f"{100 * self.share:.1f} ± {100 * self.error:.1f}"
