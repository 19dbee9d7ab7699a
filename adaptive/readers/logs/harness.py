"""Reads lm-evaluation-harness's sample files, and the results file that lies beside them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from adaptive.core.errors import InputError
from adaptive.readers.binary import damage
from adaptive.readers.files import has_key, kind, parse_json, read_text
from adaptive.readers.logs.harness_hashes import check_prompts, doc_hash
from adaptive.readers.logs.log import Log, LoggedRun, flatten, item_fields
from adaptive.readers.logs.settings import HARDWARE, TRANSPORT, endpoint, without

Json = Mapping[str, Any]

_DATE = r"\d{4}-\d\d-\d\dT[\d.-]*\d"
_SAMPLE_FILE = re.compile(rf"samples_(?P<task>.+?)(?:_(?P<date>{_DATE}))?\.jsonl?")
# Older versions do not list a sample's metrics: they are all its keys but these.
_NOT_METRICS = {
    "arguments", "doc", "doc_hash", "doc_id", "filter", "filtered_resps", "prompt_hash", "resps",
    "target", "target_hash",
}  # fmt: skip
_BY_LENGTH = "match"  # our name for RULER's score, which it names after each document's length
_NOT_SETTINGS = {"metadata", "metric_list", "filter_list", "tag", "group", "task_alias"}


def is_harness_sample(record: Any) -> bool:
    return isinstance(record, dict) and {"doc_id", "doc", "resps"} <= record.keys()


def is_sample_file(path: Path) -> bool:
    """Older versions name the file after the model's arguments, and write results.json."""
    older = kind(path) == ".jsonl" and path.with_name("results.json").is_file()
    return (older and has_key(path, "doc_id")) or bool(_SAMPLE_FILE.match(path.name))


def is_results_file(path: Path) -> bool:
    """With `--output_path NAME.json` it is NAME_DATE.json, with the date of its sample files."""
    if dated := re.fullmatch(rf"(?!samples_|results_).+_({_DATE})\.json", path.name):
        return any(path.parent.glob(f"samples_*_{dated[1]}.jsonl*"))
    if path.name == "results.json":  # any file may have this name, an Inspect log too
        return any(map(is_sample_file, path.parent.glob("*.jsonl")))
    return bool(re.fullmatch(r"results_.*\.json", path.name))


def _results(path: Path, date: str | None) -> Json:
    found = path.parent.glob(f"*_{date}.json" if date else "results.json")
    for results in sorted(filter(is_results_file, found)):
        if isinstance(about := parse_json(read_text(results), results), dict):
            return about
    return {}


def _arguments(given: str | Json | None) -> dict[str, str]:
    """Arguments, which are stored as typed ("a=1,b=2") or as a mapping."""
    if isinstance(given, str):
        given = dict(part.strip().partition("=")[::2] for part in given.split(",") if part.strip())
    return {name: str(value) for name, value in (given or {}).items()}


def _described(path: Path) -> tuple[Log, Json]:
    """The log without its runs, and its results file."""
    named = _SAMPLE_FILE.match(path.name)
    about = _results(path, named["date"] if named else None)
    tasks = [name for name in about.get("results") or () if path.stem.endswith(f"_{name}")]
    task = named["task"] if named else max(tasks, key=len, default=path.stem)
    config = about.get("config") or {}
    arguments = _arguments(config.get("model_args"))
    model = about.get("model_name") or arguments.get("pretrained") or arguments.get("model")
    log = Log(path, str(model or path.resolve().parent.name), task)
    own = (about.get("configs") or {}).get(task) or {}
    log.model_settings = {
        "backend": config.get("model"),
        "model_args": without(arguments, TRANSPORT | HARDWARE | {"seed", "base_url"}),
        "base_url": endpoint(arguments.get("base_url")),
        "gen_kwargs": _arguments(config.get("gen_kwargs")),
        **{name: config.get(name) or None for name in ("model_revision", "model_sha")},
        **{name: about.get(name) for name in ("system_instruction", "chat_template")},
    }
    log.task_settings = {
        **without(own, _NOT_SETTINGS),
        "num_fewshot": (about.get("n-shot") or {}).get(task, own.get("num_fewshot")),
        "fewshot_as_multiturn": about.get("fewshot_as_multiturn"),
        "task_version": (about.get("versions") or {}).get(task),
        # With no results file, nothing says that two runs in a folder are of one model.
        "run": None if about or not named else named["date"],
    }
    for name, value in ((about.get("results") or {}).get(task) or {}).items():
        metric, _, step = name.partition(",")
        if isinstance(value, int | float):
            log.reported[_column(metric, step)] = metric, value
    return log, about


def _leaves(about: Json, name: str) -> list[str]:
    parts = (about.get("group_subtasks") or {}).get(name)
    return [leaf for part in parts for leaf in _leaves(about, part)] if parts else [name]


def _group(about: Json, task: str) -> tuple[list[str], str | None]:
    """The scores that the task's widest group reports, and its stratum if tasks weigh equally."""
    groups, results = about.get("groups") or {}, about.get("results") or {}
    members = {name: _leaves(about, name) for name in groups}
    for name in sorted(groups, key=lambda name: -len(members[name])):
        keys = [key for key in groups[name] if "," in key and "_stderr," not in key]
        if task in members[name] and (keys := [k for k in keys if k in results.get(task, ())]):
            parts = {leaf: results[leaf] for leaf in members[name] if keys[0] in results[leaf]}
            equal = _weigh_equally(about, groups[name], parts, keys[0])
            return [
                _column(*key.split(",", 1)) for key in keys
            ], f"{name}/{task}" if equal else None
    return [], None


def _weigh_equally(about: Json, group: Json, parts: Mapping[str, Json], key: str) -> bool:
    """Whether a group has `weight_by_size: false`. The file does not say so, but its figures do.

    Where both ways give the same mean, the standard error tells them apart.
    """
    counted = about.get("n-samples") or {}
    sizes = [
        own.get("sample_len") or counted.get(name, {}).get("effective", 1)
        for name, own in parts.items()
    ]
    values = [own[key] for own in parts.values()]
    plain, by_size = fmean(values), fmean(values, sizes)
    if not math.isclose(plain, by_size):
        return abs(group[key] - plain) < abs(group[key] - by_size)
    errors = [own.get(key.replace(",", "_stderr,", 1)) for own in (group, *parts.values())]
    if len(set(sizes)) == 1 or not all(isinstance(error, float) and error for error in errors):
        return False
    return math.isclose(errors[0], math.hypot(*errors[1:]) / len(parts))  # type: ignore[arg-type]


def _column(metric: str, step: str | None) -> str:
    return metric if step in (None, "", "none") else f"{metric}.{step}"


def _scores(record: Json, step: str | None) -> dict[str, Any]:
    names = record.get("metrics") or [name for name in record if name not in _NOT_METRICS]
    values = {name: record.get(name) for name in names}
    if values and all(name.isdigit() for name in values):
        # RULER has a metric for each context length, and −1 under all but the document's own.
        values = {name: value for name, value in values.items() if value != -1}
        values = {_BY_LENGTH: next(iter(values.values()), None), **values}
    return flatten({_column(name, step): value for name, value in values.items()})


def _is_score(log: Log, name: str) -> bool:
    values = [run.scores.get(name) for run in log.runs.values()]
    return all(0 <= value <= 1 for value in values if isinstance(value, int | float))


def harness_log(path: Path, records: Iterable[tuple[int, Any]]) -> Log:
    """A run for each document. The file has a row for each filter too: those become scores."""
    places: dict[Any, str] = {}
    seen: Counter[Any] = Counter()
    unmatched: dict[int, Json] = {}
    with damage(path, "lm-evaluation-harness sample file"):
        log, about = _described(path)
        config = (about.get("configs") or {}).get(log.task) or {}
        headline, log.stratum = _group(about, log.task)
        filters = dict(enumerate(step["name"] for step in config.get("filter_list") or ()))
        for row, record in records:
            if not is_harness_sample(record):
                raise InputError(f"{path}, row {row}: a sample needs doc_id, doc and resps")
            # Older versions do not name the filter, and write the documents once for each.
            turn = seen[number := record["doc_id"]]
            seen[number] += 1
            step = record.get("filter") or filters.get(turn, f"filter{turn + 1}" if turn else None)
            scores = _scores(record, step)
            if (place := places.setdefault(number, f"row {row}")) not in log.runs:
                fields = item_fields(record["doc"], "doc", scores)
                own_hash, logged = doc_hash(record), record.get("doc_hash")
                if logged and len(logged) == len(own_hash) and logged != own_hash:
                    unmatched[row] = record
                # lm-eval's own hash of a document with an image changes from run to run.
                content = logged if logged and len(logged) < len(own_hash) else own_hash
                log.runs[place] = LoggedRun(
                    f"{log.task}/{number}",
                    {},
                    fields,
                    label=f"{path.name.partition('.json')[0]}/{number}",
                    content=content if logged or record["doc"] else "",
                    document=own_hash if logged else "",
                )
            if repeated := [name for name in scores if name in log.runs[place].scores]:
                raise InputError(f"{path}, row {row}: a second {repeated[0]!r} for one document")
            log.runs[place].scores |= scores
    check_prompts(path, unmatched)
    names = [name for name in log.score_names if not name.partition(".")[0].isdigit()]
    # The group's own metric leads. One such as a perplexity is no score from 0 to 1.
    log.scores = sorted(names, key=lambda name: (not _is_score(log, name), name not in headline))
    return log
