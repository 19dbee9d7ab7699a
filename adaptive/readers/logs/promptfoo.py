"""Reads promptfoo's results, as JSON or as JSON lines."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from adaptive.readers.about import content_hash
from adaptive.readers.binary import damage
from adaptive.readers.logs.log import Log, LoggedRun, item_fields

Json = Mapping[str, Any]

_ERROR = 2  # the failureReason of a call that raised; 1 is that of a failed assertion


def is_result(record: Any) -> bool:
    return isinstance(record, dict) and {"promptIdx", "testIdx", "success"} <= record.keys()


def results_of(document: Any) -> Any:
    """The list of results, which a file holds under "results", once or twice."""
    while isinstance(document, dict) and "results" in document:
        document = document["results"]
    return document


def promptfoo_logs(path: Path, results: Iterable[tuple[int, Json]]) -> list[Log]:
    """A log for each column of promptfoo's table, which is one provider with one prompt.

    `--repeat` numbers each repeat as a test of its own, so a test is known by what it asks.
    """
    logs: dict[tuple[str, int], Log] = {}
    first: dict[str, int] = {}
    with damage(path, "promptfoo file"):
        for row, result in results:
            provider, prompt = result["provider"], result.get("prompt") or {}
            name = provider.get("label") or provider["id"]
            log = logs.setdefault((name, result["promptIdx"]), Log(path, name, "promptfoo"))
            log.task_settings = {"prompt": prompt.get("label") or result.get("promptId")}
            log.runs[f"result {row}"] = run = _run(result)
            first[run.content] = min(first.get(run.content, run.item), run.item)
    alike = Counter((log.model, log.task_settings["prompt"]) for log in logs.values())
    for (_, column), log in logs.items():
        log.scores = ["success", "graded"]
        if alike[log.model, log.task_settings["prompt"]] > 1:
            log.task_settings["column"] = column
        for run in log.runs.values():
            run.item = first[run.content] if run.content else run.item
    return list(logs.values())


def _run(result: Json) -> LoggedRun:
    test = result.get("testCase") or {}
    given = test.get("vars") or result.get("vars") or {}
    variables = {name: value for name, value in given.items() if not name.startswith("__")}
    asked = [variables, test.get("assert")]
    raised = result.get("failureReason") == _ERROR
    scores = {"success": result["success"], "graded": result.get("score")}
    usage = result.get("tokenUsage") or (result.get("response") or {}).get("tokenUsage") or {}
    return LoggedRun(
        result["testIdx"],
        {} if raised else scores,
        item_fields({**(test.get("metadata") or {}), **variables}, "vars", scores),
        {"total_tokens": usage.get("total") or None, "generation_cost": result.get("cost") or None},
        uuid=result.get("id"),
        content=content_hash(asked) if any(asked) else "",
        error=result.get("error") or "error" if raised else None,
    )
