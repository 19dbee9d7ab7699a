"""The columns that say what each run is: its identity, its item's content, and who chose it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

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
    """The study that chose each row, if any did."""
    if not table.find(CHOSEN_BY[0]):
        return [StudyEstimate("study") if is_export(table) else None] * len(table)
    figures = (
        table.numbers(name, optional=True).tolist() for name in CHOSEN_BY[1:] if table.find(name)
    )
    rows = zip(table.text(CHOSEN_BY[0], optional=True), *figures, strict=True)
    return [StudyEstimate(*row) if row[0] else None for row in rows]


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
    found["content"] = [text[:_DIGITS] for text in found["content"]]
    if found["cluster"]:
        found["cluster"] = [name or item for name, item in zip(found["cluster"], ids, strict=True)]
    settings = cache(lambda text: json.loads(text) if text.startswith('{"model": ') else {})
    found["settings"] = list(map(settings, found["settings"]))
    found["study"] = studies(table)
    found["ignorable"] = ignorable(table)
    return {name: np.fromiter(values, object, len(values)) for name, values in found.items()}
