"""Reads the arguments of `harbor run` with Harbor's own parser, and plans the full job.

No other file uses one of Harbor's private names.
"""

import inspect
from collections.abc import Sequence
from functools import wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import typer
from dotenv import dotenv_values
from harbor.cli import jobs
from harbor.job_plan import JobPlan
from harbor.models.job.config import JobConfig
from pydantic import ValidationError

from adaptive.core.errors import InputError
from adaptive.integrations.harbor.identity import declare_keys
from adaptive.integrations.harness.request import UsageError


def _parse(arguments: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The options, and the other words. Those that do more than describe a job are refused."""
    app = typer.Typer(add_completion=False)

    @app.command(context_settings={"allow_extra_args": True})
    @wraps(jobs.build_job_config)
    def run(**options: Any) -> dict[str, Any]:
        return options

    command: Any = typer.main.get_command(app)
    try:
        context = command.make_context("adaptive harbor", list(arguments))
    except Exception as error:  # the class of the parser's complaint differs between releases
        raise UsageError(getattr(error, "format_message", error.__str__)()) from None
    refused = set(inspect.signature(jobs._execute_job).parameters) - {"yes", "env_file"}
    for each in command.params:
        if each.name in refused and context.get_parameter_source(each.name).name != "DEFAULT":
            raise UsageError(f"{each.opts[-1]} is for a whole job of `harbor run`: leave it out")
    return command.invoke(context), context.args


def _config(options: dict[str, Any], names: Sequence[str]) -> JobConfig:
    """Each name stands for --path if there is such a folder, and else for --dataset."""
    if names and any(options[name] for name in ("path", "dataset_name_version", "task_ref")):
        raise UsageError(f"{names[0]} is a dataset, so leave out --path, --dataset and --task")
    sources: list[dict[str, Any]] = []
    for name in names:
        if (path := Path(name)).is_dir():
            sources.append({"path": path})
        elif path.is_absolute() or name.startswith(".") or path.exists():
            raise InputError(f"there is no folder of tasks at {name}")
        else:
            sources.append({"dataset_name_version": name})
    config, *others = (jobs.build_job_config(**options | each) for each in sources or [{}])
    for other in others:
        config.datasets += other.datasets
        config.tasks += other.tasks
    return config


def _check(config: JobConfig, models: Sequence[str]) -> None:
    named = [agent.model_name for agent in config.agents]
    if models and set(models) - set(named):
        raise UsageError("--model goes with --agent")
    if len(named) != max(len(set(models)), 1):
        raise UsageError("give one agent, and name its models once, as in --model A,B")
    if config.verifier.disable or config.source_jobs:
        raise UsageError("a study needs each attempt to run and be verified")


async def plan_job(arguments: Sequence[str], models: Sequence[str]) -> JobPlan:
    """The job that `harbor run` would start, after the checks that it would make."""
    options, names = _parse([*arguments, *(f"--model={name}" for name in models)])
    try:
        config = _config(options, names)
        declare_keys(config.model_dump(mode="json", context={"redact_sensitive_env": False}))
        _check(config, models)
        jobs._run_preflight(config)
        plan = await JobPlan.from_config(config)
        jobs._confirm_host_env_access(
            SimpleNamespace(config=config, _task_configs=plan.task_configs),
            jobs.console,
            explicit_env_file_keys=set(dotenv_values(f) if (f := options["env_file"]) else ()),
            skip_confirm=options["yes"],
        )
    except SystemExit:
        raise InputError("Harbor did not start the job, for the reason above") from None
    except EOFError:
        raise InputError("to let the tasks read those variables, give --yes") from None
    except (InputError, ValidationError):  # the latter's own text quotes values, such as keys
        raise
    except Exception as error:  # from a registry, a task's files or the user's own agent
        raise InputError(f"Harbor cannot plan the job: {error}") from None
    return plan
