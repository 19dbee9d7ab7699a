"""Reads cells as text, numbers, scores and dates. What has two readings is refused.

A function here takes a whole column, since one cell often settles another: 13/04/2025 shows that
03/04/2025 is in April, and 0,5 that 1,234 is a little over one.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, TypeVar
from unicodedata import normalize

from dateutil import parser

from adaptive.core.reading import Reading
from adaptive.core.trial import storable

T = TypeVar("T")


class CellError(Exception):
    """The cell at `index` cannot be read."""

    def __init__(self, index: int, cause: str) -> None:
        self.index, self.cause = index, cause


_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", "–", "—", "?"}


def is_empty(cell: Any) -> bool:
    """Whether a cell holds nothing. Text such as "NA" may be a name, so it is not empty."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def is_missing(cell: Any) -> bool:
    """Whether a cell that should hold a number, score or date says that there is none."""
    if not isinstance(cell, str):
        return is_empty(cell)
    return (text := cell.strip().lower()) in _MISSING or text == "level ?"  # as in MATH


def missing(cells: Sequence[Any]) -> list[bool]:
    return _convert(cells, is_missing)


def _convert(cells: Sequence[Any], read: Callable[[Any], T]) -> list[T]:
    """Apply `read` to each cell, and only once to each distinct text or number."""
    types = set(map(type, cells))
    uniform = len(types) == 1 and types <= {str, int, float, bool}
    distinct = list(dict.fromkeys(cells)) if uniform else cells
    known: dict[Any, T] = {}
    values: list[T] = []
    try:
        for cell in distinct:
            if uniform or type(cell) is str:
                values.append(known[cell] if cell in known else known.setdefault(cell, read(cell)))
            else:
                values.append(read(cell))
    except (ValueError, OverflowError) as error:
        index = cells.index(cell) if uniform else len(values)
        raise CellError(index, f"{cell!r:.60} {error}") from None
    if not uniform:
        return values
    if types == {str} and values == distinct:
        return list(cells)
    return list(map(known.__getitem__, cells))


def _texts(cells: Collection[Any]) -> set[str]:
    with suppress(TypeError):  # a list or mapping among the cells
        cells = set(cells)
    return {cell.strip() for cell in cells if isinstance(cell, str)}


# Names that look the same must be the same, whatever a copy from a web page left in them.
_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\u200b\ufeff")


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        # ="007" is how exports keep a spreadsheet from taking an id for a number.
        text = normalize("NFC", cell).translate(_INVISIBLE).strip()
        guarded = re.fullmatch(r'="([^"]*)"', text)
        return storable(guarded[1] if guarded else text)
    if isinstance(cell, list | dict):
        raise ValueError("is not a single value")
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if is_empty(cell) else str(cell)


def _verbatim(cell: Any) -> str:
    return storable(cell) if isinstance(cell, str) else _text(cell)


def texts(cells: Sequence[Any], *, verbatim: bool = False) -> list[str]:
    return _convert(cells, _verbatim if verbatim else _text)


def _notation(point: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}\s'\u2019]\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}
_DECIMAL = re.compile(r"0\.\d+|\d+\.(?:\d\d?|\d{4,})", re.ASCII)  # the usual case, for speed
_PLAIN = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " "})


def _readings(text: str) -> dict[str, float]:
    """A number's value under each decimal mark that fits it."""
    if _DECIMAL.fullmatch(text):
        return {".": float(text)}
    text = text.translate(_PLAIN).strip("$€£ ")
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", "."))
        for mark, pattern in _NOTATIONS.items()
        if pattern.fullmatch(text)
    }


def proven_marks(cells: Collection[Any], sign: str) -> set[str]:
    """The decimal marks that cells holding `sign` prove: "," by 0,5 or 1.234.567, "." by 0.5."""
    found = (_readings(text) for text in _texts(cells) if sign in text)
    return {mark for readings in found if len(readings) == 1 for mark in readings}


def _number_reader(cells: Sequence[Any], decimal: str) -> Callable[[Any], float]:
    # 1,234 and 1.234 are read as other cells with the same sign are. Failing that, the sign is
    # taken for a decimal mark if it is the file's, and never on a guess for a thousands mark.
    written = _texts(cells)
    proven = {sign: proven_marks(written, sign) for sign in ",."}
    usual = proven[","] | proven["."] or {decimal}
    marks = {sign: proven[sign] or ({sign} if usual == {sign} else set()) for sign in ",."}

    def read(cell: Any) -> float:
        if is_missing(cell):
            return math.nan
        if isinstance(cell, str):
            readings = _readings(cell.strip())
        else:
            readings = {".": float(cell)} if isinstance(cell, Real | Decimal) else {}
        if not readings:
            raise ValueError("is not a number")
        if len(set(readings.values())) == 1:
            value = next(iter(readings.values()))
        elif len(mark := marks["," if "," in cell else "."]) == 1:
            value = readings[next(iter(mark))]
        else:
            small, large = sorted(readings.values())
            raise ValueError(
                f"is ambiguous: write {large:.0f} for the whole number, "
                f"or {cell.strip()}0 for a little over {int(small)}"
            )
        if math.isinf(value):
            raise ValueError("is not a finite number")
        return value

    return read


def numbers(cells: Sequence[Any], *, decimal: str = ".") -> list[float]:
    """NaN where missing. `decimal` is the file's decimal mark, or "" if that is not known."""
    return _convert(cells, _number_reader(cells, decimal))


def grades(cells: Sequence[Any], reading: Reading, *, decimal: str = ".") -> list[float]:
    """Grades as scores from 0 to 1, by the reading's scale or pass mark. NaN where missing."""
    read = numbers if reading.scale or all_numbers(cells) else scores
    return _convert(read(cells, decimal=decimal), reading.score)


def all_numbers(cells: Sequence[Any]) -> bool:
    others = [cell for cell in cells if not isinstance(cell, str) and not is_empty(cell)]
    written = [text for text in _texts(cells) if not is_missing(text)]
    return (
        bool(others or written)
        and all(isinstance(cell, Real | Decimal) for cell in others)
        and all(map(_readings, written))
    )


_LEVEL = re.compile(r"([^\W\d_]+)[\s_:#-]*(\d[\d.,]*)")


def levels(cells: Sequence[Any], *, decimal: str = ".") -> list[float]:
    """Numbers, which may all follow one word, as in "Level 3"."""
    written = [text for text in _texts(cells) if not is_missing(text)]
    found = list(filter(None, map(_LEVEL.fullmatch, written)))
    if len(found) == len(written) and len({parts[1].casefold() for parts in found}) == 1:
        bare = {parts[0]: parts[2] for parts in found}
        cells = [bare.get(cell.strip(), cell) if isinstance(cell, str) else cell for cell in cells]
    return numbers(cells, decimal=decimal)


_PASSES = "true t yes y pass passed c correct success"
_FAILS = "false f no n fail failed i incorrect failure"
_OUTCOMES = dict.fromkeys(_PASSES.split(), 1.0) | dict.fromkeys(_FAILS.split(), 0.0)

# No numbers are suggested: the lowest and highest in a file need not be the ends of its scale.
NOT_A_SCORE = (
    "is not a score from 0 to 1. For grades, give the lowest and highest that are possible with "
    "--score-range LOW:HIGH; for a grade that passes, give --pass-mark GRADE; for counts of "
    "successes, give --count-column COLUMN"
)


@lru_cache(1 << 16)
def is_grade(cell: Any, lowest: float, highest: float) -> bool | None:
    """Whether a cell could be a score, or a number in this range. None if it is missing."""
    if is_missing(cell):
        return None
    word = str(cell).strip().lower()
    values = _readings(word.removesuffix("%")).values()
    low, high = (0, 100) if word.endswith("%") else (lowest, highest)
    return word in _OUTCOMES or word == "p" or any(low <= value <= high for value in values)


def scores(cells: Sequence[Any], *, decimal: str = ".") -> list[float]:
    """Scores in [0, 1], NaN where missing. P is a pass beside F, and a half beside C or I."""
    words = {text.lower() for text in _texts(cells)}
    number = _number_reader(list(words), decimal)
    letters, grades = "f" in words, bool(words & {"c", "i"})

    def read(cell: Any) -> float:
        word = cell.strip().lower() if isinstance(cell, str) else ""
        if word in _OUTCOMES:
            return _OUTCOMES[word]
        if isinstance(cell, dict):
            raise ValueError("has parts: name one with a dotted path, as in COLUMN.PART")
        if word == "p":
            if letters == grades:
                raise ValueError("is ambiguous: write 1 for a pass or 0.5 for partial credit")
            return 1.0 if letters else 0.5
        try:
            value = number(word[:-1]) / 100 if word.endswith("%") else number(cell)
        except ValueError as error:
            raise ValueError(
                f"{error}; a score is 1/0, true/false, yes/no, pass/fail, C/I or a fraction"
            ) from None
        if value < 0 or value > 1:
            raise ValueError(NOT_A_SCORE)
        return value

    return _convert(cells, read)


_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_CLEAR_ORDER = re.compile(r"^\d{4}(\D|\d{4})|[A-Za-z]{3}")  # the year first, or a month's name
_SERIALS = range(20_000, 80_000)  # a spreadsheet's day numbers for 1954 to 2119
_SERIAL_ZERO = date(1899, 12, 30)


def _parse(text: str, *, day_first: bool = False) -> date | None:
    """A date, if the text gives all of it: dateutil takes what is lacking from `default`."""
    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 20))
        )
    except (ValueError, ArithmeticError):
        return None
    return one if one == other and one.year >= 1000 else None


def _date_readings(text: str) -> dict[str, date]:
    """A date under each order that fits it: "day" first, "month" first, or "any" if it is plain."""
    text = " ".join(text[:80].split())
    if parts := _YEAR_LAST.search(text):
        first, mark, second = parts.groups()
        # No country puts the month first with points.
        months = {"any": second} if mark == "." else {"day": second, "month": first}
        found = {order: _parse(text, day_first=order != "month") for order in months}
        # dateutil changes the order unasked where the one given does not fit.
        return {
            order: day for order, day in found.items() if day and day.month == int(months[order])
        }
    if re.fullmatch(r"\d{5}(\.\d*)?", text) and int(text[:5]) in _SERIALS:
        return {"any": _SERIAL_ZERO + timedelta(int(text[:5]))}
    day = _parse(text) if _CLEAR_ORDER.search(text) else None
    return {"any": day} if day else {}


def dates(cells: Sequence[Any]) -> list[date | None]:
    """Dates, None where missing. A time of day is left out."""
    found = map(_date_readings, _texts(cells))
    orders = {order for readings in found if len(readings) == 1 for order in readings} - {"any"}

    def read(cell: Any) -> date | None:
        if is_missing(cell):
            return None
        if isinstance(cell, date):
            return date(cell.year, cell.month, cell.day)
        if not (readings := _date_readings(_text(cell))):
            raise ValueError("is not a date; write it like 2025-04-23")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if len(orders) == 1:
            return readings[next(iter(orders))]
        raise ValueError(f"is ambiguous: write {readings['day']} or {readings['month']}")

    return _convert(cells, read)
