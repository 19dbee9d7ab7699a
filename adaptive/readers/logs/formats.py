"""Tells which tool wrote a file, by its content, and finds the logs in a folder."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError
from adaptive.readers.files import has_key, kind, parse_json, read_text
from adaptive.readers.logs import evalplus, harbor, harness, helm, promptfoo, swe_bench
from adaptive.readers.logs.inspect import inspect_log, is_inspect_log
from adaptive.readers.logs.log import Log

# Inspect's indexes, and the journals that `adaptive eval` keeps in the log folder.
_BESIDE_INSPECT = re.compile(r"(logs|listing|eval-set)\.json|.+_[0-9a-f]{12}\.db([.-].+)?")


def from_lines(path: Path, first: Any, records: Iterable[tuple[int, Any]]) -> list[Log]:
    """The logs that these records are, told by the first. If they are none, none is consumed."""
    if harness.is_harness_sample(first):
        return [harness.harness_log(path, records)]
    if promptfoo.is_result(first):
        return promptfoo.promptfoo_logs(path, records)
    if helm.is_instance(first):
        return [helm.helm_log(path, [record for _, record in records])]
    if isinstance(first, dict) and first.keys() == {"accuracy", "correct_count", "total_count"}:
        raise InputError(
            f"{path} is a score file of BFCL, which lists only the failures. Its own accuracy is "
            f"{first['accuracy']}: {first['correct_count']} of {first['total_count']}. Give a "
            "table with a row for each test, passed or not"
        )
    return []


def from_document(path: Path, document: Any) -> list[Log]:
    """The logs that a JSON document holds, if it is a tool's."""
    if is_inspect_log(document):
        return [inspect_log(path, document)]
    if harbor.is_trial(document):
        return [harbor.trial_log(path, document)]
    if harbor.is_job(document):
        raise InputError(f"{path} sums up a Harbor job: give the job's folder, {path.parent}")
    if isinstance(document, dict) and {"results", "group_subtasks", "n-shot"} <= document.keys():
        raise InputError(
            f"{path} sums up a run of lm-eval: give its folder, in which lm-eval writes each "
            "document's score if it runs with --log_samples"
        )
    if swe_bench.is_instance_report(document):
        return [swe_bench.instance_log(path, document)]
    if swe_bench.is_run_report(document):
        return [swe_bench.run_log(path, document)]
    if evalplus.is_evalplus(document):
        return [evalplus.evalplus_log(path, document)]
    swe_bench.check_complete(path, document)
    records = promptfoo.results_of(document)
    if not isinstance(records, list) or not records:
        return []
    return from_lines(path, records[0], enumerate(records, 1))


def _is_companion(path: Path) -> bool:
    """Whether a tool writes this file beside its logs: an index, or a run's settings or results."""
    if _BESIDE_INSPECT.fullmatch(path.name) or harness.is_results_file(path):
        return True
    return path.name in helm.COMPANIONS and path.with_name(helm.STATS_FILE).is_file()


def _harbor_trial(folder: Path, names: list[str]) -> Log | None:
    if harbor.RESULT_FILE in names and harbor.is_trial(trial := _load(folder / harbor.RESULT_FILE)):
        return harbor.trial_log(folder / harbor.RESULT_FILE, trial)
    return None


def _swe_bench_instance(folder: Path, names: list[str]) -> Log | None:
    if swe_bench.REPORT_FILE in names:
        report = _load(path := folder / swe_bench.REPORT_FILE)
        return (
            swe_bench.instance_log(path, report) if swe_bench.is_instance_report(report) else None
        )
    if swe_bench.STARTED_FILE in names:
        return swe_bench.instance_log(folder / swe_bench.STARTED_FILE, None)
    return None


def _load(path: Path) -> Any:
    return parse_json(read_text(path), path)


def _may_be_log(path: Path) -> bool:
    """Other JSON lines, such as a dataset or a transcript, can be long, and are not parsed."""
    if kind(path) in (".eval", ".json") or harness.is_sample_file(path):
        return True
    return kind(path) == ".jsonl" and has_key(path, "promptIdx")


def in_folder(root: Path, read: Callable[[Path], list[Log]]) -> tuple[list[Log], list[str]]:
    """Every log in and below a folder, and the names of the other files. `read` opens a file."""
    found, others = list[Log](), list[str]()
    trials, instances = dict[str, Log](), dict[str, Log]()
    for place, below, names in os.walk(root):
        below.sort()
        trial = _harbor_trial(folder := Path(place), names)
        if attempt := trial or _swe_bench_instance(folder, names):
            below.clear()  # the other files of an attempt are the agent's and the tests'
            job = folder if folder == root else folder.parent
            _gather(trials if trial else instances, replace(attempt, path=job))
            continue
        if harbor.RESULT_FILE in names and harbor.is_job(_load(folder / harbor.RESULT_FILE)):
            below[:] = [name for name in below if (folder / name / harbor.RESULT_FILE).is_file()]
            continue
        for path in (folder / name for name in sorted(names)):
            if not path.is_file() or path.name.startswith(".") or _is_companion(path):
                continue
            if _may_be_log(path) and (logs := read(path)):
                found += logs
            else:
                others.append(path.name)
    harbor.share_rewards(trials.values())
    return [*found, *trials.values(), *instances.values()], others


def _gather(logs: dict[str, Log], attempt: Log) -> None:
    """Join the attempts of one job, agent and settings in one log."""
    setup = attempt.path, attempt.model, attempt.task, attempt.model_settings, attempt.task_settings
    log = logs.setdefault(repr(setup), attempt)
    log.runs |= attempt.runs
    log.scores = list(dict.fromkeys([*log.scores, *attempt.scores]))
    log.notes = list(dict.fromkeys([*log.notes, *attempt.notes]))
