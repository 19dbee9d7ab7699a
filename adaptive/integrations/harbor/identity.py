"""What a Harbor job measures, without the keys in its settings."""

import inspect
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from harbor.agents.factory import AgentFactory
from harbor.models.job.lock import TrialLock
from harbor.models.trial.config import TrialConfig
from harbor.utils.env import is_sensitive_env_key, resolve_env_vars
from harbor.utils.import_path import import_symbol

from adaptive.core.identity import Identity
from adaptive.core.keys import is_secret, without_keys
from adaptive.core.redaction import declare, redact
from adaptive.integrations.harness.part import Part
from adaptive.integrations.harness.source import read_source
from adaptive.readers.logs.settings import comparable
from adaptive.tasks.code import digest

_LOGS = {"include_logs", "exclude_logs"}
# What differs between the tasks, or says only how attempts are scheduled and what they keep.
_UNMEASURED: dict[str, Any] = {
    **dict.fromkeys(("task", "trial_name", "trials_dir", "job_id", "artifacts"), True),
    "agent": {"model_name", "model_api_key_name", "n_concurrent", "concurrency_group", *_LOGS},
    "environment": {"force_build", "delete", "stream"},
    "verifier": {"environment_mode", *_LOGS},
}


def declare_keys(settings: Any) -> None:
    """Have the keys in a job's settings redacted from here on.

    Harbor takes any variable with a name such as X_AUTH for one. Among kwargs, a key has a digit.
    """
    if isinstance(settings, list):
        for each in settings:
            declare_keys(each)
    elif isinstance(settings, dict):
        env = settings.get("env")
        for name, text in resolve_env_vars(env if isinstance(env, dict) else {}).items():
            if is_sensitive_env_key(name) or name == settings.get("model_api_key_name"):
                declare(text)
        for name, value in settings.items():
            if not isinstance(value, str):
                declare_keys(value)
            elif is_secret(name, value) or (is_sensitive_env_key(name) and re.search(r"\d", value)):
                declare(value)


def settings_of(attempt: TrialConfig | TrialLock) -> dict[str, Any]:
    """Any variable may hold a key, so it stands as a hash, or not at all if it is known to."""
    found = attempt.model_dump(
        mode="json",
        exclude=_UNMEASURED,
        exclude_defaults=True,
        context={"redact_sensitive_env": False},
    )
    for part in found.values():
        if isinstance(part, dict) and "env" in part:
            values = resolve_env_vars(part["env"]).items()
            part["env"] = {name: digest(text) for name, text in values if redact(text) == text}
    return without_keys(found)


def _own_code(lock: TrialLock) -> dict[str, str]:
    """Checksums of the files of an agent or a verifier that is not Harbor's."""
    classes = [AgentFactory.get_agent_class_from_config(lock.agent)]
    classes += [import_symbol(path)] if (path := lock.verifier.import_path) else []
    files = (inspect.getfile(each) for each in classes if not each.__module__.startswith("harbor."))
    sources = [read_source(Path(file), ()) for file in files]
    return {name: marks for each in sources for part in each for name, marks in part.items()}


def identity(part: Part, lock: TrialLock) -> Identity:
    """`lock` is that of any of the part's attempts."""
    settings = settings_of(lock)
    return Identity(
        subject={
            "model": subject_name(lock),
            "setup": comparable(settings.pop("agent", {})),
        },
        prompt={
            **settings,
            "harbor": version("harbor"),
            "source": {"running": _own_code(lock), "building": {}},
        },
        task={"samples": digest(repr(sorted(part.contents.items())))},
        scorer=part.rule.model_dump(mode="json", exclude_none=True),
        benchmark=part.title,
        cost_unit=part.request.cost,
    )


def subject_name(attempt: TrialConfig | TrialLock) -> str:
    agent = attempt.agent
    return "__".join(filter(None, [agent.name or agent.import_path, agent.model_name]))
