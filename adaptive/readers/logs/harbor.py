"""Reads a Harbor job, in which each attempt has a folder with a result.json."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from adaptive.core.trial import Outcome
from adaptive.readers.about import content_hash, study_columns
from adaptive.readers.binary import damage
from adaptive.readers.files import parse_json, read_text
from adaptive.readers.logs.inspect import CHOSEN
from adaptive.readers.logs.log import Log, LoggedRun
from adaptive.readers.logs.settings import endpoint
from adaptive.readers.table import key as spelling

Json = Mapping[str, Any]

RESULT_FILE = "result.json"
STUDY_FILE = "adaptive.json"  # in a study's job: its result, by dataset and by model
ADHOC = "adhoc"  # the dataset of a task that was given alone
REWARD = "reward"  # the headline among several
CANCELLED = "CancelledError"
DIGITS = 16  # of a task's checksum that are kept, as a table of runs does
_MASKED = re.compile(r"\*{4}|^\$\{|^\[\w+]$")  # what a job's files have in place of a key


def is_trial(document: Any) -> bool:
    return isinstance(document, dict) and {"task_name", "trial_name", "agent_info"} <= set(document)


def is_job(document: Any) -> bool:
    return isinstance(document, dict) and {"n_total_trials", "stats"} <= document.keys()


def trial_log(path: Path, trial: Json) -> Log:
    """One attempt. Its agent is named as in the job's own statistics: AGENT__MODEL."""
    with damage(path, "Harbor result"):
        agent, config = trial["agent_info"], trial.get("config") or {}
        model, given = agent.get("model_info") or {}, config.get("agent") or {}
        name = "__".join(filter(None, [agent["name"], model.get("name")]))
        run = logged_run(trial)
        log = Log(path, name, trial.get("source") or ADHOC, {trial["trial_name"]: run})
        log.has_rewards = True
        log.model_settings = {
            "agent_version": agent.get("version"),
            "provider": model.get("provider"),
            "base_url": endpoint(given.get("base_url")),
            "kwargs": given.get("kwargs"),
            "env": {
                name: content_hash(value)
                for name, value in (given.get("env") or {}).items()
                if not _MASKED.search(value)
            },
        }
        log.task_settings = {
            "timeout_multiplier": config.get("timeout_multiplier"),
            "agent_timeout_multiplier": config.get("agent_timeout_multiplier"),
            "timeout": given.get("override_timeout_sec"),
            "extra_instructions": config.get("extra_instructions"),
        }
        if (file := path.absolute().parent.with_name(STUDY_FILE)).is_file():
            results = parse_json(read_text(file), file).get(log.task, {})
            log.study = study_columns(results.get(given.get("model_name") or "", {}))
            log.notes.append(CHOSEN)
            if CANCELLED in (run.error or ""):  # the study ran it again
                run.error = None
    share_rewards([log])
    return log


def share_rewards(logs: Iterable[Log]) -> None:
    """Give each valid trial all the rewards that its job has for its agent and dataset.

    One that it lacks is 0, as in Harbor's own mean.
    """
    evals = defaultdict(list)
    for log in logs:
        evals[log.path, log.model, log.task].append(log)
    for own in evals.values():
        grades = [run.scores for log in own for run in log.runs.values() if run.scores]
        keys = sorted({key for grade in grades for key in grade}, key=lambda k: (k != REWARD, k))
        for log in own:
            log.scores, log.has_headline = keys, REWARD in keys or len(keys) < 2
            log.score_notes = {}
        if note := only_reward(grades):
            own[0].score_notes[keys[0]] = note
        for key in keys:
            if lacking := [grade for grade in grades if key not in grade]:
                own[0].score_notes[key] = _lack(len(lacking), len(grades), key) + ", as in Harbor"
            for grade in lacking:
                grade[key] = 0


def only_reward(grades: Iterable[Iterable[str]]) -> str | None:
    """Names a job's sole reward if it is not the usual one: it may mark a failure."""
    keys = {key for grade in grades for key in grade}
    if len(keys) != 1 or REWARD in keys:
        return None
    return f"the score is the reward {keys.pop()!r}, the only one that its trials have"


def _lack(count: int, total: int, reward: str) -> str:
    return f"{count} of {total} trials lack the reward {reward!r}, and score 0"


def with_reward(logs: Sequence[Log], wanted: str | None) -> list[Log]:
    """The logs, with the reward that counts as 0 in a job that lacks it altogether.

    Another job of the dataset must have it, so that a mistyped name is never read as zeros.
    """
    names = {
        log.task: name
        for log in logs
        for name in log.scores
        if log.has_rewards and spelling(name) == spelling(wanted or REWARD)
    }

    def filled(log: Log) -> Log:
        name = names.get(log.task)
        if not (name and log.has_rewards) or spelling(name) in map(spelling, log.scores):
            return log
        valid = {
            place: replace(run, scores=run.scores | {name: 0})
            for place, run in log.runs.items()
            if run.scores
        }
        if not valid:
            return log
        note = f"{_lack(len(valid), len(valid), name)}. They have only {', '.join(log.scores)}"
        return replace(
            log,
            runs=log.runs | valid,
            scores=[name, *log.scores],
            has_headline=log.has_headline or name == REWARD,
            score_notes=log.score_notes | {name: note},
        )

    return list(map(filled, logs))


def logged_run(trial: Json) -> LoggedRun:
    """An agent's time-out or crash keeps its reward. One that Harbor calls invalid is an error."""
    steps = trial.get("step_results") or []
    error = "; ".join(
        f"{raised['exception_type']}: {raised.get('exception_message', '')}".rstrip(": ")
        for part in (trial, *steps)
        if (raised := part.get("exception_info"))
    )
    rewards = (trial.get("verifier_result") or {}).get("rewards") or {}
    # Older versions do not say whether a reward is valid.
    valid = rewards and trial.get("reward_valid", not (error and Outcome(error=error).ignorable))
    spent = [
        part.get("agent_result") or {} for part in ([trial] if trial.get("agent_result") else steps)
    ]

    def total(*names: str) -> float | None:
        return sum(part.get(name) or 0 for part in spent for name in names) or None

    return LoggedRun(
        trial["task_name"],
        dict(rewards) if valid else {},
        columns={
            "total_tokens": total("n_input_tokens", "n_output_tokens"),
            "generation_cost": total("cost_usd"),
        },
        uuid=trial.get("id"),
        label=trial["trial_name"],
        content=(trial.get("task_checksum") or "")[:DIGITS],
        error=None if valid else error or "the verifier gave no valid reward",
    )
