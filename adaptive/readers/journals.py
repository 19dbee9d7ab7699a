"""A study's trials as a table, with the columns that say what each run is."""

import json
from dataclasses import replace
from typing import Any

from adaptive.core.errors import InputError
from adaptive.core.reading import NO_COUNTS, Reading
from adaptive.core.stop import Stop
from adaptive.core.trial import Record
from adaptive.ledger.snapshot import Snapshot
from adaptive.readers.about import study_columns
from adaptive.readers.logs.settings import comparable
from adaptive.readers.records import from_records
from adaptive.readers.roles import ABOUT
from adaptive.readers.table import SourceTable


def item_columns(record: Record) -> dict[str, Any]:
    """The item's content, cluster and stratum, as far as its or the outcome's data hold them."""
    sources = record.outcome.data, record.trial.item and record.trial.item.data
    names = [ABOUT[field][0] for field in ("content", "cluster", "stratum")]
    return {n: data[n] for data in sources if isinstance(data, dict) for n in names if data.get(n)}


def study_table(study: Snapshot, *, errors: bool = True, named: bool = True) -> SourceTable:
    """A row for each trial: its item, context and score, and the plain values of their `data`.

    Trials with one seed share a fresh item. With `named`, a column names the subject.
    """
    place, result = study.journal or "the study", study.result()
    if not result.trials:
        raise InputError(f"{place} has no scored trial yet")
    identity = result.identity
    name = identity.name or identity.subject.get("model") or (study.journal and study.journal.stem)
    task = comparable({**identity.task, "prompt": identity.prompt, "scorer": identity.scorer})
    shared = {
        **({"agent": str(name or "study")} if named else {}),
        "eval_name": identity.task.get("name"),
        "task_version": identity.task.get("version"),
        "eval_settings": json.dumps({"model": comparable(identity.subject), "task": task}),
        **study_columns(result.model_dump(mode="json")),
    }
    rows = (
        (f"trial {record.trial.id}", shared | _row(record, study.stop))
        for record in study.records
        if errors or record.outcome.score is not None
    )
    return replace(from_records(str(place), rows), reading=Reading(count_column=NO_COUNTS))


def _row(record: Record, stop: Stop) -> dict[str, Any]:
    trial, outcome, item = record.trial, record.outcome, record.trial.item
    row: dict[str, Any] = {}
    for data in (item.data if item else None, outcome.data):
        if isinstance(data, dict):
            row |= {key: cell for key, cell in data.items() if not isinstance(cell, dict | list)}
    row["task_id"] = row["item"] = item.id if item else str(trial.seed)
    if item and item.family:
        row["family"] = item.family
    row["run_id"] = row.get("uuid") or f"{trial.id}@{record.at}"
    if outcome.score is None:
        row |= {"error": outcome.error or "error", "ignorable": not stop.counts_both_ways(outcome)}
    return row | {"cost": outcome.cost} | trial.context | {"score": outcome.score}
