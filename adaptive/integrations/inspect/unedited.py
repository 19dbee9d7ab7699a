"""Runs an Inspect task as it is, with a study that chooses its samples: `adaptive eval`."""

import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import inspect_ai
from inspect_ai import Epochs, Task, TaskSource, task_with
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig, get_model
from pydantic_core import to_jsonable_python

from adaptive.core.errors import AdaptiveError, InputError, suggest
from adaptive.core.gate import BaselineSource, check_apart
from adaptive.core.identity import Identity
from adaptive.core.reading import PLAIN, Reading
from adaptive.core.stop import Stop
from adaptive.integrations.inspect.estimate import EstimateMetric
from adaptive.integrations.inspect.feed import Feed, FeedOptions
from adaptive.integrations.inspect.headline import find_headline, short_name
from adaptive.integrations.inspect.history import LoggedHistory
from adaptive.integrations.inspect.launch import (
    UsageError,
    full_run,
    load_task,
    task_file,
    with_arguments,
)
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.integrations.inspect.recovery import logged_samples
from adaptive.integrations.inspect.samples import ShuffledSamples, checksums, content_of
from adaptive.integrations.inspect.task import fed_by
from adaptive.journal.store import is_journal
from adaptive.kinds.benchmark import Benchmark
from adaptive.readers import Source
from adaptive.readers.logs.inspect import LIMITS, model_settings
from adaptive.readers.logs.log import flatten
from adaptive.readers.logs.settings import comparable
from adaptive.readers.roles import ROLES
from adaptive.readers.sources import read_logs
from adaptive.registry import provided
from adaptive.report.gate import gate_notes
from adaptive.study.study import Study, with_journal
from adaptive.tasks.code import digest
from adaptive.tracking.gate import study_items

_WAYS_ON = (
    "To start afresh, give --journal with a new name. If the change cannot affect the scores, "
    "give --accept-changes, and the trials so far still count."
)


@dataclass(frozen=True, kw_only=True)
class EvalRequest:
    """What to measure. `flag` picks one of the registry's `benchmarks`, and `key` is its value.

    The option "baseline", or its `agent`, is compared with under the study's arguments in `gate`.
    """

    flag: str
    key: str = ""
    stop: Stop = field(default_factory=Stop)
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    history: Path | None = None
    reading: Reading = PLAIN
    family: str | None = None
    scorer: str | None = None
    metric: str | None = None
    cost: Literal["tokens", "dollars", "seconds"] = "tokens"
    journal: Path | None = None
    gate: Mapping[str, Any] = field(default_factory=dict)
    agent: str | None = None
    accept_changes: bool = False


@dataclass(frozen=True)
class Evaluation:
    """A finished eval. `full_run` counts a full run's samples; `error` is why the eval failed."""

    study: Study
    log: str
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
        if source.feed:
            source.feed.study.close()
    assert source.feed and source.log and source.estimate
    study, log = source.feed.study, source.log
    if source.feed.refusal:
        raise source.feed.refusal
    if log.results is None and study.result().trials:
        source.estimate.add_to(log.location)
    source.estimate.check()
    error = log.error.message if log.error and log.status == "error" else None
    if study.result().stop_reason == "errors":  # the result gives the cause
        error = None
    return Evaluation(study, log.location, source.size, error)


class _Source(TaskSource):
    """Loads the task once Inspect has set its models up, since a task may ask for them."""

    def __init__(self, request: EvalRequest, note: Callable[[str], None]) -> None:
        self._request, self._note = request, note
        self._given: dict[str, Any] = {}
        self.feed: Feed | None = None
        self.estimate: EstimateMetric | None = None
        self.log: EvalLog | None = None
        self.size = 0

    def run(self, **given: Any) -> None:
        """Stands in for `inspect_ai.eval`. What defines the full run is taken out of its hands."""
        model = given["model"]
        if len(given["tasks"] or ()) != 1:
            raise UsageError("give one task: a file, file.py@name or a name in Inspect's registry")
        if len(model) > 1 if isinstance(model, list) else "," in str(model):
            raise UsageError("a study measures one model: run the command once for each")
        if not given["score"]:
            raise UsageError("a study needs each sample's score: leave out --no-score")
        self._given = given
        taken = dict.fromkeys(("limit", "sample_id", "sample_shuffle", "epochs"))
        passed: dict[str, Any] = {**given, **taken, "tasks": self, "task_args": {}}
        logs = inspect_ai.eval(**passed)
        if not logs:
            raise KeyboardInterrupt
        self.log = logs[0]

    def initial_tasks(self) -> list[Task]:
        request, given = self._request, self._given
        task = load_task(given["tasks"][0], given["task_args"])
        if task.sample_source is not None:
            raise InputError("the task chooses its own samples: run it with `inspect eval`")
        choice = (given[name] for name in ("limit", "sample_id", "sample_shuffle"))
        if not (samples := list(full_run(task.dataset, *choice))):
            raise InputError(f"the task {task.name} has no samples")
        headline = find_headline(task, request.scorer, request.metric)
        epochs = given["epochs"] or Epochs(task.epochs or 1)
        reducers = epochs.reducer or task.epochs_reducer
        if not request.key:  # the quantity is the task's own metric
            headline.check(samples)
            if epochs.epochs > 1 and reducers and (name := short_name(reducers[0])) != "mean":
                raise InputError(
                    f"the task reduces its epochs by {name!r}, which is not a mean. To estimate "
                    f"the mean, give --epochs {epochs.epochs} --epochs-reducer mean"
                )
        self.size = len(samples) * epochs.epochs
        journal = (request.journal or self._journal(task, epochs.epochs)).absolute()
        history = LoggedHistory(
            task.name,
            headline.column,
            "generation_cost" if request.cost == "dollars" else "total_tokens",
            [(str(sample.id), content_of(sample)) for sample in samples],
            _uuids(journal),
            request.reading,
        )
        check_apart(request.options.get("baseline"), journal)
        study = self._study(task, samples, epochs.epochs, history)
        with chdir((task_file(task.registry_name) or Path()).parent):  # as Inspect finds files
            sums = checksums(samples)
        study.revise(Identity(), sums, None)
        journal.parent.mkdir(parents=True, exist_ok=True)
        if done := len(with_journal(study, journal).records):
            self._note(f"resuming {journal} after {done:,} samples")
        for text in gate_notes(study):
            self._note(f"note: {text}")
        live = _live_reading(request)
        rule = ScoreRule(
            scorer=headline.scorer,
            score_key=headline.key,
            cost=request.cost,
            on_limit="score",
            score_range=live.scale,
            pass_mark=live.pass_mark,
        )
        options = FeedOptions(
            unedited=True, accept_changes=request.accept_changes, ways_on=_WAYS_ON
        )
        self.feed = Feed(task, study, ShuffledSamples(study, samples, sums), rule, options)
        self.estimate = EstimateMetric(headline, must_be_mean=not request.key)
        adapted = task_with(
            fed_by(task, self.feed), epochs=Epochs(epochs.epochs, "mean"), early_stopping=None
        )
        adapted = self.estimate.as_headline_of(adapted)
        if study.unfinished:
            logged = logged_samples(
                given["log_dir"], journal, min(at for _, at in study.unfinished)
            )
            keys = [(str(sample.id), content_of(sample)) for sample in logged]
            ids = history.present_ids(keys)
            named = ((ids[k], sample) for k, sample in zip(keys, logged, strict=True) if k in ids)
            if found := self.feed.recover(named):
                self._note(f"recovered {found:,} of the unfinished samples from Inspect's log")
        return [adapted]

    def _study(self, task: Task, samples: list[Sample], runs: int, history: LoggedHistory) -> Study:
        request, notes = self._request, list[str]()
        rows = [flatten(sample.metadata or {}) for sample in samples]
        keys = dict.fromkeys(key for row in rows for key in row)
        fields = {key: [row.get(key) for row in rows] for key in keys}
        items: dict[str, list[Any]] = {"task_id": [str(sample.id) for sample in samples]}
        items["runs"] = [runs] * len(samples)
        if request.family and request.family not in fields:
            raise InputError(
                f"--family: no such key of the metadata; {suggest(request.family, keys)}"
            )
        family = request.family or next((key for key in ROLES["family"] if key in fields), None)
        if family and len(set(families := list(map(str, fields[family])))) > 1:
            items["task_family"] = families
        options = dict(request.options)
        gate = dict(request.gate)
        if baseline := options.pop("baseline", None):
            content = [content for _, content in history.samples]
            own = study_items(items["task_id"], content, task.version, task.name)
            source = _baseline(baseline, history, notes)
            gate["baseline"] = BaselineSource(source, request.agent, items=own)
        benchmark = Benchmark(
            name=task.name,
            items=items,
            fields=fields,
            key=request.key,
            history=request.history and history.read(request.history, notes),
            stop=request.stop,
            seed=request.seed,
            options=options,
            gate=gate,
        )
        for text in dict.fromkeys(notes):
            self._note(f"note: {text}")
        return pkgutil.resolve_name(provided("benchmarks")[request.flag])(benchmark)

    def _journal(self, task: Task, epochs: int) -> Path:
        """A name in the log folder that is the same for the same measurement, whatever its stop."""
        request, given, model = self._request, self._given, task.model or get_model()
        config = {name: given.get(name) for name in GenerateConfig.model_fields}
        chosen = ("tasks", "task_args", "limit", "sample_id", "sample_shuffle", "solver", *LIMITS)
        settings = {
            "run": {name: given.get(name) for name in chosen} | {"epochs": epochs},
            "roles": {role: str(each) for role, each in (given["model_roles"] or {}).items()},
            "model": model_settings(config, given["model_base_url"], given["model_args"]),
            "study": [request.flag, request.key, request.seed, request.family, request.cost],
            "score": [request.scorer, {**request.options, "level": None}],  # any level reuses it
        }
        texts = comparable(to_jsonable_python(settings, fallback=lambda each: type(each).__name__))
        stem = re.sub(r"[^\w.]+", "-", f"{task.name}_{model}")[:100]
        folder = "logs" if "://" in given["log_dir"] else given["log_dir"]
        return Path(folder, f"{stem}_{digest(repr([str(model), sorted(texts.items())]))}.db")


def _live_reading(request: EvalRequest) -> Reading:
    """Beside a table, which may have a scale of its own, only --score-range is the task's too."""
    given = (Path(each) for each in (request.history, request.options.get("baseline")) if each)
    tables = [path for path in given if path.is_file() and not is_journal(path)]
    if request.reading.score_range or all(read_logs(path) for path in tables):
        return request.reading
    return PLAIN


def _baseline(name: str, history: LoggedHistory, notes: list[str]) -> Source:
    """The task's earlier runs in a file or a folder. A journal or an agent's name is kept."""
    if not (path := Path(name)).exists() or (path.is_file() and is_journal(path)):
        return name
    if (found := history.read(path, notes)) is None:
        raise InputError(f"--baseline: {notes[-1]}")
    return found


def _uuids(journal: Path) -> set[object]:
    """Those of the samples that a journal holds."""
    try:
        records = Study.open(journal).records
    except AdaptiveError:  # there is none yet, or opening it to write will name the fault
        return set()
    return {data.get("uuid") for _, told, _ in records if isinstance(data := told.data, dict)}
