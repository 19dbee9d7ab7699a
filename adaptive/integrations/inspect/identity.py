"""What an eval measures, from its header and its task."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from inspect_ai import Task
from inspect_ai.hooks import TaskStart
from inspect_ai.model import get_model
from pydantic_core import to_jsonable_python

from adaptive.core.identity import Identity
from adaptive.core.keys import without_keys
from adaptive.integrations.harness.source import is_file, read_source
from adaptive.integrations.inspect.launch import task_file
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.integrations.inspect.samples import FreshSamples, PoolSamples, content
from adaptive.readers.logs.inspect import CONDITIONS, LIMITS, model_settings, role_settings
from adaptive.readers.logs.settings import TRANSPORT, comparable
from adaptive.tasks.code import digest, stamp

# These providers may start a server of their own, on another port each time.
_SELF_HOSTED = {"vllm": "VLLM_BASE_URL", "sglang": "SGLANG_BASE_URL"}


def _public(value: Any) -> Any:
    """Plain JSON without keys. Code stands as its type, since its address differs in every run."""
    return without_keys(to_jsonable_python(value, fallback=lambda other: type(other).__name__))


def _own(steps: Any) -> list[Any]:
    """The solvers or scorers that are not Inspect's, whose code may change."""
    if isinstance(steps := getattr(steps, "steps", steps), Sequence):  # a plan, a chain, a list
        return [own for step in steps for own in _own(step)]
    if not callable(steps) or getattr(steps, "__module__", "").startswith("inspect_ai"):
        return []
    return [steps]


def _source(start: TaskStart, task: Task, generate: Any, *, whole: bool) -> dict[str, Any]:
    """The task's own files. Without `whole`, only what runs a sample: the rest sets a study up."""
    spec, file = start.spec, task_file(start.spec.task_registry_name)
    running, building = read_source(file, _own([task.setup, task.solver, task.scorer, generate]))
    named = [step.params.get("template") for step in start.plan.steps]
    named += [(scorer.options or {}).get("template") for scorer in spec.scorers or ()]
    for name in (*named, spec.sandbox and spec.sandbox.config):
        if isinstance(name, str) and is_file(path := Path(file or "").parent / name):
            running[path.name] = f"text@{content(str(path))}"
    arguments = sorted(_public(spec.task_args).items())
    building["an argument of the task"] = ", ".join(f"{k}@{digest(repr(v))}" for k, v in arguments)
    return {"running": running, "building": building if whole else {}}


def _setup(start: TaskStart, samples: PoolSamples | FreshSamples) -> dict[str, Any]:
    """Where and how the models run. A journal that lacks this part takes it on when it resumes."""
    spec = start.spec
    variable = _SELF_HOSTED.get(spec.model.partition("/")[0])
    url = os.environ.get(variable) if variable else get_model().api.base_url
    return comparable(
        model_settings(None, spec.model_base_url or url, _public(spec.model_args))
        | _public(spec.config.model_dump(include=set(CONDITIONS)))
        | {
            "roles": role_settings(_public(spec.model_roles)),
            "sandbox": spec.sandbox and spec.sandbox.type,
            "choices": samples.describe_choices(),
        }
    )


def identity(
    start: TaskStart,
    task: Task,
    samples: PoolSamples | FreshSamples,
    reading: ScoreRule,
    *,
    unedited: bool,
) -> Identity:
    """What the eval measures, with the overrides of its command line."""
    spec, plan = start.spec, start.plan
    source = _source(start, task, getattr(samples, "generate", None), whole=unedited)
    sampling = {
        **spec.model_generate_config.model_dump(exclude_none=True, exclude=set(TRANSPORT)),
        **plan.config.model_dump(exclude_none=True, exclude=set(TRANSPORT)),
    }
    steps = [{"name": step.solver, "params": step.params} for step in plan.steps]
    scorers = [{"name": scorer.name, "params": scorer.options} for scorer in spec.scorers or ()]
    limits = spec.config.model_dump(include=set(LIMITS), exclude_none=True)
    roles: Any = {
        role: [each.model for each in given] if isinstance(given, list) else given.model
        for role, given in (spec.model_roles or {}).items()
    }
    return Identity(
        subject={"model": spec.model, "setup": _setup(start, samples)}
        | ({"roles": roles} if roles else {}),
        prompt=_public({"solver": steps, "sampling": sampling, "limits": limits})
        | {"solver_code": list(map(stamp, _own([task.setup, task.solver]))), "source": source},
        task={"version": spec.task_version, "samples": samples.describe()},
        scorer=_public({"scorers": scorers, "code": list(map(stamp, _own(task.scorer)))})
        | reading.model_dump(mode="json", exclude_none=True),
        benchmark=spec.task,
        cost_unit=reading.cost,
    )
