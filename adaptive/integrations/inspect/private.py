"""Inspect's private names, for what it has no public way to do. No other file imports one."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

from adaptive.core.errors import AdaptiveError

_TESTED = "0.3.298"


def _private(module: str, name: str) -> Any:
    try:
        return getattr(import_module(f"inspect_ai.{module}"), name)
    except (ImportError, AttributeError):
        raise AdaptiveError(
            f"inspect-ai {version('inspect-ai')} has no {module}.{name}, which adaptive needs. "
            f"Install a version that has it: pip install inspect-ai=={_TESTED}"
        ) from None


active_model_context_var = _private("model._model", "active_model_context_var")
call_metric = _private("_eval.task.results", "call_metric")
init_dotenv = _private("_util.dotenv", "init_dotenv")
load_tasks = _private("_eval.loader", "load_tasks")
metric_scores = _private("scorer._metric", "metric_scores")
PrerequisiteError = _private("_util.error", "PrerequisiteError")
reduce_scores = _private("_eval.task.results", "reduce_scores")
reducer_log_name = _private("scorer._reducer", "reducer_log_name")
registry_lookup = _private("_util.registry", "registry_lookup")
resolve_task_sample_ids = _private("_eval.task.util", "resolve_task_sample_ids")
sample_active = _private("log._samples", "sample_active")
shuffle_requested = _private("_eval.loader", "shuffle_requested")
slice_dataset = _private("_eval.task.util", "slice_dataset")
task_sample_semaphore = _private("util._concurrency", "task_sample_semaphore")
unique_scorer_name = _private("scorer._scorer", "unique_scorer_name")


def eval_cli() -> Any:
    """The module of `inspect eval`, which is slow to import."""
    for name in "eval", "eval_command":
        _private("_cli.eval", name)
    return import_module("inspect_ai._cli.eval")
