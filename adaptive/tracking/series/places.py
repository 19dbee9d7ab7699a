"""Where each result of a series stands: its line, and its step or its date."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from adaptive.core.errors import InputError, suggest
from adaptive.readers import Source, read_table
from adaptive.readers.roles import ROLES
from adaptive.tracking.series.points import Measured

_NAMES = ("name", "journal", "checkpoint", *ROLES["agent"])
_STEPS = ("step", "steps", "iteration", "epoch", "tokens")
_DATES = ("date", *ROLES["release_date"])
_LINES = ("line", "run", "model")
_DAY = re.compile(r"(?<!\d)(20\d\d)-?([01]\d)-?([0-3]\d)(?!\d)")
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)([kmb](?![a-z]))?", re.IGNORECASE)
_SUFFIXES = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9}


class Place(NamedTuple):
    """The line that a result belongs to, and its step or its time."""

    line: str
    at: float | datetime


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def places(
    results: Sequence[Measured],
    by: str | None = None,
    table: Source | None = None,
    steps: Mapping[str, float] | None = None,
) -> list[Place]:
    """From `table`; else from a date or a number in each name; else from the results' dates.

    `steps` gives the places of names that have none. Where only some have one, the others' are
    asked for, since the order of measurement need not be that of training.
    """
    if by not in (None, "step", "date"):
        raise InputError(f"a series goes by step or by date, not by {by!r}")
    names, steps = [result.name for result in results], steps or {}
    if table is not None:
        return _from_table(table, names, by)
    if unknown := [name for name in steps if name not in names]:
        raise InputError(f"no result is called {unknown[0]!r}: {suggest(unknown[0], names)}")
    if by != "step" and not steps and (dated := _dates_in(names)):
        return dated
    if by != "date":
        found = _steps_in([name for name in names if name not in steps])
        line = Counter(place.line for place in found.values()).most_common(1)
        found |= {name: Place(line[0][0] if line else "", step) for name, step in steps.items()}
        if not (lacking := [name for name in names if name not in found]):
            return [found[name] for name in names]
        if found and not all(result.released for result in results):
            raise InputError(
                f"{lacking[0]!r} has no step in its name, so its place among the others is not "
                f"known. Give it with --step {lacking[0]}=NUMBER, or order all by the time of "
                "measurement with --by date."
            )
    if by != "step" and all(result.when for result in results):
        return [Place("", result.when) for result in results if result.when]
    raise InputError(
        f"the names, such as {names[0]!r}, give no {by or 'step or date'}. Give --at a table with "
        "the columns name and step, or name and date."
    )


def order_note(results: Sequence[Measured], where: Sequence[Place]) -> list[str]:
    """Says so if the order is only that of measurement."""
    pairs = zip(results, where, strict=True)
    timed = all(place.at == result.when and not result.released for result, place in pairs)
    return ["The results are in the order of their last trials, not of any step"] * timed


def _steps_in(names: Sequence[str]) -> dict[str, Place]:
    """The places of those names that have a step. A name that lacks one has fewer numbers."""
    counts = {name: len(_NUMBER.findall(name)) for name in names}
    if found := _numbers_in(names):
        sizes = Counter(place.line for place in found)
        most = max(
            counts[n] for n, place in zip(names, found, strict=True) if sizes[place.line] > 1
        )
        pairs = zip(names, found, strict=True)
        return {n: place for n, place in pairs if sizes[place.line] > 1 or counts[n] >= most}
    own = [name for name in names if counts[name] > min(counts.values())] or list(names)
    if len(own) == 1 and (numbers := list(_NUMBER.finditer(own[0]))):
        return {own[0]: _step(own[0], numbers[-1])}
    return dict(zip(own, _numbers_in(own) or (), strict=False))


def _step(name: str, number: re.Match[str]) -> Place:
    return Place(_without(name, number), float(number[1]) * _SUFFIXES[(number[2] or "").lower()])


def _without(name: str, found: re.Match[str]) -> str:
    """The name of a line: what is left of a result's name without its step or date."""
    start = re.sub(
        r"(?i)[\W_]*(step|ckpt|checkpoint|iter|epoch)?[\W_]*$", "", name[: found.start()]
    )
    return (start + name[found.end() :]).strip(" -_./")


def _lined_up(found: list[Place]) -> list[Place] | None:
    """The places if they differ. Names that share nothing else make one line."""
    if len({place.line for place in found}) == len(found):
        found = [Place("", place.at) for place in found]
    return found if len(set(found)) == len(found) > len({place.line for place in found}) else None


def _dates_in(names: Sequence[str]) -> list[Place] | None:
    found = []
    for name in names:
        if not (match := _DAY.search(name)):
            return None
        try:
            found.append(Place(_without(name, match), _midnight(date(*map(int, match.groups())))))
        except ValueError:
            return None
    return _lined_up(found)


def _numbers_in(names: Sequence[str]) -> list[Place] | None:
    """By the last number that differs among names that are otherwise the same."""
    numbers = [list(_NUMBER.finditer(name))[::-1] for name in names]
    for matches in zip(*numbers, strict=False):
        found = list(map(_step, names, matches))
        if len(set(found)) == len(found) > len({place.line for place in found}):
            return found
    return None


def _from_table(source: Source, names: Sequence[str], by: str | None) -> list[Place]:
    table = read_table(source, expect=[*_NAMES, *_STEPS, *_DATES])
    label = table.require(*_NAMES)
    column = table.require(*{"step": _STEPS, "date": _DATES, None: _STEPS + _DATES}[by])
    line = table.find(*(name for name in _LINES if table.find(name) != label))
    rows = {name.removesuffix(".db"): row for row, name in enumerate(table.text(label))}
    for name in names:
        if name.removesuffix(".db") not in rows:
            raise InputError(f"{table.name} has no row for {name!r} in its column {label!r}")
    table = table.take(rows[name.removesuffix(".db")] for name in names)
    ats: Sequence[float | datetime]
    if column == table.find(*_DATES):
        ats = [_midnight(day) for day in table.dates(column) if day]
    else:
        ats = table.numbers(column, levels=True).tolist()
    lines = table.text(line, optional=True) if line else [""] * len(names)
    if len(set(lines)) == len(lines):
        lines = [""] * len(names)
    return [Place(*pair) for pair in zip(lines, ats, strict=True)]
