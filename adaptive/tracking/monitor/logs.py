"""Takes scored production logs into a monitor. A row counts once, however often it is read."""

import hashlib
import math
import zlib
from collections import Counter, deque
from collections.abc import Sequence
from datetime import UTC, datetime, time
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from scipy.special import expit, logit

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.interval import Interval
from adaptive.core.trial import Outcome
from adaptive.kinds.abilities import prediction
from adaptive.kinds.design import Design
from adaptive.ledger.snapshot import Snapshot
from adaptive.readers import Runs, Source, SourceTable, as_trials, read_table
from adaptive.readers.about import content_hash
from adaptive.readers.contexts import read_contexts
from adaptive.readers.roles import NAMES, ROLES
from adaptive.readers.runs import runs_of
from adaptive.stats.detector import expected_from
from adaptive.stats.hull import hull
from adaptive.study.baseline import one_agent
from adaptive.study.study import Study
from adaptive.tracking.monitor.rows import LogRow, already_counted

_TIMES = ("time", "timestamp", "told_at", "completed_at", "created_at", "datetime", "ts", "date")
_REQUESTS = ("request_id", "trace_id", "response_id")  # like a run_id, never used twice
_ROTATIONS = 24  # earlier files that are looked for in an archive of the latest day
_MOMENTS = TypeAdapter(list[datetime])
_Z = 1.96  # an expectation's interval is a 95% one


def read_rows(source: Source, design: Design) -> SourceTable:
    """The rows, errors too, with the axes' columns under the axes' names."""
    names = [axis.name for axis in design.axes]
    table = as_trials(
        read_table(source, expect=[*NAMES, *names, *_TIMES], keep="errors"), used=names
    )
    lengths = table.role("minutes")
    table = table.renamed({name: lengths for name in names if lengths and name in ROLES["minutes"]})
    needed = filter(None, [*map(table.find, names), table.find(*_TIMES)])
    unplaced = np.any([np.zeros(len(table), bool), *map(table.missing, needed)], axis=0)
    return table.take(np.flatnonzero(~(unplaced & table.missing(table.score_column()))))


def has_axes(table: SourceTable, design: Design) -> bool:
    return bool(design.axes) and all(table.find(axis.name) for axis in design.axes)


def as_runs(table: SourceTable, agent: str | None = None) -> Runs:
    """The runs, or those of one `agent`. A production log need not name its items."""
    table = table if agent is None else one_agent(table, agent)
    item = table.find(*ROLES["task"])
    ids = table.text(item, optional=True) if item else [""] * len(table)
    return runs_of(table, ids, table.score_column())


def mean_of(runs: Runs, ignore_errors: Sequence[str]) -> Interval[float]:
    """What earlier runs lead one to expect. If a study chose them, that is its estimate."""
    if study := runs.estimate():
        return study.of_subject(0.95)
    scores, errors = runs.scored().score, int(runs.counts_both_ways(ignore_errors).sum())
    total = float(scores.sum())
    cases = (expected_from(total + passed, len(scores) + errors) for passed in (0, errors))
    return hull(expected_from(total, len(scores)), *cases)


def overall(baseline: Snapshot) -> Interval[float]:
    """The score expected on new items like the baseline's. With axes, that of its own trials."""
    scores = [r.outcome.score for r in baseline.records if r.outcome.score is not None]
    own, pool = baseline.own_estimate(0.95), baseline.design.pool
    if baseline.design.axes or not pool or own.value is None:
        return expected_from(fmean(scores) * len(scores), len(scores))
    # The suite is a sample of such items, and the study may have run only a part of it.
    spread = max(own.value * (1 - own.value), 1 / len(pool.items))
    count = 1 / (1 / len(pool.items) + (own.width / 2 / _Z) ** 2 / spread)
    return expected_from(own.value * count, count)


def predictions(table: SourceTable, baseline: Snapshot) -> list[Interval[float] | None]:
    """The baseline's curve at each row, so that harder traffic is not taken for a worse subject.

    A row outside the range that the baseline tested has none.
    """
    axes = baseline.design.axes
    if not has_axes(table, baseline.design):
        missing = next(axis.name for axis in axes if not table.find(axis.name))
        raise InputError(
            f"{table.name} has no column {missing!r}, so the baseline's curve says nothing of its "
            "rows. Add the column, or give earlier logs as the baseline."
        )
    # No curve is known better than a rate of as many trials, though a full run's interval says so.
    least = 2 * _Z / math.sqrt(len(baseline.records))

    @cache
    def predict(*values: float | str) -> Interval[float] | None:
        context: Context = {axis.name: value for axis, value in zip(axes, values, strict=True)}
        found = baseline.bounded(lambda measure: prediction(measure, context, 0.95))
        low, high = expit(logit(found.p) + np.array([-least, least])).tolist()
        expected = Interval(found.p, min(found.low, low), max(found.high, high))
        return None if found.extrapolated else expected

    ends = {"low": -math.inf, "high": math.inf, "levels": None}
    unbounded = [axis.model_copy(update=ends) if axis.numeric else axis for axis in axes]
    return [predict(*context.values()) for context in read_contexts(table, unbounded)]


def _times(table: SourceTable) -> list[float] | None:
    """Seconds since the epoch. A time with no zone is UTC."""
    if not (name := table.find(*_TIMES)):
        return None
    try:
        moments = _MOMENTS.validate_python(table.text(name))
    except ValidationError:
        moments = []
    if not moments or min(moment.year for moment in moments) < 1990:  # a number that is no epoch
        if table.is_numeric(name) and table.numbers(name).min() < 10_000:
            return None  # a duration
        moments = [datetime.combine(day, time()) for day in table.dates(name) if day]
    return [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in moments]


def _format_2_keys(table: SourceTable, *, timed: bool) -> list[str]:
    """There, a row with a time is known by its cells, and one without by all rows up to it."""
    keys: list[str] = []
    repeats: Counter[str] = Counter()
    names = sorted(table.columns)
    for cells in zip(*(table.columns[name] for name in names), strict=True):
        # A column that only later rows fill must not make the earlier ones new.
        filled = [pair for pair in zip(names, cells, strict=True) if pair[1] not in (None, "")]
        repeats[text := repr(filled)] += 1
        context = repeats[text] if timed else keys[-1:]
        keys.append(hashlib.sha256(f"{context} {text}".encode()).hexdigest()[:20])
    return keys


def _rows(table: SourceTable, runs: Runs, design: Design) -> list[LogRow]:
    times: Sequence[float | None] = _times(table) or [None] * len(table)
    contexts = [  # by value, since saving a file again can respell a number
        table.numbers(name, optional=True).tolist()
        if table.is_numeric(name)
        else table.text(name, optional=True)
        for name in filter(None, (table.find(axis.name) for axis in design.axes))
    ]
    request = table.find(*_REQUESTS)
    own = table.text(request, optional=True) if request else runs.run
    places = zip(times, runs.task, *contexts, strict=True)
    rows = []
    for row, (place, score) in enumerate(zip(places, runs.score.tolist(), strict=True)):
        filled = ((name, cells[row]) for name, cells in table.columns.items())
        hashes = (zlib.crc32(ascii(pair).encode()) for pair in filled if pair[1] not in (None, ""))
        rows.append(
            LogRow(
                place=content_hash(place)[:10],
                score=score if not math.isnan(score) else -1 if runs.error[row] else None,
                cells=" ".join(sorted(f"{each % 16**5:x}" for each in hashes)),
                at=times[row],
                run=own[row] and content_hash([own[row], place]),
            )
        )
    return rows


def _counted(study: Study, table: SourceTable, rows: list[LogRow]) -> set[int]:
    """The rows that an earlier reading has counted. This reading is noted for the next."""
    last: list[LogRow] = []
    replaced: deque[list[LogRow]] = deque(maxlen=_ROTATIONS)
    for reading in study.notes:
        if reading["kept"] < len(last):
            replaced.append(last.copy())
        last[reading["kept"] :] = (LogRow(*row) for row in reading["rows"])
    stored: list[Any] = [record.outcome.data for record in study.records]
    taken = [
        LogRow(
            data["place"],
            -1 if (s := record.outcome.score) is None else s,
            "",
            data["at"],
            data["run"],
        )
        for record, data in zip(study.records, stored, strict=True)
        if "place" in data
    ]
    found, guesses = already_counted(rows, [*replaced, last], taken)
    table.notes.extend(f"{table.name}: {guess}" for guess in guesses)
    if known := {data["row"] for data in stored if "row" in data}:
        scored = [number for number, row in enumerate(rows) if row.score not in (None, -1)]
        keys = _format_2_keys(table.take(scored), timed=rows[0].at is not None)
        found |= {number for number, key in zip(scored, keys, strict=True) if key in known}
    if rows != last:
        kept = int(np.argmin([*(a == b for a, b in zip(last, rows, strict=False)), False]))
        study.note({"kept": kept, "rows": [list(row) for row in rows[kept:]]})
    return found


def take_in(
    study: Study,
    table: SourceTable,
    design: Design,
    expected: Sequence[Interval[float] | None] | None,
) -> int:
    """Add the rows that are new, in the order of time. Returns their number."""
    runs = as_runs(table)
    if not expected and runs.is_selective:
        raise InputError(
            f"a study chose the runs of {table.name}, so they are no sample of the traffic"
        )
    rows = _rows(table, runs, design)
    if waiting := sum(row.score is None for row in rows):
        table.notes.append(
            f"{table.name}: left out {waiting:,} of {len(table):,} rows, until they have a score "
            "or an error"
        )
    if expected and (outside := sum(entry is None for entry in expected)):
        table.notes.append(
            f"{table.name}: left out {outside:,} of {len(table):,} rows, which lie outside the "
            "range that the baseline tested"
        )
    with study.batch():
        counted = _counted(study, table, rows)
        new = [
            number
            for number, row in enumerate(rows)
            if number not in counted
            and row.score is not None
            and (not expected or expected[number])
        ]
        for number in sorted(new, key=lambda number: rows[number].at or 0):
            place, score, _, at, run = rows[number]
            own = list(expected[number] or ()) if expected else None
            data = {"place": place, "at": at, "run": run, "expected": own}
            error = {"error": runs.error[number], "ignorable": runs.ignorable[number] or None}
            study.add({}, Outcome(**(error if score == -1 else {"score": score}), data=data))
    return len(new)
