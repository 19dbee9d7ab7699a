"""Runs Inspect tasks as they are, with a study that chooses their samples: `adaptive eval`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai import Epochs, Task, TaskSource, task_with
from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.util import display_type

from adaptive.integrations.harness.plan import Plan
from adaptive.integrations.harness.request import EvalRequest, Evaluation, UsageError
from adaptive.integrations.inspect import candidates
from adaptive.integrations.inspect.dispatch import Dispatcher, FeedOptions
from adaptive.integrations.inspect.estimate import EstimateMetric
from adaptive.integrations.inspect.feed import Feed
from adaptive.integrations.inspect.launch import with_arguments
from adaptive.integrations.inspect.parts import TaskPart, load_part
from adaptive.integrations.inspect.recovery import MARK, logged_samples, mark_of
from adaptive.integrations.inspect.samples import ShuffledSamples, content_of
from adaptive.integrations.inspect.task import fed_by
from adaptive.readers.logs.inspect import LIMITS, model_settings


def evaluate(
    arguments: Sequence[str], request: EvalRequest, note: Callable[[str], None]
) -> Evaluation:
    """Run `inspect eval ARGUMENTS` as a study. `note` is given what the user should know."""
    source = _Source(request, note)
    shared = {"--model": next(iter(request.models), None), "--seed": request.seed}
    passed = [f"{name}={value}" for name, value in shared.items() if value is not None]
    try:
        with_arguments([*passed, *arguments], source.run)
    finally:
        if source.dispatcher:
            source.dispatcher.study.close()
    assert source.dispatcher
    study, logs = source.dispatcher.study, source.logs
    for feed in source.dispatcher.feeds.values():
        if feed.refusal:
            raise feed.refusal
    for log in logs:
        if log.results is None and study.result().trials and "adaptive" in _metadata(log):
            source.estimates[source.name_of(log)].add_to(log.location)
    error = next((log.error.message for log in logs if log.error and log.status == "error"), None)
    if study.result().stop_reason == "errors":  # the result gives the cause
        error = None
    return Evaluation(study, [log.location for log in logs], source.size, error)


def _metadata(log: EvalLog) -> dict[str, Any]:
    return log.eval.metadata or {}


class _Source(TaskSource):
    """Loads the tasks once Inspect has set its models up, since a task may ask for them."""

    def __init__(self, request: EvalRequest, note: Callable[[str], None]) -> None:
        self._request, self._note = request, note
        self._given: dict[str, Any] = {}
        self._names: dict[str, str] = {}  # of the feeds, by their marks
        self.dispatcher: Dispatcher | None = None
        self.estimates: dict[str, EstimateMetric] = {}
        self.logs: list[EvalLog] = []
        self.size = 0

    def run(self, **given: Any) -> None:
        """Stands in for `inspect_ai.eval`. What defines the full run is taken out of its hands."""
        model, count = given["model"], len(given["tasks"] or ())
        if not count:
            raise UsageError("give a task: a file, file.py@name or a name in Inspect's registry")
        self._request.check_count(count, "task")
        if len(model) > 1 if isinstance(model, list) else "," in str(model):
            raise UsageError("to pick among several models, name them with --model")
        if not given["score"]:
            raise UsageError("a study needs each sample's score: leave out --no-score")
        self._given = given | {"tasks": sorted(given["tasks"])}
        taken = dict.fromkeys(("limit", "sample_id", "sample_shuffle", "epochs"))
        passed: dict[str, Any] = {**given, **taken, "tasks": self, "task_args": {}}
        count = len(self._request.candidates) or count
        if count > 1:  # each waits for its trials, so all must run at once
            passed["max_tasks"] = count
        self.logs = list(inspect_ai.eval(**passed))
        if len(self.logs) < count:
            raise KeyboardInterrupt

    def name_of(self, log: EvalLog) -> str:
        return self._names[_metadata(log)[MARK]]

    async def task_complete(self, log: EvalLog) -> None:
        """The other evals must not wait for one that could not begin."""
        assert self.dispatcher
        self.dispatcher.end(self.name_of(log))

    def initial_tasks(self) -> list[Task]:
        request = self._request
        if request.candidates:
            parts = candidates.load_parts(self._given, request)
        else:
            parts = [load_part(name, self._given, request) for name in self._given["tasks"]]
        if len(parts) > 1 and display_type() == "conversation":
            raise UsageError("--display conversation runs one task at a time: choose another")
        plan = Plan(parts, self._note)
        tasks = parts[:1] if request.candidates else parts
        sums = {name: each for part in tasks for name, each in part.checksums().items()}
        study = plan.open(journal := self._journal(plan), sums)
        options = FeedOptions(
            unedited=True, accept_changes=request.accept_changes, route=plan.route, shown=plan.shown
        )
        self.dispatcher, self.size = Dispatcher(study, options), plan.full_run
        samples = ShuffledSamples(study, [each for part in tasks for each in part.pooled], sums)
        return [self._fed(part, self.dispatcher, samples, plan.origin or journal) for part in parts]

    def _fed(
        self, part: TaskPart, dispatcher: Dispatcher, samples: ShuffledSamples, earlier: Path
    ) -> Task:
        """`earlier` is the journal that a killed eval would have written to."""
        request, study, rule = self._request, dispatcher.study, part.rule
        own_ids = {name: sample.id for name, sample in zip(part.ids, part.samples, strict=True)}
        feed = Feed(part.task, dispatcher, samples, rule, part.name, own_ids)
        assert study.journal
        self._names[mark_of(study.journal, part.name)] = part.name
        if study.unfinished:
            since = min(at for _, at in study.unfinished)
            logged = logged_samples(self._given["log_dir"], mark_of(earlier, part.name), since)
            keys = [(str(sample.id), content_of(sample)) for sample in logged]
            ids = part.history().present_ids(keys)
            named = ((ids[k], sample) for k, sample in zip(keys, logged, strict=True) if k in ids)
            if found := feed.recover(named):
                self._note(f"recovered {found:,} of the unfinished samples from Inspect's log")
        reducer = rule.headline and rule.headline.reducer  # for the readers of the log
        adapted = task_with(
            fed_by(part.task, feed), epochs=Epochs(part.epochs, reducer), early_stopping=None
        )
        is_score = not (request.key or "baseline" in request.options) and rule.pass_mark is None
        if scale := rule.score_range if is_score else None:
            self._note(
                f"note: {part.task.name} is scored from {scale[0]:g} to {scale[1]:g}, as is the "
                "estimate in its log. The result and the stops take that as 0 to 1"
            )
        self.estimates[part.name] = EstimateMetric(part.headline.scorer, scale)
        return self.estimates[part.name].as_headline_of(adapted)

    def _journal(self, plan: Plan) -> Path:
        given = self._given
        config = {name: given.get(name) for name in GenerateConfig.model_fields}
        chosen = ("task_args", "limit", "sample_id", "sample_shuffle", "solver", *LIMITS)

        def settings(some: Sequence[TaskPart]) -> dict[str, Any]:
            epochs = [part.epochs for part in some] if some[1:] else some[0].epochs
            run = {"tasks": [part.source for part in some], "epochs": epochs}
            formulas = [part.headline.formula for part in some]
            return {
                "run": {name: given.get(name) for name in chosen} | run,
                "roles": {role: str(each) for role, each in (given["model_roles"] or {}).items()},
                "model": model_settings(config, given["model_base_url"], given["model_args"]),
            } | ({"formulas": formulas} if any(formulas) else {})

        folder = "logs" if "://" in given["log_dir"] else given["log_dir"]
        return plan.journal(folder, lambda part: str(part.task.model or get_model()), settings)
