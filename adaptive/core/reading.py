"""What a table cannot say about itself, and its user must."""

import math
import os
import sys
from dataclasses import dataclass, field
from typing import Any

from adaptive.core.errors import InputError

NO_COUNTS = "none"


def _option(default: Any, text: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar})


def _range(given: tuple[float, float] | str) -> tuple[float, float]:
    try:
        low, high = map(float, given.split(":") if isinstance(given, str) else given)
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise InputError(
            f"--score-range is the lowest and the highest grade, as in 1:5, not {given!r:.60}"
        )
    return low, high


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a table. `Reading(score_range=(1, 5)).of("grades.csv")` goes where a table does.

    Each field is also a flag of the commands that read tables, and a key of `reading` in a spec.
    """

    encoding: str | None = _option(None, "The encoding of text tables, such as shift_jis.", "NAME")
    no_header: bool = _option(False, "There is no header: name columns by number, from 1.")
    score_range: tuple[float, float] | str | None = _option(
        None, "Scores are grades on this scale, such as 1:5.", "LOW:HIGH"
    )
    out_of: float | None = _option(None, "Short for --score-range 0:GRADE.", "GRADE")
    pass_mark: float | None = _option(None, "A grade of this or more passes; others fail.", "GRADE")
    missing_as_failure: bool = _option(False, "Count a missing score as a failure.")
    count_column: str | None = _option(
        None, f"The column of each row's number of trials, or {NO_COUNTS}.", "COLUMN"
    )

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"unknown encoding {self.encoding!r}; one is cp1251") from None
        if self.out_of is not None:
            if self.score_range is not None:
                raise InputError("--score-range and --out-of both give the scale: keep one")
            if not 0 < self.out_of < math.inf:
                raise InputError(f"--out-of is the highest grade, above 0, not {self.out_of:g}")
        if self.score_range is not None:
            object.__setattr__(self, "score_range", _range(self.score_range))
        low, high = self.scale or (-math.inf, sys.float_info.max)
        if self.pass_mark is not None and not low < self.pass_mark <= high:
            scale = f" above {low:g} and at most {high:g}" * bool(self.scale)
            raise InputError(f"--pass-mark is a grade{scale}, not {self.pass_mark:g}")

    @property
    def scale(self) -> tuple[float, float] | None:
        """The lowest and the highest grade that are possible, if the user gave them."""
        if isinstance(self.score_range, tuple):
            return self.score_range
        return (0.0, self.out_of) if self.out_of else None

    @property
    def graded(self) -> bool:
        return self.scale is not None or self.pass_mark is not None

    def score(self, grade: float) -> float:
        """A grade as a score from 0 to 1. NaN stays. One off the scale raises `ValueError`."""
        if math.isnan(grade) or not self.graded:
            return grade
        low, high = self.scale or (-math.inf, math.inf)
        if not low <= grade <= high:
            raise ValueError(f"is not a grade from {low:g} to {high:g}")
        if self.pass_mark is not None:
            return float(grade >= self.pass_mark)
        return (grade - low) / (high - low)

    def of(self, source: Any) -> Any:
        """A path, list of records or data frame, to be read in this way. None stays None."""
        if source is None or self == PLAIN:
            return source
        return (_MarkedPath if isinstance(source, str | os.PathLike) else Marked)(source, self)


PLAIN = Reading()


@dataclass(frozen=True)
class Marked:
    """A source, with the way to read it."""

    source: Any
    reading: Reading


class _MarkedPath(Marked):
    def __fspath__(self) -> str:
        return os.fspath(self.source)

    __str__ = __fspath__


def unmarked(source: Any) -> tuple[Any, Reading]:
    return (source.source, source.reading) if isinstance(source, Marked) else (source, PLAIN)


def beside(reading: Reading) -> Reading:
    """How to read a table that goes with the trials, such as of tasks: it shares the encoding."""
    return Reading(encoding=reading.encoding)


def as_flags(reading: Reading) -> dict[str, Any]:
    return {name.replace("_", "-"): value for name, value in vars(reading).items()}
