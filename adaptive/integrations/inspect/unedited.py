"""Runs Inspect tasks as they are, with a study that chooses their samples: `adaptive eval`."""

import pkgutil
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai import Epochs, Task, TaskSource, task_with
from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.util import display_type
from pydantic_core import to_jsonable_python

from adaptive.core.errors import AdaptiveError, InputError
from adaptive.core.gate import BaselineSource, check_apart
from adaptive.core.identity import Identity
from adaptive.integrations.inspect import candidates, suite
from adaptive.integrations.inspect.dispatch import Dispatcher, FeedOptions
from adaptive.integrations.inspect.estimate import EstimateMetric
from adaptive.integrations.inspect.feed import Feed
from adaptive.integrations.inspect.launch import (
    UsageError,
    with_arguments,
)
from adaptive.integrations.inspect.parts import GROUP, EvalRequest, Part, check_family, load_part
from adaptive.integrations.inspect.recovery import MARK, logged_samples, mark_of
from adaptive.integrations.inspect.rescaling import set_aside
from adaptive.integrations.inspect.samples import ShuffledSamples, content_of
from adaptive.integrations.inspect.task import fed_by
from adaptive.journal.store import is_journal
from adaptive.kinds.benchmark import Benchmark
from adaptive.readers import Runs, Source
from adaptive.readers.logs.inspect import LIMITS, model_settings
from adaptive.readers.logs.settings import comparable
from adaptive.registry import provided
from adaptive.report.gate import gate_notes
from adaptive.study.study import Study, with_journal
from adaptive.tasks.code import digest

_WAYS_ON = (
    "To start afresh, give --journal with a new name. If the change cannot affect the scores, "
    "give --accept-changes, and the trials so far still count."
)


@dataclass(frozen=True)
class Evaluation:
    """Finished evals. `full_run` counts a full run's samples; `error` is why an eval failed."""

    study: Study
    logs: list[str]
    full_run: int
    error: str | None


def evaluate(
    arguments: Sequence[str], request: EvalRequest, note: Callable[[str], None]
) -> Evaluation:
    """Run `inspect eval ARGUMENTS` as a study. `note` is given what the user should know."""
    source = _Source(request, note)
    try:
        with_arguments(arguments, source.run)
    finally:
        if source.dispatcher:
            source.dispatcher.study.close()
    assert source.dispatcher
    study, logs = source.dispatcher.study, source.logs
    for feed in source.dispatcher.feeds.values():
        if feed.refusal:
            raise feed.refusal
    for log in logs:
        estimate = source.estimates[source.name_of(log)]
        if log.results is None and study.result().trials and "adaptive" in _metadata(log):
            estimate.add_to(log.location)
        estimate.check()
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
        self._models: list[str] = request.options.get("candidates", [])

    def run(self, **given: Any) -> None:
        """Stands in for `inspect_ai.eval`. What defines the full run is taken out of its hands."""
        model, count = given["model"], len(given["tasks"] or ())
        if not count:
            raise UsageError("give a task: a file, file.py@name or a name in Inspect's registry")
        if count > 1 and self._models:
            raise UsageError("give several tasks or several models, not both")
        if count > 1 and self._request.flag:
            raise UsageError(f"--{self._request.flag} is for one task, and a suite is of scores")
        if count == 1 and {"focus", "group_weights"} & set(self._request.options):
            raise UsageError("--focus and --weight are for a suite: give several tasks")
        if len(model) > 1 if isinstance(model, list) else "," in str(model):
            raise UsageError("to pick among several models, name them with --model")
        if not given["score"]:
            raise UsageError("a study needs each sample's score: leave out --no-score")
        self._given = given | {"tasks": sorted(given["tasks"])}
        taken = dict.fromkeys(("limit", "sample_id", "sample_shuffle", "epochs"))
        passed: dict[str, Any] = {**given, **taken, "tasks": self, "task_args": {}}
        if (
            count := len(self._models) or count
        ) > 1:  # each waits for its trials, so all must run at once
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
        if self._models:
            parts = candidates.load_parts(self._models, self._given, request)
        else:
            parts = [load_part(name, self._given, request) for name in self._given["tasks"]]
        tasks = parts[:1] if self._models else parts  # candidates share their items
        check_family(parts, request.family)
        options = FeedOptions(
            unedited=True, accept_changes=request.accept_changes, ways_on=_WAYS_ON
        )
        if len(parts) > 1 and display_type() == "conversation":
            raise UsageError("--display conversation runs one task at a time: choose another")
        if self._models:
            options = replace(options, route=candidates.route, shown=candidates.own_part)
        elif len(parts) > 1:
            for part in parts:
                part.name = part.task.name.rpartition("/")[2]
                part.prefix = f"{part.name}/"
            suite.check_names(parts)
            options = replace(options, route=suite.route, shown=suite.own_part)
        self.size = sum(sum(part.items["runs"]) for part in parts)
        journal = (request.journal or self._journal(tasks)).absolute()
        check_apart(request.options.get("baseline"), journal)
        set_aside(journal, parts[0].rule)
        own = _uuids(journal)
        for part in parts:
            part.own = own
        study = self._study(tasks)
        sums = {name: each for part in tasks for name, each in part.checksums().items()}
        study.revise(Identity(), sums, None)
        journal.parent.mkdir(parents=True, exist_ok=True)
        if done := len(with_journal(study, journal).records):
            self._note(f"resuming {journal} after {done:,} samples")
        for text in gate_notes(study):
            self._note(f"note: {text}")
        self.dispatcher = Dispatcher(study, options)
        samples = ShuffledSamples(study, [each for part in tasks for each in part.pooled], sums)
        return [self._fed(part, self.dispatcher, samples, journal) for part in parts]

    def _fed(
        self, part: Part, dispatcher: Dispatcher, samples: ShuffledSamples, journal: Path
    ) -> Task:
        request, study, rule = self._request, dispatcher.study, part.rule
        feed = Feed(part.task, dispatcher, samples, rule, part.name, part.ids)
        self._names[mark := mark_of(journal, part.name)] = part.name
        if study.unfinished:
            since = min(at for _, at in study.unfinished)
            logged = logged_samples(self._given["log_dir"], mark, since)
            keys = [(str(sample.id), content_of(sample)) for sample in logged]
            ids = part.history.present_ids(keys)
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
        self.estimates[part.name] = EstimateMetric(
            part.headline, scale, must_be_mean=not request.key
        )
        return self.estimates[part.name].as_headline_of(adapted)

    def _study(self, parts: list[Part]) -> Study:
        request, notes, first = self._request, list[str](), parts[0]
        options, gate, items = dict(request.options), dict(request.gate), first.items
        read: Callable[[Path, list[str]], Source | Runs | None] = first.history.read
        if len(parts) > 1:
            items, read = suite.items_of(parts), partial(suite.earlier_runs, parts)
            options["by"] = suite.BY
        elif GROUP in items:
            options["by"] = GROUP
        if baseline := options.pop("baseline", None):
            source = _baseline(baseline, read, notes)
            gate["baseline"] = BaselineSource(source, request.agent, items=suite.contents(parts))
        history = request.history and read(request.history, notes)
        benchmark = Benchmark(
            name=first.task.name,
            items=items,
            fields=first.fields,
            key=request.key,
            history=history.scored() if isinstance(history, Runs) else history,
            stop=request.stop,
            seed=request.seed,
            options=options,
            gate=gate,
        )
        for text in dict.fromkeys(notes):
            self._note(f"note: {text}")
        return pkgutil.resolve_name(provided("benchmarks")[request.flag])(benchmark)

    def _journal(self, parts: list[Part]) -> Path:
        """A name in the log folder that is the same for the same measurement, whatever its stop."""
        request, given, model = self._request, self._given, parts[0].task.model or get_model()
        epochs = [part.epochs for part in parts] if parts[1:] else parts[0].epochs
        config = {name: given.get(name) for name in GenerateConfig.model_fields}
        chosen = ("tasks", "task_args", "limit", "sample_id", "sample_shuffle", "solver", *LIMITS)
        # Any level reuses the journal, and so does a goal for each benchmark.
        options = {k: v for k, v in request.options.items() if (k, v) != ("focus", "each")}
        options.pop("prefer", None)
        settings: dict[str, Any] = {
            "run": {name: given.get(name) for name in chosen} | {"epochs": epochs},
            "roles": {role: str(each) for role, each in (given["model_roles"] or {}).items()},
            "model": model_settings(config, given["model_base_url"], given["model_args"]),
            "study": [request.flag, request.key, request.seed, request.family, request.cost],
            "score": [request.scorer, {**options, "level": None}],
        }
        if any(formulas := [part.headline.formula for part in parts]):
            settings["formulas"] = formulas
        texts = comparable(to_jsonable_python(settings, fallback=lambda each: type(each).__name__))
        stem = re.sub(
            r"[^\w.]+",
            "-",
            "_".join([*(p.task.name for p in parts), ", ".join(self._models) or str(model)]),
        )[:100]
        folder = "logs" if "://" in given["log_dir"] else given["log_dir"]
        return Path(folder, f"{stem}_{digest(repr([str(model), sorted(texts.items())]))}.db")


def _baseline(
    name: str, read: Callable[[Path, list[str]], Source | Runs | None], notes: list[str]
) -> Source | Runs:
    """The task's earlier runs in a file or a folder. A journal or an agent's name is kept."""
    if not (path := Path(name)).exists() or (path.is_file() and is_journal(path)):
        return name
    if (found := read(path, notes)) is None:
        raise InputError(f"--baseline: {notes[-1]}")
    return found


def _uuids(journal: Path) -> set[object]:
    """Those of the samples that a journal holds."""
    try:
        records = Study.open(journal).records
    except AdaptiveError:  # there is none yet, or opening it to write will name the fault
        return set()
    return {data.get("uuid") for _, told, _ in records if isinstance(data := told.data, dict)}
