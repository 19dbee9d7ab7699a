"""Reads a Harbor job, in which each attempt has a folder with a result.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adaptive.core.trial import Outcome
from adaptive.readers.binary import damage
from adaptive.readers.logs.log import Log, LoggedRun
from adaptive.readers.logs.settings import endpoint

Json = Mapping[str, Any]

RESULT_FILE = "result.json"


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
        log = Log(path, name, trial.get("source") or "adhoc", {trial["trial_name"]: _run(trial)})
        log.scores = sorted(log.score_names, key=lambda name: name != "reward")
        log.model_settings = {
            "agent_version": agent.get("version"),
            "provider": model.get("provider"),
            "base_url": endpoint(given.get("base_url")),
            "kwargs": given.get("kwargs"),
        }
        log.task_settings = {
            "timeout_multiplier": config.get("timeout_multiplier"),
            "agent_timeout_multiplier": config.get("agent_timeout_multiplier"),
            "timeout": given.get("override_timeout_sec"),
            "extra_instructions": config.get("extra_instructions"),
        }
    return log


def _run(trial: Json) -> LoggedRun:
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
        content=trial.get("task_checksum") or "",
        error=None if valid else error or "the verifier gave no valid reward",
    )
