"""Hands trials to a harness that runs a batch of items, and reads their outcomes from its log."""

import json
import math
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adaptive.core.errors import InputError
from adaptive.core.identity import differences
from adaptive.core.pool import Item
from adaptive.core.reading import Reading
from adaptive.core.trial import Outcome, Trial
from adaptive.readers import SourceTable
from adaptive.readers.logs import Log, from_logs
from adaptive.readers.logs.settings import described
from adaptive.readers.roles import RUN_COSTS
from adaptive.readers.runs import column, open_table
from adaptive.readers.sources import read_logs
from adaptive.readers.trials import as_trials
from adaptive.study.study import Study

if TYPE_CHECKING:
    from adaptive.server.client import RemoteStudy


def check_items(items: Sequence[Item] | None, lm_eval: bool) -> None:
    """Refuse a study whose trials cannot be given as ids."""
    if not items:
        raise InputError("the study has no items, so its trials have no ids to give")
    for item in items if lm_eval else ():
        task, _, number = item.id.rpartition("/")
        if not (task and number.isdecimal()):
            raise InputError(f"lm-eval needs ids such as gsm8k/17, TASK/DOC_ID, not {item.id!r}")


def as_ids(trials: Sequence[Trial], lm_eval: bool) -> str:
    """An id on each line, or the JSON that lm-evaluation-harness takes as `--samples`."""
    ids = [trial.item.id for trial in trials if trial.item]
    if not lm_eval:
        return "\n".join(ids)
    tasks = defaultdict(set)
    for name in ids:
        task, _, number = name.rpartition("/")
        tasks[task].add(int(number))
    # lm-eval 0.4.13 runs the documents in their own order, and labels them in the order given.
    return json.dumps({task: sorted(numbers) for task, numbers in tasks.items()})


def _setup(logs: Sequence[Log], table: SourceTable) -> dict[str, Any]:
    """What ran, for comparison between batches. A plain table can only name its agent."""
    if not logs:
        name = table.role("agent")
        if len(agents := set(table.text(name)) if name else set()) > 1:
            raise InputError(f"{table.name} has the runs of {len(agents)} agents; give one's")
        return {"model": {"name": agents.pop()}} if agents else {}
    setup: dict[str, Any] = {}
    for log in logs:
        shared, own = described(log, None)
        own.pop("run", None)  # it only stands in for settings that are unknown
        own.pop("commit", None)
        _merge(setup, {"model": {"name": log.model, **shared}, f"task {log.task}": own}, log.path)
    return setup


def _merge(known: dict[str, Any], new: dict[str, Any], place: object) -> None:
    shared = {name: known[name] for name in new if name in known}
    if changes := list(islice(differences(new | shared, new), 5)):
        raise InputError(
            f"{place} is of a different measurement than the study's other batches: "
            f"{'; '.join(changes)}. Nothing was recorded"
        )
    known |= new


def tell_log(
    study: "Study | RemoteStudy", path: Path, score: str | None, reading: Reading
) -> tuple[int, list[str]]:
    """Tell each pending trial the first row for its item that no trial has had.

    Returns how many were told, and notes. If its item is in no such row, a trial stays pending.
    """
    columns = {"score_binarized": score} if score else {}
    logs = read_logs(path) or []
    source = from_logs(path, logs, score, keep="all") if logs else reading.of(path)
    table = as_trials(open_table(source, columns))
    if score:
        table.require(score)
    stored = [r.outcome.data for r in study.records] if isinstance(study, Study) else study.data()
    earlier = [data for data in stored if isinstance(data, dict)]
    known: dict[str, Any] = {}
    for data in earlier:
        known |= setup if isinstance(setup := data.get("setup"), dict) else {}
    _merge(known, setup := _setup(logs, table), path)
    used = {(data.get("log_row"), data.get("item")) for data in earlier if "log_row" in data}
    ids = table.text(column(table, "task"))
    scores = table.scores(column(table, "score"), optional=True).tolist()
    costs = [math.nan] * len(table)
    if name := table.find(*RUN_COSTS):
        costs = table.numbers(name, optional=True, nonnegative=True).tolist()
    rows: dict[str, deque[tuple[int, str]]] = defaultdict(deque)
    for row, item in enumerate(ids):
        if (place := _place(path, table, row), item) not in used:
            rows[item].append((row, place))
    told = 0
    for trial in study.pending:
        if trial.item and rows[trial.item.id]:
            row, place = rows[trial.item.id].popleft()
            unscored = math.isnan(scores[row])
            outcome = Outcome(
                score=None if unscored else scores[row],
                error=f"no score at {place}" if unscored else None,
                cost=None if math.isnan(costs[row]) else costs[row],
                data={"log_row": place, "item": trial.item.id} | ({} if told else {"setup": setup}),
            )
            told += study.tell(trial.id, outcome)
    return told, table.notes


def _place(path: Path, table: SourceTable, row: int) -> str:
    """A row's file and its place there, the same whether the file or its folder is read."""
    if not path.is_dir():
        return f"{path.name}, {table.place(row)}"
    file, _, place = table.place(row).partition(", ")
    return f"{Path(file).name}, {place}"
