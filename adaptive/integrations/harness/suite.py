"""Several tasks as one pool. An item's id is its task's name, a slash and its sample's id."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.core.errors import InputError
from adaptive.integrations.harness.part import GROUP, Part
from adaptive.readers import Runs, load_runs
from adaptive.readers.sources import read_logs
from adaptive.study.gating import study_items

BY = "benchmark"  # the items' column that names the task
WEIGHT = "weight"  # and that of their weights within it, if any task has groups


def name_parts(parts: Sequence[Part]) -> None:
    for part in parts:
        part.name = part.title.rpartition("/")[2]
        part.prefix = f"{part.name}/"
    name, count = Counter(part.name for part in parts).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} of the tasks are called {name!r}: give each its own name")


def items_of(parts: Sequence[Part]) -> dict[str, list[Any]]:
    """A task without families is one family, if another task has any."""
    items: dict[str, list[Any]] = {"task_id": [], "runs": [], BY: [], "task_family": []}
    for part in parts:
        size, families = len(part.contents), part.items.get("task_family")
        items["task_id"] += part.ids
        items["runs"] += part.items["runs"]
        items[BY] += [part.name] * size
        items["task_family"] += [f"{part.name}/{f}" for f in families or ()] or [part.name] * size
    if items["task_family"] == items[BY]:
        del items["task_family"]
    if any(part.group for part in parts):
        items[WEIGHT] = [weight for part in parts for weight in _weights(part)]
    return items


def _weights(part: Part) -> list[float]:
    """Those by which the task's mean is the mean of its groups' means."""
    sizes = Counter(groups := part.items.get(GROUP, part.ids))
    return [1 / sizes[group] for group in groups]


def contents(parts: Sequence[Part]) -> Runs:
    """The items as a table of runs, which a baseline's can be aligned with."""
    return _joined([study_items(p.ids, [*p.contents.values()], p.version, p.title) for p in parts])


def earlier_runs(
    parts: Sequence[Part], own: Collection[object], path: Path, notes: list[str]
) -> Runs | None:
    """The tasks' runs in logs, a table or a journal, under the suite's ids."""
    if read_logs(path) is None:
        return _of_table(parts, parts[0].request.reading.of(path))
    tables = ((part, part.history(own).read(path, notes)) for part in parts)
    found = [
        _within(load_runs(table, skip_incomplete=True), part.name)
        for part, table in tables
        if table is not None
    ]
    return _joined(found) if found else None


def _of_table(parts: Sequence[Part], source: Any) -> Runs:
    """A row names its item by the suite's id, or by its sample's id and its benchmark."""
    runs = load_runs(source, skip_incomplete=True)
    column = runs.table and runs.table.find(BY, "eval_name")
    if not (runs.table and column) or {name for p in parts for name in p.ids} & set(runs.task):
        return runs
    return _within(runs, np.array([n.rpartition("/")[2] for n in runs.table.text(column)], object))


def _within(runs: Runs, name: Any) -> Runs:
    """Two tasks may have the same ids and clusters. The suite's weights replace a log's strata."""
    own: dict[str, Any] = {
        label: name + "/" + getattr(runs, label) for label in ("task", "family", "cluster")
    }
    return replace(runs, **own, stratum=np.empty(0, object))


def _joined(tables: Sequence[Runs]) -> Runs:
    columns: dict[str, Any] = {
        each.name: np.concatenate([getattr(runs, each.name) for runs in tables])
        for each in fields(Runs)
        if isinstance(getattr(tables[0], each.name), np.ndarray)
    }
    notes = list(dict.fromkeys(note for runs in tables for note in runs.notes))
    return replace(tables[0], **columns, notes=notes, table=None)
