"""Earlier results for a task's samples, from logs or a table."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.readers import EmptyTable, Source
from adaptive.readers.logs import Log, from_logs, of_benchmark
from adaptive.readers.logs.inspect import CHOSEN
from adaptive.readers.logs.log import LoggedRun
from adaptive.readers.pairing import Key, match_items
from adaptive.readers.sources import read_logs


@dataclass(frozen=True)
class LoggedHistory:
    """How to read earlier results for one task.

    `score` names the scorer's column. `samples` has each one's id and content. `own` holds the
    uuids of the study's samples, whose outcomes must not predict themselves when it resumes.
    A `rule` with a formula grades the logged samples as it does the study's own.
    """

    task: str
    score: str
    cost: str
    samples: Sequence[Key]
    own: Collection[object]
    reading: Reading
    rule: ScoreRule

    def read(self, path: Path, notes: list[str]) -> Source | None:
        """A table of the runs, or None if the path is a folder that has none yet."""
        if (found := read_logs(path)) is None:
            return self.reading.of(path)
        try:
            found = of_benchmark(path, found, self.task)
        except EmptyTable as error:
            if path.is_file():
                raise InputError(str(error)) from None
            found = []
        if not (logs := [self._renumbered(log) for log in found if self._is_earlier(log)]):
            notes.append(f"{path} has no earlier log of {self.task} with the score {self.score!r}")
            return None
        reading = self.reading
        if self.rule.formula:
            logs, reading = [self._graded(log) for log in logs], PLAIN
        table = from_logs(path, logs, self.score, keep="errors")
        renames = {} if self.cost == "total_tokens" else {"cost": self.cost}
        return reading.of(table.renamed(renames))

    def present_ids(self, logged: Iterable[Key]) -> dict[Key, str]:
        """The ids that logged samples have here, since a shuffled run may have had others."""
        return {old: new[0] for old, new in match_items(self.samples, logged).same.items()}

    def _is_earlier(self, log: Log) -> bool:
        own = any(run.uuid in self.own for run in log.runs.values() if run.uuid)
        return self.score in log.score_names and not own

    def _renumbered(self, log: Log) -> Log:
        """A run that matches no sample keeps its id, unless another run has taken it."""
        keys = {place: (str(run.item), run.content) for place, run in log.runs.items()}
        ids = self.present_ids(keys.values())
        taken = set(ids.values())
        runs = {
            place: replace(log.runs[place], item=ids.get(key, key[0]), fields={})
            for place, key in keys.items()
            if key in ids or key[0] not in taken
        }
        notes = [note for note in log.notes if note != CHOSEN]  # no agent's mean is taken
        return replace(log, runs=runs, reported={}, notes=notes)

    def _graded(self, log: Log) -> Log:
        """The log with a run for each trial that a study would have made of it."""
        trials: dict[object, list[str]] = defaultdict(list)
        for place, run in log.runs.items():
            if run.item in self.rule.headline.samples:
                trials[run.item if self.rule.epochs > 1 else place].append(place)
        runs = {each[0]: self._joined([log.runs[p] for p in each]) for each in trials.values()}
        notes = [note for note in log.notes if note not in log.causes]
        return replace(log, runs=runs, reducer=None, notes=notes)

    def _joined(self, runs: list[LoggedRun]) -> LoggedRun:
        first, score = runs[0], None
        if values := [value for run in runs if (value := self._value(run)) is not None]:
            try:
                grade = self.rule.headline.grade_of(first.item, values)
                verdict = {} if math.isnan(grade) else self.rule.scaled(grade)
            except Exception as error:  # the task's own reducer and metric may raise anything
                verdict = {"error": repr(error)}
            if "error" in verdict:
                raise InputError(f"the earlier run of sample {first.item}: {verdict['error']}")
            score = verdict.get("score")
        costs = [run.columns.get(self.cost) or 0 for run in runs]
        columns = {**first.columns, self.cost: sum(costs) or None}
        return replace(first, scores={self.score: score}, columns=columns)

    def _value(self, run: LoggedRun) -> Any:
        """The score as the scorer gave it. A log's reader has a column for each key of a dict."""
        prefix = f"{self.rule.scorer}."
        parts = {k.removeprefix(prefix): v for k, v in run.scores.items() if k.startswith(prefix)}
        return parts or run.scores.get(self.rule.scorer or "")
