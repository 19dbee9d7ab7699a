"""One task under several models, each of which is a candidate with an eval of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai import task_with
from inspect_ai.model import GenerateConfig, get_model

from adaptive.core.errors import InputError
from adaptive.core.trial import Trial
from adaptive.integrations.inspect.launch import evaluating
from adaptive.integrations.inspect.parts import EvalRequest, Part, load_part


def load_parts(names: Sequence[str], given: Mapping[str, Any], request: EvalRequest) -> list[Part]:
    """The task is loaded once for each model, since it may ask for the model as it is built."""
    settings = {name: given[name] for name in GenerateConfig.model_fields if name in given}
    config, parts = GenerateConfig(**settings), []
    for name in names:
        model = get_model(
            name, config=config, base_url=given["model_base_url"], **given["model_args"]
        )
        with evaluating(model):
            part = load_part(given["tasks"][0], given, request)
        if part.task.model:
            raise InputError(f"the task {part.task.name} sets its own model, so it has no others")
        part.name, part.task = name, task_with(part.task, model=model)
        parts.append(part)
    return parts


def route(trial: Trial) -> str:
    return str(trial.context["candidate"])


def own_part(result: dict[str, Any], name: str) -> dict[str, Any]:
    """The result as one model's log holds it, so that its headline is that model's own score."""
    each = result["summary"]["candidates"]
    (own,) = (candidate for candidate in each if candidate["name"] == name)
    score = {key: own[key] for key in ("value", "low", "high")}
    return {
        **{key: result[key] for key in ("target", "confidence", "stop_reason")},
        **score,
        "value": score["value"] if own["trials"] else None,
        "trials": own["trials"],
        "summary": {"score": score, "full_trials": result["summary"]["full_trials"] // len(each)},
        "selection": result,
    }
