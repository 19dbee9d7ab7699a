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
    own = (result.get("summary") or {}).get("score") or {}
    bounds = [own.get(name) for name in ("value", "low", "high")]
    values = [
        result.get("target") or "study",
        *bounds,
        result.get("confidence"),
        result.get("trials"),
    ]
    return dict(zip(CHOSEN_BY, values if own else values[:1], strict=False))


def studies(table: SourceTable) -> list[StudyEstimate | None]:
    """The study that chose each row, if any did."""
    if not table.find(CHOSEN_BY[0]):
        return [StudyEstimate("study") if all(map(table.find, _EXPORT)) else None] * len(table)
    figures = (
        table.numbers(name, optional=True).tolist() for name in CHOSEN_BY[1:] if table.find(name)
    )
    rows = zip(table.text(CHOSEN_BY[0], optional=True), *figures, strict=True)
    return [StudyEstimate(*row) if row[0] else None for row in rows]


def cluster_column(table: SourceTable) -> str | None:
    """The column of the units that were sampled. An empty cell means the item alone."""
    if name := table.find(*ABOUT["cluster"]):
        return None if table.missing(name).all() else name
    return table.role("family")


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
