"""Makes one table of one or more logs, with a note on all that had to be decided."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from adaptive.core.errors import InputError
from adaptive.readers import cells
from adaptive.readers.logs.harbor import with_reward
from adaptive.readers.logs.harness_hashes import check_documents
from adaptive.readers.logs.log import Log, LoggedRun
from adaptive.readers.logs.settings import comparable, described, name_agents
from adaptive.readers.pairing import ItemNames
from adaptive.readers.records import from_records
from adaptive.readers.roles import ROLES
from adaptive.readers.table import EmptyTable, SourceTable, key

# Which runs are rows: those with a score, those with an error too, or the unscored as well.
Keep = Literal["scored", "errors", "all"]

_ROUNDING = 1e-6  # a tool's figure may have been summed in single precision


def _choose_scores(logs: Sequence[Log], wanted: str | None) -> list[str | None]:
    """Each log's score: the one wanted, or else the first that every log of its task has."""
    if wanted is not None:
        named = [
            next((name for name in log.score_names if key(name) == key(wanted)), None)
            for log in logs
        ]
        if any(named):
            return [name or wanted for name in named]
    shared: dict[str, list[str]] = {}
    for log in logs:
        if not log.has_headline:
            raise InputError(
                f"{log.path} has the scores {' and '.join(log.scores)}, and neither is the "
                "headline: name one as the score, with --score"
            )
        if log.score_names and log.scores:
            known = shared.get(log.task, log.scores)
            shared[log.task] = [name for name in known if name in log.scores]
    # A log in which every run ended in an error has no score of its own.
    failed = [all(run.error for run in log.runs.values()) for log in logs]
    return [
        next(iter(shared.get(log.task) or log.scores or ["score"]), None)
        if log.scores or lost
        else None
        for log, lost in zip(logs, failed, strict=True)
    ]


def _mean(runs: Collection[LoggedRun], score: str) -> float:
    """NaN if a score is not one from 0 to 1, which is refused when the column is read."""
    try:
        values = cells.scores([run.scores[score] for run in runs])
    except cells.CellError:
        return math.nan
    sizes = Counter(run.stratum for run in runs)
    return fmean(values, [1 / sizes[run.stratum] for run in runs]) if values else math.nan


def _scored(log: Log, score: str | None, withdrawn: Collection[str], keep: Keep) -> Log:
    """The log with only the runs that count, and notes on how its mean is not the tool's."""
    runs = {place: run for place, run in log.runs.items() if run.uuid not in withdrawn}
    notes, causes = list(log.notes), list(log.causes)
    if lost := len(log.runs) - len(runs):
        notes.append(f"left out {lost} samples that another log marks as invalidated")
        causes.append("invalidated samples are left out here")
    if score and score.partition(".")[0] == "perplexity":
        raise InputError(
            f"{log.path}: a perplexity is not a mean of scores, and has no range to be read in. "
            f"The log's scores are {', '.join(log.scores)}"
        )
    if score in log.score_notes:
        notes.append(log.score_notes[score])
    if score is None or keep == "all":
        return replace(log, runs=runs, notes=notes)
    kept = {place: run for place, run in runs.items() if not cells.is_empty(run.scores.get(score))}
    rows = {p: run for p, run in runs.items() if p in kept or (run.error and keep == "errors")}
    if lost := len(runs) - len(rows):
        why = "an error or no score" if keep == "scored" else "no score"
        notes.insert(0, f"left out {lost} of {len(runs)} samples, which have {why} (unscored)")
    if score in log.scores and (others := [name for name in log.scores if name != score]):
        notes.append(
            f"the score is {score!r}; for another, such as {others[0]!r}, name it as the score"
        )
    metric, theirs = log.reported.get(score, ("", math.nan))
    if abs(theirs - (ours := _mean(kept.values(), score))) > _ROUNDING:
        if len(set(Counter(str(run.item) for run in kept.values()).values())) > 1:
            causes.append("each run counts once here, and some items have more runs than others")
        notes.append(
            f"the log's own {metric} is {theirs:.4g}, and the mean score here is {ours:.4g}: "
            + ("; ".join(causes) or "that figure is not the plain mean of the scores in the file")
        )
    return replace(log, runs=rows, notes=notes)


def _drop_copies(logs: Sequence[Log], scores: Sequence[str | None]) -> list[str]:
    """Leave each run in the last log that has it. A retry or a new scoring copies runs."""
    holders: dict[Any, tuple[int, str]] = {}
    copies, changed = 0, Counter[tuple[int, int]]()
    for number, log in enumerate(logs):
        setup = log.model, log.task, *(repr(comparable(each)) for each in _settings(log))
        for place, run in list(log.runs.items()):
            if run.uuid is None:
                continue
            if (held := holders.get((setup, run.uuid))) is not None:
                earlier = logs[held[0]].runs.pop(held[1])
                copies += 1
                if earlier.scores.get(scores[held[0]] or "") != run.scores.get(
                    scores[number] or ""
                ):
                    changed[held[0], number] += 1
            holders[setup, run.uuid] = number, place
    notes = [f"{copies} samples are in two logs, as after a retry, and count once"] * (copies > 0)
    return notes + [
        f"{count} samples have different scores in {logs[first].path.name} and "
        f"{logs[last].path.name}. The scores of {logs[last].path.name} count; for the others, "
        "read that log alone"
        for (first, last), count in changed.items()
    ]


def _settings(log: Log) -> tuple[dict[str, Any], dict[str, Any]]:
    return log.model_settings, log.task_settings


def of_benchmark(source: Path, logs: Sequence[Log], benchmark: str) -> list[Log]:
    """The logs of one task, whichever package's name stands before it."""
    name = benchmark.rpartition("/")[2]
    if own := [replace(log, task=benchmark) for log in logs if log.task.rpartition("/")[2] == name]:
        return own
    tasks = ", ".join(dict.fromkeys(log.task for log in logs))
    raise EmptyTable(f"{source} has no log of {benchmark}, only of {tasks}")


def _name_items(logs: Sequence[Log]) -> tuple[list[dict[str, Any]], list[str]]:
    """For each log, the id of each run's item: one id for one item, in whichever log it is."""
    names: dict[str, ItemNames] = defaultdict(ItemNames)
    found = []
    for log in logs:
        own = {p: (run.fields.get("task_id", run.item), run.content) for p, run in log.runs.items()}
        ids = names[log.task].add([(str(name), content) for name, content in own.values()])
        found.append({p: ids.get((str(name), content), name) for p, (name, content) in own.items()})
    return found, [f"{task}: {note}" for task, own in names.items() for note in own.notes()]


def _notes(source: Path, logs: Sequence[Log]) -> list[str]:
    """A note that several logs share, as a group's many tasks do, is given once."""
    paths = defaultdict(set)
    for log in logs:
        for note in log.notes:
            paths[note].add(log.path)
    return [
        f"{min(own)}: {note}" if len(own) == 1 else f"{source}, in each of {len(own)} logs: {note}"
        for note, own in paths.items()
    ]


def _about(log: Log, score: str | None) -> dict[str, Any]:
    """The columns that are the same for all runs of a log."""
    model, task = described(log, score)
    return {
        "base_model": log.model,
        "eval_name": log.task,
        "task_version": task.get("task_version"),
        "eval_settings": json.dumps({"model": {"name": log.model, **model}, "task": task}),
        **({"epochs_reducer": log.reducer} if log.reducer else {}),
        **log.study,
    }


def _own_columns(
    run: LoggedRun, score: str | None, prefix: str, stratum: str | None
) -> dict[str, Any]:
    """What a run is. The tasks of a log are a fixed list, so a task is never a cluster."""
    family = next((run.fields[name] for name in ROLES["family"] if name in run.fields), None)
    cluster = run.cluster or family
    unscored = score is not None and cells.is_empty(run.scores.get(score))
    return {
        "run_id": run.uuid or run.label,
        "item_hash": run.content,
        "item_cluster": None if cluster is None else f"{prefix}{cluster}",
        **({"item_stratum": run.stratum or stratum} if run.stratum or stratum else {}),
        **({"error": run.error} if run.error and unscored else {}),
    }


def from_logs(
    source: Path, logs: Sequence[Log], score: str | None = None, *, keep: Keep = "scored"
) -> SourceTable:
    """A row for each run that is kept. `score` replaces the harness's headline."""
    # A log's name starts with its date, and `inspect score` adds "-scored" to that of its copy.
    logs = sorted(with_reward(logs, score), key=lambda log: (log.path.parent, log.path.stem))
    check_documents(logs)
    scores = _choose_scores(logs, score)
    withdrawn = {uuid for log in logs for uuid in log.withdrawn}
    logs = [_scored(log, name, withdrawn, keep) for log, name in zip(logs, scores, strict=True)]
    notes = _notes(source, logs)
    decided = _drop_copies(logs, scores)
    used = [(log, name) for log, name in zip(logs, scores, strict=True) if log.runs]
    if not used:
        raise InputError("; ".join([f"{source}: no scored samples", *notes]))
    agents, apart = name_agents(used)
    owners, read = defaultdict(set), defaultdict(set)
    items, renamed = _name_items([log for log, _ in used])
    decided += renamed
    for (log, name), ids in zip(used, items, strict=True):
        read[log.task].add(name)
        for item in ids.values():
            owners[str(item)].add(log.task)
    if clash := any(len(tasks) > 1 for tasks in owners.values()):
        decided.append("evals share sample ids, so each task id starts with its eval's name")
    decided += [
        f"the logs of {task} have no score in common, so each is read for its own"
        for task, names in read.items()
        if len(names) > 1
    ]
    rows = []
    # A batch with as many documents from each task does not show how its group weighs them.
    strata = {log.task: log.stratum for log, _ in used if log.stratum}
    whole = {
        (agent, log.task) for (log, _), agent in zip(used, agents, strict=True) if not log.study
    }
    for (log, name), named, ids in zip(used, agents, items, strict=True):
        agent = f"{named} (study)" if log.study and (named, log.task) in whole else named
        shared, prefix = _about(log, name), f"{log.task}/" * (len(read) > 1)
        if log.metric and not score:  # whoever names a score asks for its mean
            shared["eval_metric"] = log.metric
        for place, run in log.runs.items():
            row = {"agent": agent, "task_id": run.item, "task_family": log.task}
            row |= (
                run.fields
                | run.scores
                | run.columns
                | _own_columns(run, name, prefix, strata.get(log.task))
                | shared
            )
            row |= {"agent": agent, "task_id": ids[place]}
            if name is not None:
                row["score"] = run.scores.get(name)
            if clash:
                row["task_id"] = f"{log.task}/{row['task_id']}"
            where = place if log.path == source else f"{log.path.relative_to(source)}, {place}"
            rows.append((where, row))
    notes += [f"{source}: {note}" for note in (*apart, *decided)]
    return replace(from_records(str(source), rows), notes=notes)
