"""Each task that `adaptive eval` runs."""

from collections.abc import Collection, Mapping
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from inspect_ai import Epochs, Task
from inspect_ai.dataset import Sample

from adaptive.core.errors import InputError
from adaptive.integrations.harness.history import LoggedHistory
from adaptive.integrations.harness.part import Part
from adaptive.integrations.harness.request import EvalRequest
from adaptive.integrations.inspect.headline import Headline, find_headline, other_headlines
from adaptive.integrations.inspect.history import GradedHistory
from adaptive.integrations.inspect.launch import full_run, load_task, task_file
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.integrations.inspect.samples import by_id, checksums, content_of


@dataclass(kw_only=True)
class TaskPart(Part):
    """A task, and its full run of `samples`, each `epochs` times. `source` is as it was typed."""

    source: str
    task: Task
    samples: list[Sample]
    epochs: int
    headline: Headline
    rule: ScoreRule

    @cached_property
    def pooled(self) -> list[Sample]:
        """The samples under their items' ids."""
        return [s.model_copy(update={"id": f"{self.prefix}{s.id}"}) for s in self.samples]

    def checksums(self) -> dict[str, dict[str, str]]:
        folder = (task_file(self.task.registry_name) or Path()).parent
        with chdir(folder):  # as Inspect finds files
            return checksums(self.pooled)

    def history(self, own: Collection[object] = ()) -> LoggedHistory:
        plain = super().history(own)
        if self.rule.headline and not self.headline.is_value:
            return GradedHistory(**vars(plain), rule=self.rule)
        return plain


def load_part(name: str, given: Mapping[str, Any], request: EvalRequest) -> TaskPart:
    """The task of this name, under the arguments that were `given` to `inspect_ai.eval`."""
    task = load_task(name, given["task_args"])
    if task.sample_source is not None:
        raise InputError("the task chooses its own samples: run it with `inspect eval`")
    choice = (given[name] for name in ("limit", "sample_id", "sample_shuffle"))
    if not (samples := list(full_run(task, *choice))):
        raise InputError(f"the task {task.name} has no samples")
    epochs = given["epochs"] or Epochs(task.epochs or 1)
    reducers = task.epochs_reducer if epochs.reducer is None else epochs.reducer
    headline = find_headline(task, samples, reducers, request.scorer, request.metric)
    if not request.key:  # the quantity is the task's own metric
        headline = headline.checked(samples, epochs.epochs)
    live = request.live_reading
    rule = ScoreRule(
        scorer=headline.scorer,
        score_key=headline.key,
        cost=request.cost,
        on_limit="score",
        score_range=live.scale or ((0, 100) if headline.is_percentage else None),
        pass_mark=live.pass_mark,
        formula=headline.formula,
        headline=None if request.key else headline,
        # In a suite, the rest of an unscored sample's group cannot take over its weight.
        leaves_out=not (headline.group and len(given["tasks"]) > 1),
        others=()
        if request.flag
        else other_headlines(task, samples, reducers, headline, epochs.epochs),
    )
    return TaskPart(
        title=task.name,
        version=task.version,
        contents={name: content_of(sample) for name, sample in by_id(samples).items()},
        metadata=[sample.metadata or {} for sample in samples],
        runs=epochs.epochs // headline.epochs,
        group=headline.group,
        column=headline.column,
        rule=rule,
        request=request,
        source=name,
        task=task,
        samples=samples,
        epochs=epochs.epochs,
        headline=headline,
    )
