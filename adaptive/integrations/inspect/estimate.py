"""Makes a study's estimate the headline metric of an eval's log."""

import math

from inspect_ai import Task
from inspect_ai.log import (
    EvalMetric,
    EvalResults,
    EvalScore,
    EvalSpec,
    HeadlineMetric,
    read_eval_log,
    write_eval_log,
)
from inspect_ai.scorer import Metric, SampleScore, metric

from adaptive.integrations.inspect.headline import named_scorers
from adaptive.integrations.inspect.lifecycle import published, published_result
from adaptive.integrations.inspect.task import with_metrics

_FIGURES = {"estimate": "value", "low": "low", "high": "high"}  # each metric's field of the result


class EstimateMetric:
    """Takes the place of a task's metrics, which over the chosen samples would mislead.

    `scale` is the task's own, if its headline is not from 0 to 1.
    """

    def __init__(self, scorer: str, scale: tuple[float, float] | None) -> None:
        self._scorer, self._scale = scorer, scale or (0, 1)
        self._pointer = HeadlineMetric(scorer=scorer, score=scorer, metric="estimate")

    def _figures(self, spec: EvalSpec | None) -> dict[str, float]:
        """The log of an eval that was cut short has the interval so far, but no headline."""
        low, high = self._scale
        figures = {name: low + x * (high - low) for name, x in published(spec, _FIGURES).items()}
        if published_result(spec).get("stop_reason") in (None, "interrupted", "errors"):
            figures["estimate"] = math.nan
        return figures

    def as_headline_of(self, task: Task) -> Task:
        @metric(name="adaptive_estimate", scores="unreduced")
        def estimate() -> Metric:
            def compute(scores: list[SampleScore]) -> dict[str, float]:
                return self._figures(None)

            return compute

        task.metrics, task.headline_metric = None, self._pointer
        task.scorer = [
            with_metrics(each, [estimate()] if name == self._scorer else [])
            for name, each in named_scorers(task).items()
        ]
        return task

    def add_to(self, location: str) -> None:
        """Inspect computes no metrics for an eval with no scores, as when its study was done."""
        log, name = read_eval_log(location), self._scorer
        figures = self._figures(log.eval).items()
        metrics = {figure: EvalMetric(name=figure, value=value) for figure, value in figures}
        scores = [EvalScore(name=name, scorer=name, metrics=metrics)]
        log.results = EvalResults(scores=scores, headline=self._pointer)
        write_eval_log(log)
