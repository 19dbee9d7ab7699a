"""Reads EvalPlus's eval_results.json, which grades each solution on two sets of tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adaptive.readers.binary import damage
from adaptive.readers.logs.log import Log, LoggedRun

_PASSES = ("pass", "success")  # the second is older versions' word


def is_evalplus(document: Any) -> bool:
    return isinstance(document, dict) and {"date", "hash", "eval"} <= document.keys()


def _statuses(task: Any) -> list[tuple[str, str | None]]:
    """Each solution's status on the base tests, and on the further ones if they were run."""
    if isinstance(task, list):
        return [(each["base_status"], each.get("plus_status")) for each in task]
    further = [each[0] for each in task.get("plus") or ()] or [None] * len(task["base"])
    return list(zip((each[0] for each in task["base"]), further, strict=True))


def evalplus_log(path: Path, document: Mapping[str, Any]) -> Log:
    """A solution passes "plus" if it passes both sets, as in EvalPlus."""
    model = path.stem.removesuffix("eval_results").rstrip("._") or path.resolve().parent.name
    log = Log(path, model, "evalplus", task_settings={"task_version": document["hash"]})
    with damage(path, "EvalPlus file"):
        for name, task in document["eval"].items():
            for number, (base, further) in enumerate(_statuses(task), 1):
                scores = {"base": base in _PASSES}
                if further:
                    scores["plus"] = base in _PASSES and further in _PASSES
                label = f"{document['date']}/{name}/{number}"
                log.runs[f"{name}, solution {number}"] = LoggedRun(name, scores, label=label)
    log.scores, log.has_headline = log.score_names, len(log.score_names) < 2
    return log
