"""The columns that say what each run is: its identity, its item's content, and who chose it."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adaptive.readers.contexts import optional_numbers
from adaptive.readers.roles import ABOUT, CHOSEN_BY
from adaptive.readers.run_table import StudyEstimate
from adaptive.readers.table import SourceTable

_DIGITS = 16  # of a hash that are kept
_EXPORT = ("subject", "trial", "seed", "told_at", "identity")  # every release's export has these


def content_hash(content: Any) -> str:
    text = json.dumps(content, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGITS]


def study_columns(result: Mapping[str, Any]) -> dict[str, Any]:
    """The columns for the runs that a study chose, from its result as JSON.

    A gate's value is a difference, so the subject's own score is taken from the summary.
    """
    summary, kind = result.get("summary") or {}, result.get("target") or "study"
    if "runs_left" in summary:
        trials, full_run = result["trials"], result["trials"] + summary["runs_left"]
        return {CHOSEN_BY[0]: kind, CHOSEN_BY[-2]: trials, CHOSEN_BY[-1]: full_run}
    if not (own := summary.get("score")):
        return {CHOSEN_BY[0]: kind}
    sizes = result.get("trials"), summary.get("full_trials")
    values = kind, own["value"], own["low"], own["high"], result.get("confidence"), *sizes
    return dict(zip(CHOSEN_BY, values, strict=True))


def is_export(table: SourceTable) -> bool:
    return all(map(table.find, _EXPORT))


def agent_column(table: SourceTable) -> str | None:
    """In an export, `model` is only what a server called itself, and `subject` is the agent."""
    name = table.role("agent")
    return "subject" if name not in table.renames and is_export(table) else name


def studies(table: SourceTable) -> list[StudyEstimate | None]:
    """The study that chose each row, if any did. The rows of one study share one object."""
    if not table.find(CHOSEN_BY[0]):
        unknown = StudyEstimate(kind="study", value=math.nan, low=math.nan, high=math.nan)
        return [unknown if is_export(table) else None] * len(table)
    figures = (optional_numbers(table, table.find(name)) for name in CHOSEN_BY[1:])
    rows = list(zip(table.text(CHOSEN_BY[0], optional=True), *figures, strict=True))
    found = {row: _study(count, *row) for row, count in Counter(rows).items() if row[0]}
    return [found.get(row) for row in rows]


def _study(rows: int, kind: str, *figures: float | None) -> StudyEstimate:
    value, low, high, confidence, trials, full_run = np.array(figures, float).tolist()
    whole = trials >= full_run and rows >= full_run
    return StudyEstimate(
        value=value,
        low=low,
        high=high,
        kind=kind,
        confidence=confidence,
        trials=trials,
        full_run=full_run,
        is_selective=kind != "contrast" and not whole,
    )


def part_of(table: SourceTable, rows: Sequence[int]) -> SourceTable:
    """Some of the rows. A study's estimate is for all of its rows, so a part of them loses it."""
    part = table.take(rows)
    if not table.find(CHOSEN_BY[1]):
        return part
    every = studies(table)
    keys = list(map(id, every))
    before, after = Counter(keys), Counter(keys[row] for row in rows)
    kinds, scores = (list(part.values(name)) for name in CHOSEN_BY[:2])
    for place, row in enumerate(rows):
        if (study := every[row]) and after[keys[row]] < before[keys[row]]:
            kinds[place], scores[place] = study.kind if study.is_selective else None, None
    return replace(part, columns={**part.columns, CHOSEN_BY[0]: kinds, CHOSEN_BY[1]: scores})


def cluster_column(table: SourceTable) -> str | None:
    """The column of the units that were sampled. An empty cell means the item alone."""
    name = table.find(*ABOUT["cluster"]) or table.role("family")
    return name if name and not table.missing(name).all() else None


def _texts(table: SourceTable, name: str | None) -> list[str]:
    """Cells as they are. An error may be a list or a record, and `False` says there was none."""
    cells = table.values(name) if name else ()
    gaps = table.missing(name) if name else ()
    return [
        "" if gap or cell is False else str(cell) for cell, gap in zip(cells, gaps, strict=True)
    ]


def ignorable(table: SourceTable) -> list[bool]:
    """Whether each row says that its error cannot depend on the outcome."""
    name = table.find("ignorable")
    return (table.scores(name, optional=True) == 1).tolist() if name else [False] * len(table)


def about(table: SourceTable, ids: Sequence[str]) -> dict[str, Any]:
    """The fields of `Runs` that say what each run is, for those that the table has."""
    found: dict[str, Sequence[Any]] = {
        field: _texts(table, table.find(*names)) for field, names in ABOUT.items()
    }
    if not found["content"] and all(map(table.find, names := ("input", "target"))):
        asked = zip(*(_texts(table, name) for name in names), strict=True)
        found["content"] = [content_hash([text.strip() for text in pair]) for pair in asked]
    found["content"] = [text if "+" in text else text[:_DIGITS] for text in found["content"]]
    if found["cluster"]:
        found["cluster"] = [name or item for name, item in zip(found["cluster"], ids, strict=True)]
    settings = {
        text: json.loads(text) for text in set(found["settings"]) if text[:9] == '{"model":'
    }
    found["settings"] = [settings.get(text, {}) for text in found["settings"]]
    found["study"] = studies(table)
    found["ignorable"] = ignorable(table)
    return {name: np.fromiter(values, object, len(values)) for name, values in found.items()}
