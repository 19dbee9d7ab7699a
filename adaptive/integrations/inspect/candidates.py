"""One task under several models, each of which is a candidate with an eval of its own."""

from collections.abc import Mapping
from typing import Any

from inspect_ai import task_with
from inspect_ai.model import GenerateConfig, get_model

from adaptive.core.errors import InputError
from adaptive.integrations.harness.request import EvalRequest
from adaptive.integrations.inspect.launch import evaluating
from adaptive.integrations.inspect.parts import TaskPart, load_part


def load_parts(given: Mapping[str, Any], request: EvalRequest) -> list[TaskPart]:
    """The task is loaded once for each model, since it may ask for the model as it is built."""
    settings = {name: given[name] for name in GenerateConfig.model_fields if name in given}
    config, parts = GenerateConfig(**settings), []
    for name in request.candidates:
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
