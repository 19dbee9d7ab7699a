"""Reads the arguments of `inspect eval`, and loads the task that they name."""

import inspect
import logging
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import click
import numpy as np
from inspect_ai import Task
from inspect_ai.dataset import Dataset
from inspect_ai.model import Model
from rich.text import Text

from adaptive.core.errors import InputError
from adaptive.integrations.harness.request import UsageError
from adaptive.integrations.inspect import private


def with_arguments(arguments: Sequence[str], run: Callable[..., object]) -> None:
    """Do as `inspect eval ARGUMENTS` does, with `run` called in place of `inspect_ai.eval`."""
    cli = private.eval_cli()
    private.init_dotenv()
    try:
        context = cli.eval_command.make_context(
            "adaptive eval", list(arguments), auto_envvar_prefix="INSPECT_EVAL"
        )
        if context.params["detach"]:
            raise UsageError("--detach would run the whole task; leave it out")
        # Inspect's own handler would hide our notes under most of its displays.
        own = {"handlers": [logging.lastResort], "propagate": False}
        notes = patch.multiple(logging.getLogger("adaptive"), **own)  # type: ignore[call-overload]
        with context, patch.object(cli, "eval", run), notes:
            cli.eval_command.invoke(context)
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
    except private.PrerequisiteError as error:
        raise InputError(Text.from_markup(str(error.message)).plain) from None


@contextmanager
def evaluating(model: Model) -> Iterator[None]:
    """Inside, `get_model()` gives this model."""
    token = private.active_model_context_var.set(model)
    try:
        yield
    finally:
        private.active_model_context_var.reset(token)


def load_task(name: str, arguments: dict[str, Any]) -> Task:
    """The one task in a file, at file.py@name, or in the registry.

    A dataset that is shuffled with no seed gets the same order each time, so that `--limit` means
    the same samples. Inspect's own datasets use Python's generator, and Hugging Face's numpy's.
    """
    state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        tasks: list[Task] = private.load_tasks([name], arguments)
    finally:
        random.setstate(state)
        np.random.set_state(numpy_state)
    if not tasks:
        raise InputError(f"found no Inspect task at {name}")
    if len(tasks) > 1:
        names = ", ".join(task.name for task in tasks)
        raise InputError(f"{name} has several tasks: name one as FILE@NAME, from {names}")
    return tasks[0]


def task_file(name: str | None) -> Path | None:
    """The file that defines the task of this name in the registry."""
    function: Any = name and private.registry_lookup("task", name)
    return Path(inspect.unwrap(function).__code__.co_filename) if function else None


def full_run(task: Task, limit: Any, sample_id: Any, sample_shuffle: Any) -> Dataset:
    """The samples that `inspect eval` would run with these options, under the ids it would give."""
    dataset = task.dataset
    if private.shuffle_requested(sample_shuffle) and not dataset.shuffled:
        dataset.shuffle(0 if sample_shuffle is True else sample_shuffle)
    for number, sample in enumerate(dataset, 1):
        sample.id = number if sample.id is None else sample.id
    own_ids = private.resolve_task_sample_ids(task.name, sample_id)
    return private.slice_dataset(dataset, limit, own_ids)
