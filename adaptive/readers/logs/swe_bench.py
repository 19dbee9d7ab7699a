"""Reads the reports of SWE-bench's harness: one for each instance, and one for the whole run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError
from adaptive.readers.binary import damage
from adaptive.readers.logs.log import Log, LoggedRun

Json = Mapping[str, Any]

REPORT_FILE = "report.json"
STARTED_FILE = "run_instance.log"  # an instance whose patch does not apply has only this
_FAILED = ("unresolved_ids", "empty_patch_ids", "error_ids")


def is_instance_report(document: Any) -> bool:
    if not isinstance(document, dict) or len(document) != 1:
        return False
    (report,) = document.values()
    return isinstance(report, dict) and {"resolved", "patch_exists"} <= report.keys()


def is_run_report(document: Any) -> bool:
    return isinstance(document, dict) and {"resolved_ids", "unresolved_ids"} <= document.keys()


def check_complete(path: Path, document: Any) -> None:
    """Refuse a leaderboard's results.json, in which no instance that failed its tests is named."""
    if isinstance(document, dict) and {"resolved", "no_generation"} <= document.keys():
        raise InputError(
            f"{path} lists the instances that were resolved, and not all that were run. Give the "
            "submission's folder of logs, or a table with a row for each instance"
        )


def _log(path: Path, model: str, run: str, outcomes: Mapping[str, Any]) -> Log:
    runs = {
        name: LoggedRun(name, {"resolved": resolved}, uuid=f"{run}/{model}/{name}")
        for name, resolved in outcomes.items()
    }
    return Log(path, model, "swe-bench", runs, ["resolved"])


def instance_log(path: Path, document: Json | None) -> Log:
    """An instance's report lies in RUN/MODEL/INSTANCE. With no `document` it was not resolved."""
    folder = path.resolve().parent
    # A submission to the leaderboard has MODEL/logs/INSTANCE.
    model = folder.parent.parent if folder.parent.name == "logs" else folder.parent
    outcomes = {name: report["resolved"] for name, report in (document or {}).items()}
    log = _log(path, model.name, model.parent.name, outcomes or {folder.name: False})
    if not document:
        log.notes.append(
            "an instance that was run and has no report is unresolved, as in SWE-bench"
        )
    return log


def run_log(path: Path, document: Json) -> Log:
    """The report is named MODEL.RUN.json. An empty patch and an error are unresolved, as there."""
    with damage(path, "SWE-bench report"):
        outcomes = {name: False for key in _FAILED for name in document.get(key) or ()}
        outcomes |= dict.fromkeys(document["resolved_ids"], True)
        model, _, run = path.stem.rpartition(".")
        log = _log(path, model or run, run, dict(sorted(outcomes.items())))
        if (total := document.get("total_instances") or 0) > len(outcomes):
            log.reported["resolved"] = "share resolved", sum(outcomes.values()) / total
            log.causes.append(f"{total - len(outcomes):,} instances were not run, and are left out")
    return log
