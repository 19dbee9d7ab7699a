"""What `adaptive eval` is asked, and each task that it runs for that."""

from collections.abc import Collection, Mapping
from contextlib import chdir
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from inspect_ai import Epochs, Task
from inspect_ai.dataset import Sample

from adaptive.core.errors import InputError, suggest
from adaptive.core.reading import PLAIN, Reading
from adaptive.core.stop import Stop
from adaptive.integrations.inspect.headline import Headline, find_headline
from adaptive.integrations.inspect.history import LoggedHistory
from adaptive.integrations.inspect.launch import full_run, load_task, task_file
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.integrations.inspect.samples import checksums, content_of
from adaptive.journal.store import is_journal
from adaptive.readers.logs.log import flatten
from adaptive.readers.roles import ROLES
from adaptive.readers.sources import read_logs

GROUP = "headline_group"  # the items' column, if the headline is the mean of groups' means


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


@dataclass
class Part:
    """A task, and its full run of `samples`, each `epochs` times.

    `name` is its feed's, and "" if it runs alone. Its items' ids in the study have the `prefix`.
    `own` holds the uuids of the samples that the study has run.
    """

    task: Task
    samples: list[Sample]
    epochs: int
    headline: Headline
    request: EvalRequest
    name: str = ""
    prefix: str = ""
    own: Collection[object] = ()

    @cached_property
    def ids(self) -> dict[str, Any]:
        """The sample's own id for each item's."""
        return {f"{self.prefix}{sample.id}": sample.id for sample in self.samples}

    @cached_property
    def pooled(self) -> list[Sample]:
        """The samples under their items' ids."""
        return [s.model_copy(update={"id": f"{self.prefix}{s.id}"}) for s in self.samples]

    def checksums(self) -> dict[str, dict[str, str]]:
        folder = (task_file(self.task.registry_name) or Path()).parent
        with chdir(folder):  # as Inspect finds files
            return checksums(self.pooled)

    @cached_property
    def rule(self) -> ScoreRule:
        live, headline = _live_reading(self.request), self.headline
        return ScoreRule(
            scorer=headline.scorer,
            score_key=headline.key,
            cost=self.request.cost,
            on_limit="score",
            score_range=live.scale or ((0, 100) if headline.is_percentage else None),
            pass_mark=live.pass_mark,
            formula=headline.formula,
            headline=None if self.request.key else headline,
        )

    @cached_property
    def history(self) -> LoggedHistory:
        return LoggedHistory(
            self.task.name,
            self.headline.column,
            "generation_cost" if self.request.cost == "dollars" else "total_tokens",
            [(str(sample.id), content_of(sample)) for sample in self.samples],
            self.own,
            self.request.reading,
            self.rule,
        )

    @cached_property
    def fields(self) -> dict[str, list[Any]]:
        """A column for each key of the samples' metadata."""
        rows = [flatten(sample.metadata or {}) for sample in self.samples]
        keys = dict.fromkeys(key for row in rows for key in row)
        return {key: [row.get(key) for row in rows] for key in keys}

    @cached_property
    def items(self) -> dict[str, list[Any]]:
        items: dict[str, list[Any]] = {"task_id": [str(sample.id) for sample in self.samples]}
        items["runs"] = [self.epochs // self.headline.epochs] * len(self.samples)
        if group := self.headline.group:
            items[GROUP] = [str((sample.metadata or {}).get(group)) for sample in self.samples]
        wanted = [self.request.family] if self.request.family else ROLES["family"]
        family = next((key for key in wanted if key in self.fields), None)
        if family and len(set(families := list(map(str, self.fields[family])))) > 1:
            items["task_family"] = families
        return items


def _live_reading(request: EvalRequest) -> Reading:
    """Beside a table, which may have a scale of its own, only --score-range is the task's too."""
    given = (Path(each) for each in (request.history, request.options.get("baseline")) if each)
    tables = [path for path in given if path.is_file() and not is_journal(path)]
    if request.reading.score_range or all(read_logs(path) for path in tables):
        return request.reading
    return PLAIN


def load_part(name: str, given: Mapping[str, Any], request: EvalRequest) -> Part:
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
    return Part(task, samples, epochs.epochs, headline, request)


def check_family(parts: Collection[Part], family: str | None) -> None:
    keys = dict.fromkeys(key for part in parts for key in part.fields)
    if family and family not in keys:
        raise InputError(f"--family: no such key of the metadata; {suggest(family, keys)}")
