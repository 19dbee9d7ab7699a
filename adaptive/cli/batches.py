"""Hands trials to a harness that runs a batch of items, and tells their outcomes from its log."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from adaptive.core.errors import InputError
from adaptive.core.pool import Item
from adaptive.core.reading import Reading
from adaptive.core.trial import Trial
from adaptive.study.study import Study

if TYPE_CHECKING:
    from adaptive.integrations.batches.telling import Asks
    from adaptive.server.client import RemoteStudy


def check_items(items: Sequence[Item] | None, lm_eval: bool) -> None:
    """Refuse a study whose trials cannot be given as ids."""
    if not items:
        raise InputError("the study has no items, so its trials have no ids: leave out --format")
    for item in items if lm_eval else ():
        task, _, number = item.id.rpartition("/")
        if not (task and number.isdecimal()):
            raise InputError(
                f"lm-eval needs ids such as gsm8k/17, TASK/DOC_ID, not {item.id!r}. "
                "Take the study's items from an lm-eval log, or give --format ids"
            )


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


def repeated(trials: Sequence[Trial]) -> list[Trial]:
    """The trials whose item an earlier one has. lm-eval runs a document once in a batch."""
    first = {trial.item.id: trial.id for trial in reversed(trials) if trial.item}
    return [trial for trial in trials if trial.item and first[trial.item.id] != trial.id]


def _asks(study: "Study | RemoteStudy") -> "Asks":
    from adaptive.integrations.batches.telling import Asks

    if not isinstance(study, Study):
        rows = list(study.rows())
        told = {row["item"]: (row["trial"], 0.0) for row in rows}
        data = [row["data"] for row in rows if isinstance(row["data"], dict)]
        return Asks(study.unfinished, told, data)
    records = study.records
    return Asks(
        pending=[(trial, study.asked_at(trial)) for trial, _ in study.unfinished],
        told={t.item.id: (t.id, study.asked_at(t)) for t, _, _ in records if t.item},
        data=[*(o.data for _, o, _ in records if isinstance(o.data, dict)), *study.notes],
        score_name=getattr(study.design.aim, "score_name", None),
    )


def tell_log(
    study: "Study | RemoteStudy", path: Path, score: str | None, reading: Reading, *, earlier: bool
) -> tuple[int, list[str]]:
    """Tell each pending trial its run at `path`. Returns how many were told, and notes."""
    from adaptive.integrations.batches.telling import deliver

    answers, repeats, receipt, notes = deliver(_asks(study), path, score, reading, earlier=earlier)
    if isinstance(study, Study):
        with study.batch():
            if receipt:
                study.note(receipt)
            for trial, outcome in (*answers, *repeats):
                study.tell(trial, outcome)
        return len(answers), notes
    for number, (trial, outcome) in enumerate((*answers, *repeats), 1):
        if number == len(answers):  # a served study keeps the receipt in the last answer
            outcome = outcome.model_copy(update={"data": {**outcome.data, **receipt}})  # type: ignore[dict-item]
        study.tell(trial, outcome)
    return len(answers), notes
