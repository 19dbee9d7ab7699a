"""Wraps a task, so that a study feeds it."""

from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Any, Literal

from inspect_ai import Task, task_with
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Scorer
from inspect_ai.util import registry_info

from adaptive.core.errors import InputError
from adaptive.core.reading import Reading
from adaptive.core.trial import Trial
from adaptive.integrations.harness.driver import MAX_ERRORS
from adaptive.integrations.harness.units import CostUnit
from adaptive.integrations.inspect.dispatch import Dispatcher, FeedOptions
from adaptive.integrations.inspect.feed import Feed
from adaptive.integrations.inspect.headline import named_scorers, scorer_name
from adaptive.integrations.inspect.lifecycle import result_metric
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.integrations.inspect.recovery import MARK, mark_of
from adaptive.integrations.inspect.samples import FreshSamples, PoolSamples
from adaptive.study.study import Study

_WAYS_ON = (
    "To start afresh, give the study a new journal. If the change cannot affect the scores, "
    "give adapt accept_changes=True."
)


def adapt(
    task: Task,
    study: Study,
    *,
    generate: Callable[[Trial], Sample] | None = None,
    scorer: str | None = None,
    score_key: str | None = None,
    score_range: tuple[float, float] | None = None,
    cost: CostUnit = "tokens",
    on_limit: Literal["score", "error"] = "score",
    max_errors: int = MAX_ERRORS,
    accept_changes: bool = False,
) -> Task:
    """A copy of `task` in which `study` chooses each sample and ends the eval.

    The samples are those of the task's dataset whose ids are in the study's pool, or else what
    `generate` makes of each trial. `scorer` names the scorer that counts (by default the first),
    and `score_key` the part of a score that is a dict. `cost` is the unit of the study's costs
    and budget. A sample that reaches one of Inspect's limits is flagged, and either keeps its
    score or is an error, as `on_limit` says. `max_errors` in a row end the eval, resumable.
    `score_range` gives the lowest and highest grade, if scores are not from 0 to 1.
    `accept_changes` declares that edits to the task since the journal's last eval do not matter.
    """
    if task.sample_source is not None:
        raise InputError("the task's samples already come from a source: wrap one with a dataset")
    name = scorer_name(task, scorer)
    if max_errors < 1:
        raise InputError(f"max_errors must be 1 or more, not {max_errors}")
    reading = ScoreRule(
        scorer=name,
        score_key=score_key,
        cost=cost,
        on_limit=on_limit,
        score_range=Reading(score_range=score_range).scale,
    )
    samples = FreshSamples(generate) if generate else PoolSamples(study, task.dataset)
    options = FeedOptions(
        unedited=False, accept_changes=accept_changes, ways_on=_WAYS_ON, max_errors=max_errors
    )
    adapted = fed_by(task, Feed(task, Dispatcher(study, options), samples, reading))
    study.close()  # Inspect may build a task and never run it; the first trial locks again
    scorers = named_scorers(task)
    own = registry_info(scorers[name]).metadata.get("metrics") or []
    metrics = [*(own if isinstance(own, list) else [own]), result_metric()]
    adapted.scorer = [
        with_metrics(each, metrics) if key == name else each for key, each in scorers.items()
    ]
    return adapted


def fed_by(task: Task, feed: Feed) -> Task:
    """A copy of the task with the feed's samples, which by default outlives a sample's error."""
    fail_on_error = False if task.fail_on_error is None else task.fail_on_error
    journal = feed.study.journal
    metadata = {**(task.metadata or {}), MARK: journal and mark_of(journal, feed.name)}
    return task_with(copy(task), dataset=feed, fail_on_error=fail_on_error, metadata=metadata)


def with_metrics(scorer: Scorer, metrics: list[Any]) -> Scorer:
    """The same scorer with other metrics. The user's own object stays as it was."""

    @wraps(scorer)
    async def twin(*arguments: Any, **options: Any) -> Any:
        return await scorer(*arguments, **options)

    # Building a Task is Inspect's one public way to set the metrics of a scorer.
    Task(scorer=twin, metrics=metrics)
    return twin
