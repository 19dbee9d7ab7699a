"""Reads an Inspect log, in the shape of its JSON format."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from adaptive.readers.about import content_hash, study_columns
from adaptive.readers.binary import damage
from adaptive.readers.logs.log import Log, LoggedRun, flatten, item_fields
from adaptive.readers.logs.settings import HARDWARE, TRANSPORT, endpoint, without

Json = Mapping[str, Any]

LIMITS = frozenset(
    {"message_limit", "token_limit", "turn_limit", "time_limit", "working_limit", "cost_limit"}
)
CONDITIONS = frozenset({"token_limit_type", "approval", "review", "sentinel"})
CHOSEN = "a study chose its samples, so their mean is not a full run's score"
MEANS = ("accuracy", "mean")  # Inspect's metrics that are the mean of the scores
MEDIA = ("image", "audio", "video", "document")  # a part of such a type has a field of that name
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # any other value is kept, and refused if read
_PLAIN = (*MEANS, "stderr", "bootstrap_stderr", "std", "var")  # of the plain mean
_VALUES = {"c": 1, "p": 0.5, "i": 0, "n": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
_COSTS = {"total_tokens": "total_tokens", "generation_cost": "total_cost"}  # ours, and Inspect's


def is_inspect_log(document: Any) -> bool:
    about = document.get("eval") if isinstance(document, dict) else None
    return isinstance(about, dict) and "model" in about and "task" in about


def inspect_log(path: Path, document: Json) -> Log:
    """A run for each sample and epoch. As in Inspect, one with an error counts if it was scored."""
    with damage(path, "Inspect log"):
        about = document["eval"]
        log = Log(path, str(about["model"]), str(about["task"]))
        samples = list({(s["id"], s["epoch"]): s for s in document.get("samples") or ()}.values())
        valid = [sample for sample in samples if not sample.get("invalidation")]
        retried = _retry_costs(log, document, samples)
        name = about.get("eval_id") or about.get("run_id") or path.stem
        cluster, stratum = _grouping(document)
        for sample in valid:
            run, metadata = _run(sample, retried), sample.get("metadata") or {}
            run.label = f"{name}/{sample['id']}/{sample['epoch']}"
            if cluster and metadata.get(cluster) is not None:
                run.cluster = str(metadata[cluster])
            if stratum:
                run.stratum = f"{log.task.replace('/', ' ')}/{metadata.get(stratum)}"
            log.runs[place_of(sample["id"], sample["epoch"])] = run
        if lost := len(samples) - len(valid):
            log.withdrawn = {s["uuid"] for s in samples if s.get("invalidation") and s.get("uuid")}
            log.notes.append(f"left out {lost} of {len(samples)} samples, which were invalidated")
            log.causes.append("invalidated samples are left out here")
        if crashed := sum(bool(sample.get("error") and sample.get("scores")) for sample in valid):
            log.notes.append(f"{crashed} samples had an error and were scored, so they count")
        if (status := document.get("status", "started")) != "success":
            log.notes.append(f"the eval did not finish; its status is {status!r}")
        if {"adaptive", "adaptive_journal"} & set(about.get("metadata") or ()):
            log.study = study_columns(about["metadata"].get("adaptive") or {})
            log.notes.append(CHOSEN)
            log.causes.append("a study chose the samples")
        _read_results(log, document)
        _find_headline(log, document.get("results") or {})
        _read_settings(log, document, samples)
    return log


def place_of(sample_id: int | str, epoch: int) -> str:
    return f"sample {sample_id} (epoch {epoch})"


def _grouping(document: Json) -> tuple[str | None, str | None]:
    """The metadata keys of the declared clusters, and of the groups that weigh equally."""
    scores = (document.get("results") or {}).get("scores") or [{}]
    options = [metric.get("params") for metric in (scores[0].get("metrics") or {}).values()]
    about = document["eval"]
    for declared in (about, *(about.get("scorers") or ())[:1]):
        if isinstance(metrics := declared.get("metrics"), list):
            options += [metric.get("options") for metric in metrics]
    known = [each for each in options if isinstance(each, dict)]
    cluster = next((each["cluster"] for each in known if each.get("cluster")), None)
    by_groups = known and known[0].get("all") == "groups"  # the first metric is the headline
    return cluster, known[0].get("group_key") if by_groups else None


def _spent(usage: Json | None, unit: str) -> float | None:
    parts = [entry.get(unit) for entry in (usage or {}).values()]
    return sum(parts) if parts and None not in parts else None


def _retries(sample: Json) -> int:
    return int(sample.get("retries") or len(sample.get("error_retries") or ()))


def _retry_costs(log: Log, document: Json, samples: Sequence[Json]) -> dict[str, float]:
    """The mean cost of a failed attempt. A sample holds only its last attempt's usage."""
    retries, shares = sum(map(_retries, samples)), {}
    for unit in _COSTS.values() if retries else ():
        total = _spent((document.get("stats") or {}).get("model_usage"), unit) or 0
        if (rest := total - sum(_spent(s.get("model_usage"), unit) or 0 for s in samples)) > 0:
            shares[unit] = rest / retries
    if shares:
        log.notes.append(
            f"the log has only a total for the cost of {retries} attempts that were retried, "
            "so each has an equal share of it"
        )
    return shares


def _run(sample: Json, retried: Mapping[str, float]) -> LoggedRun:
    values = flatten({name: score["value"] for name, score in (sample.get("scores") or {}).items()})
    costs = {
        ours: (_spent(sample.get("model_usage"), unit) or 0)
        + _retries(sample) * retried.get(unit, 0)
        or None
        for ours, unit in _COSTS.items()
    }
    error = sample.get("error")
    return LoggedRun(
        item=sample["id"],
        scores={name: _GRADES.get(value, value) for name, value in values.items()},
        fields=item_fields(sample.get("metadata") or {}, "metadata", values),
        columns={"epoch": sample["epoch"], "run_id": sample.get("uuid"), **costs},
        uuid=sample.get("uuid"),
        content=sample.get("item_hash") or sample_content(sample),
        error=error.get("message") or "error" if isinstance(error, dict) else error,
    )


def answers(target: str | Sequence[str], choices: Sequence[str] | None) -> list[str]:
    """The targets, with a choice's text for its letter, since choices may be shuffled anew."""
    lettered = dict(zip(ascii_uppercase, choices or (), strict=False))
    targets = [target] if isinstance(target, str) else target
    return sorted(lettered.get(each, each) for each in targets)


def sample_content(sample: Json) -> str:
    """A hash of a sample's input, choices and target, however the choices are shuffled.

    It is "" if there is no input. A hash of any media follows a "+", if their data are all here.
    """
    given = sample.get("input") or ""
    parts: list[dict[str, Any]] = []
    for each in [given] if isinstance(given, str) else [message["content"] for message in given]:
        parts += [{"type": "text", "text": each}] if isinstance(each, str) else each
    texts = [part["text"] for part in parts if part["type"] == "text"]
    media = [part[part["type"]] for part in parts if part["type"] in MEDIA]
    if not any(texts) and not media:
        return ""
    choices = sample.get("choices") or []
    words = content_hash([texts, sorted(choices), answers(sample.get("target") or [], choices)])
    if not media:
        return words
    attached = sample.get("attachments") or {}
    data = [attached.get(each.removeprefix("attachment://"), each) for each in media]
    if not all(each.startswith("data:") for each in data):
        return f"{words}+"
    return f"{words}+{content_hash([each.partition(',')[2] for each in data])}"


def _column(scorer: str, part: str | None, names: Iterable[str]) -> str:
    return name if (name := f"{scorer}.{part}") in names else scorer


def _read_results(log: Log, document: Json) -> None:
    """The order of the scores, and the log's own figures. A sample's scores are in no order."""
    about, results, names = document["eval"], document.get("results") or {}, log.score_names
    headline = results.get("headline") or {}
    order = [_column(headline.get("scorer", ""), headline.get("score"), names)]
    for entry in results.get("scores") or ():
        order.append(name := _column(entry.get("scorer", entry["name"]), entry["name"], names))
        metrics = entry.get("metrics") or {}
        means = [metric for metric in metrics if metric.rpartition("/")[2] in MEANS]
        for metric in (means or list(metrics))[:1]:
            if isinstance(value := metrics[metric]["value"], int | float):
                log.reported.setdefault(name, (metric, value))
    for scorer in about.get("scorers") or ():
        name = scorer.get("score_name") or scorer["name"].rpartition("/")[2]
        order.append(name)
        log.scorers.setdefault(name, scorer.get("options"))
    # A score that is a dict is a column for each of its keys, and a sample left unscored has none.
    plain = [name for name in names if not any(n.startswith(f"{name}.") for n in names)]
    ranked = [name for first in order for name in plain if f"{name}.".startswith(f"{first}.")]
    log.scores = list(dict.fromkeys([*ranked, *plain]))
    if not log.scores:
        log.scores = ["score"]  # every sample is then left out, and counted in a note
    config = about.get("config") or {}
    reducer = next(iter(config.get("epochs_reducer") or ()), "mean")
    if reducer != "mean":
        log.reducer = reducer.rpartition("/")[2]
        cause = f"Inspect reduced each sample's epochs by {reducer!r}, and each is a run here"
        log.causes.append(cause)
        log.notes += [cause] * ((config.get("epochs") or 1) > 1)


def as_number(value: Any) -> float:
    """A score's value as Inspect reads it, but NaN for one that it would only guess to be 0."""
    try:
        return float(_VALUES.get(str(value).lower(), value))
    except (TypeError, ValueError):
        return math.nan


def _mean(log: Log, score: str) -> float:
    """The mean over samples of the mean over epochs, as Inspect takes it."""
    items = defaultdict(list)
    for run in log.runs.values():
        if not math.isnan(number := as_number(run.scores.get(score))):
            items[run.item].append(number)
    return fmean(map(fmean, items.values())) if items else math.nan


def _find_headline(log: Log, results: Json) -> None:
    """A task's own metric may be the mean of one part of a score, a percentage or neither."""
    declared, entries = results.get("headline") or {}, results.get("scores") or [{}]
    named = (e for e in entries if e.get("name") == declared.get("score", declared.get("scorer")))
    entry = next(named, entries[0])
    metrics = entry.get("metrics") or {}
    name = declared.get("metric") or next(iter(metrics), "")
    if name not in metrics or "all" in metrics or name.rpartition("/")[2] in _PLAIN:
        return  # "all" is the mean of grouped metrics
    value, options = metrics[name]["value"], (metrics[name].get("params") or {}).values()
    if not isinstance(value, int | float) or math.isnan(value):
        return
    whole = _column(entry.get("scorer", entry["name"]), entry["name"], log.score_names)
    parts = [score for score in log.scores if f"{score}.".startswith(f"{whole}.")]
    asked = [score for score in parts if score.partition(".")[2] in options]
    for score in asked or parts:
        mean = _mean(log, score)
        if any(math.isclose(value, unit * mean, rel_tol=1e-6) for unit in (1, 100)):
            log.scores = list(dict.fromkeys([score, *log.scores]))
            log.reported.pop(score, None)
            return
    log.scores = list(dict.fromkeys([*asked, *log.scores]))
    log.reported[log.scores[0]] = name, value
    log.metric = None if log.causes else name


def model_settings(config: Json | None, url: str | None, arguments: Json | None) -> dict[str, Any]:
    """What decides a model's answers, beside its name. Runs with other seeds are repeats."""
    return {
        **without(config, TRANSPORT | {"seed", "cache"}),
        "base_url": endpoint(url),
        "model_args": without(arguments, TRANSPORT | HARDWARE),
    }


def role_settings(roles: Json | None) -> dict[str, Any]:
    """The models in other roles, such as a grader, with their settings."""
    return {
        role: [
            {"model": each["model"]}
            | model_settings(each.get("config"), each.get("base_url"), each.get("args"))
            for each in (given if isinstance(given, list) else [given])
        ]
        for role, given in (roles or {}).items()
    }


def _read_settings(log: Log, document: Json, samples: Sequence[Json]) -> None:
    about, plan = document["eval"], document.get("plan") or {}
    log.model_settings = model_settings(
        about.get("model_generate_config"), about.get("model_base_url"), about.get("model_args")
    )
    steps = [*(plan.get("steps") or ()), *filter(None, [plan.get("finish")])]
    # An argument that each sample has in its metadata, such as digits=3, describes the items.
    arguments = {
        name: value
        for name, value in (about.get("task_args") or {}).items()
        if not all(str((s.get("metadata") or {}).get(name)) == str(value) for s in samples)
    }
    config, sandbox = about.get("config") or {}, about.get("sandbox")
    log.task_settings = {
        **without(plan.get("config"), TRANSPORT | {"seed", "cache"}),
        **{name: config.get(name) for name in sorted(LIMITS | CONDITIONS)},
        "solver": "+".join(step["solver"] for step in steps),
        "steps": {f"{n}.{step['solver']}": step.get("params") for n, step in enumerate(steps, 1)},
        "task_args": arguments,
        "task_version": about.get("task_version"),
        "roles": role_settings(about.get("model_roles")),
        "sandbox": sandbox.get("type") if isinstance(sandbox, dict) else sandbox,
    }
    log.revision = (about.get("revision") or {}).get("commit")
    changed = {
        change["name"]
        for update in document.get("config_updates") or ()
        for change in update["changes"]
    }
    if changed := changed & (LIMITS | CONDITIONS):
        log.notes.append(f"{', '.join(sorted(changed))} changed while the eval ran")
