"""Tables of counts: a row is a block of trials, with their number and their successes or rate."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from adaptive.core.reading import NO_COUNTS
from adaptive.readers import cells, roles
from adaptive.readers.records import check_size
from adaptive.readers.table import SourceTable, key

Floats = NDArray[np.float64]
Taken = Collection[str | None]

_LOOKED_AT = 20  # rows
_GOLDEN = (5**0.5 - 1) / 2  # the fractional parts of its multiples spread evenly over (0, 1)


def _free(table: SourceTable, names: Collection[str], taken: Taken) -> str | None:
    """The first of these columns that has no other use, and holds numbers if only in part."""
    found = (name for name in map(table.find, names) if name and name not in taken)
    return next((name for name in found if _counts(table, name)), None)


def _counts(table: SourceTable, name: str) -> bool:
    """A slip in a column with a clear name is an error, and does not turn blocks into trials."""
    first = table.values(name)[:_LOOKED_AT]
    if _among(name, roles.TOTALS):
        return any(cells.all_numbers([cell]) for cell in first)
    if _among(name, roles.PROPORTIONS) and any("%" in str(cell) for cell in first):
        return True
    return table.is_numeric(name)


def _among(name: str, names: Collection[str]) -> bool:
    return key(name) in map(key, names)


def _total_column(table: SourceTable, taken: Taken) -> str | None:
    if named := table.reading.count_column:
        return None if named == NO_COUNTS else table.require(named)
    if not table.find("yes"):  # alone, "No" is a running number
        taken = {*taken, table.find("no")}
    return _free(table, (*roles.TOTALS, *roles.LOOSE_TOTALS, *roles.FAILURES), taken)


def with_count_score(table: SourceTable, taken: Taken) -> SourceTable | None:
    """The table with its successes or proportions as the score, if it has those and a total."""
    name = _total_column(table, taken) and _free(table, roles.SUCCESSES + roles.PROPORTIONS, taken)
    if not name:
        return None
    table = table.renamed({"score": name})
    if _among(name, roles.PERCENTAGES) and table.is_numeric(name) and not table.reading.scale:
        values = table.numbers(name, optional=True)
        if (values > 1).any():
            table.refuse(name, values > 100, "is not a percentage")
            return replace(table, columns={**table.columns, "score": (values / 100).tolist()})
    return table


def from_counts(table: SourceTable, score: str, taken: Taken) -> SourceTable:
    """A row for each trial of each block. A table that is not one of counts comes back as it is."""
    total = _total_column(table, {*taken, score})
    if not total or not (blocks := _blocks(table, score, total)):
        return table
    wins, totals = blocks
    totals = np.where(np.isnan(wins), np.minimum(totals, 1), totals)  # one row says it is missing
    check_size(f"{table.name}, as trials", int(totals.sum()), len(table.columns))
    rows, scores = _interleaved(wins, totals.astype(np.intp))
    changed = {score: scores.tolist()}
    for cost in filter(None, map(table.find, roles.RUN_COSTS)):
        if cost not in (score, total) and table.is_numeric(cost):
            changed[cost] = (table.numbers(cost, optional=True)[rows] / totals[rows]).tolist()
    trials = table.take(rows)
    trials.notes.append(
        f"{table.name}: read {len(table):,} rows as counts of {len(trials):,} trials, from "
        f"{table.renames.get(score, score)!r} and {total!r}; they have no order in which to look "
        f"for drift. If each row is one trial, give --count-column {NO_COUNTS}"
    )
    return replace(trials, columns={**trials.columns, **changed}, unordered=True)


def _blocks(table: SourceTable, score: str, total: str) -> tuple[Floats, Floats] | None:
    """Each row's successes and trials, if the user or the names and values say it is a block."""
    reading, own = table.reading, table.renames.get(score, score)
    graded = reading.graded
    numeric = table.is_numeric(score)
    values = (table.numbers if numeric else table.scores)(score, optional=True)
    whole, above_one = not (values % 1 > 0).any(), bool((values > 1).any())
    named, clear = bool(reading.count_column), _among(total, roles.TOTALS)
    counted = _among(own, roles.SUCCESSES) and numeric and not graded
    if whole and above_one and (named or counted):
        totals = _whole(table, total)
        if _among(total, roles.FAILURES):
            totals = totals + np.nan_to_num(values)
        table.refuse(score, (values < 0) | (values > totals), f"is not from 0 to its {total!r}")
        return values, totals
    if _among(total, roles.FAILURES) or ((above_one or (graded and not clear)) and not named):
        return None
    if not named and not _are_rates(table, score, total, values, sure=clear):
        if (clear or counted or not whole) and (table.numbers(total, optional=True) > 1).any():
            table.notes.append(
                f"{table.name}: read each row as one trial. If {total!r} is a row's number of "
                f"trials, give --count-column {total}"
            )
        return None
    totals, values = _whole(table, total), table.scores(score, optional=True)
    # Beside a frequency, as in (correct, count) = (1, 30), the 1 is the outcome of all 30.
    if whole and counted and not _among(total, ("n", "count", "frequency")):
        return np.minimum(values, totals), totals
    return _successes(values, totals), totals


def _are_rates(table: SourceTable, score: str, total: str, rates: Floats, *, sure: bool) -> bool:
    """Whether scores from 0 to 1 are those of blocks. `sure` says that the total's name is."""
    has_items = bool(table.role("task"))
    if not (rates % 1 > 0).any():
        # With passes and failures alone, the total may be a setting or a running number.
        others = [table.values(name) for name in table.names if name not in (score, total)]
        distinct = len(set(map(repr, zip(*others, strict=True)))) == len(table)
        running = (np.diff(table.numbers(total, optional=True)) == 1).all()
        return sure and distinct and not (has_items or running)
    if sure:
        return True
    totals = table.numbers(total, optional=True)
    if has_items or not ((totals % 1 == 0) & (totals > 0)).all():
        return False
    return not (_successes(rates, totals) % 1 > 0).any()


def _whole(table: SourceTable, column: str) -> Floats:
    totals = table.numbers(column, nonnegative=True)
    table.refuse(column, totals % 1 > 0, "is not a whole number of trials")
    return totals


def _successes(rates: Floats, totals: Floats) -> Floats:
    """rates × totals, made whole where that changes the rate by no more than its rounding."""
    places = next((n for n in range(1, 6) if not (abs(rates - rates.round(n)) > 1e-9).any()), 6)
    wins = rates * totals
    return np.where(abs(wins - wins.round()) <= 0.5001 * totals / 10**places, wins.round(), wins)


def _interleaved(wins: Floats, totals: NDArray[np.intp]) -> tuple[NDArray[np.intp], Floats]:
    """Each trial's block and score, with every block's passes and failures spread over the whole.

    So the order shows no drift. What is left of a fractional sum is one trial's partial credit.
    """
    rows = np.repeat(np.arange(len(totals)), totals)
    number = np.arange(len(rows)) - (np.cumsum(totals) - totals)[rows]
    scores = np.clip(wins[rows] - number, 0, 1)
    passes = np.ceil(np.nan_to_num(wins))[rows]
    failed = number >= passes
    offset = (2 * rows + failed + 1) * _GOLDEN % 1
    place = (number - failed * passes + offset) / np.where(failed, totals[rows] - passes, passes)
    order = np.argsort(place, kind="stable")
    return rows[order], scores[order]
