"""Other tools' logs as run tables: Inspect's logs and lm-evaluation-harness's sample files."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError
from adaptive.readers.binary import damage
from adaptive.readers.files import parse_json, read_text
from adaptive.readers.records import from_records
from adaptive.readers.table import Table

SAMPLE_FILE = re.compile(r"samples_(?P<task>.+?)(?:_(?P<date>\d{4}-\d\d-\d\dT[\d.-]*\d))?\.jsonl")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # any other value is kept, and refused if read


@dataclass
class Log:
    """One file's runs, by their place in it. `setup` is what defines the agent beside its model."""

    path: Path
    agent: str
    task: str
    setup: str = ""
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def _flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The single values of a mapping, those of inner mappings under names such as "a.b"."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{name}.")
        elif not isinstance(value, list):
            flat[f"{prefix}{name}"] = value
    return flat


def _choose_score(log: Log, names: Iterable[str]) -> None:
    """Copy the first of the log's scores to the column `score`, and name the others."""
    first, *others = list(names) or [""]
    for run in log.runs.values():
        run["score"] = run.get(first)
    if others:
        log.notes.append(
            f"{log.path}: the score is {first!r}; for another, such as {others[0]!r}, "
            f"rename that column to score"
        )


def is_inspect_log(document: Any) -> bool:
    about = document.get("eval") if isinstance(document, dict) else None
    return isinstance(about, dict) and "model" in about and "task" in about


def inspect_log(path: Path, document: dict[str, Any]) -> Log:
    """A row for each sample and epoch. A sample that ended in an error is not a failure."""
    with damage(path, "Inspect log"):
        about, plan = document["eval"], document.get("plan") or {}
        setup = json.dumps([plan.get("steps"), about.get("model_args")], sort_keys=True)
        log = Log(path, str(about["model"]), str(about["task"]), setup)
        samples = {(s["id"], s["epoch"]): s for s in document.get("samples") or ()}
        names: dict[str, None] = {}
        for (sample_id, epoch), sample in samples.items():
            if sample.get("error") or not sample.get("scores"):
                continue
            scores = _flatten({name: score["value"] for name, score in sample["scores"].items()})
            names |= dict.fromkeys(scores)
            usage = list((sample.get("model_usage") or {}).values())
            prices = [entry.get("total_cost") for entry in usage]
            log.runs[f"sample {sample_id} (epoch {epoch})"] = {
                "agent": log.agent,
                "task_id": sample_id,
                "task_family": log.task,
                **_flatten(sample.get("metadata") or {}),
                **{name: _GRADES.get(value, value) for name, value in scores.items()},
                "epoch": epoch,
                "run_id": sample.get("uuid"),
                "total_tokens": sum(entry.get("total_tokens", 0) for entry in usage) or None,
                "generation_cost": sum(prices) if prices and None not in prices else None,
            }
    if lost := len(samples) - len(log.runs):
        log.notes.append(
            f"{path}: left out {lost} of {len(samples)} samples, which have an error or no score"
        )
    if (status := document.get("status", "started")) != "success":
        log.notes.append(f"{path}: the eval did not finish; its status is {status!r}")
    _choose_score(log, names)
    return log


def is_harness_sample(record: Any) -> bool:
    return isinstance(record, dict) and {"doc_id", "doc", "resps"} <= record.keys()


def _harness_model(path: Path, stamp: str | None) -> str:
    """Sample files name no model. The results file beside them does, and so does their folder."""
    results = path.with_name(f"results_{stamp}.json")
    about = parse_json(read_text(results), results) if results.is_file() else {}
    return str(about.get("model_name") or path.resolve().parent.name)


def harness_log(path: Path, records: Iterable[tuple[int, Any]]) -> Log:
    """A row for each document. The file has one for each filter too: those become columns."""
    named = SAMPLE_FILE.match(path.name)
    names: dict[str, None] = {}
    places: dict[Any, str] = {}
    with damage(path, "lm-evaluation-harness sample file"):
        task = named["task"] if named else path.stem
        log = Log(path, _harness_model(path, named["date"] if named else None), task)
        for row, record in records:
            if not is_harness_sample(record) or "metrics" not in record:
                raise InputError(
                    f"{path}, row {row}: a sample needs doc_id, doc, resps and metrics"
                )
            run = log.runs.setdefault(
                places.setdefault(record["doc_id"], f"row {row}"),
                {"task_id": f"{task}/{record['doc_id']}", "task_family": task}
                | _flatten(record["doc"])
                | {"agent": log.agent},
            )
            suffix = "" if record.get("filter", "none") == "none" else f".{record['filter']}"
            scores = _flatten({f"{name}{suffix}": record.get(name) for name in record["metrics"]})
            if repeated := [name for name in scores if name in names and name in run]:
                raise InputError(f"{path}, row {row}: a second {repeated[0]!r} for one document")
            names |= dict.fromkeys(scores)
            run |= scores
    _choose_score(log, names)
    return log


def from_logs(source: Path, logs: list[Log]) -> Table:
    """One table of several logs, with notes on whatever had to be decided to join them."""
    notes = [note for log in logs for note in log.notes]
    owners, setups = defaultdict(set), defaultdict(set)
    for log in logs:
        setups[log.agent, log.task].add(log.setup)
        for run in log.runs.values():
            owners[str(run["task_id"])].add(log.task)
    if clash := any(len(tasks) > 1 for tasks in owners.values()):
        notes.append(
            f"{source}: evals share sample ids, so each task id starts with its eval's name"
        )
    notes += [
        f"{source}: the logs of {agent} on {task} differ in solver or model arguments, "
        f"and are pooled as one agent"
        for (agent, task), found in setups.items()
        if len(found) > 1
    ]
    rows: dict[Any, tuple[int | str, Any]] = {}
    for log in logs:
        for place, run in log.runs.items():
            where = place if log.path == source else f"{log.path.relative_to(source)}, {place}"
            task_id = f"{log.task}/{run['task_id']}" if clash else run["task_id"]
            # A retried eval copies the finished samples of the first attempt, with their ids.
            rows[run.get("run_id") or where] = where, run | {"task_id": task_id}
    if copies := sum(len(log.runs) for log in logs) - len(rows):
        notes.append(
            f"{source}: {copies} samples are in two logs, as after a retry, and count once"
        )
    if not rows:
        raise InputError("; ".join([f"{source}: no scored samples", *notes]))
    return replace(from_records(str(source), rows.values()), notes=notes)
