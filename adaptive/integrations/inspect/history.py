"""Earlier results for a task whose headline is not the plain mean of its logged scores."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inspect_ai.log import read_eval_log
from inspect_ai.scorer import Score

from adaptive.core.errors import InputError
from adaptive.integrations.harness.history import LoggedHistory
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.readers import Source
from adaptive.readers.binary import damage
from adaptive.readers.logs import Log, from_logs
from adaptive.readers.logs.inspect import place_of
from adaptive.readers.logs.inspect_archive import TRANSCRIPT, check_sizes
from adaptive.readers.logs.log import LoggedRun


@dataclass(frozen=True)
class GradedHistory(LoggedHistory):
    """The `rule` grades the logged samples as it does the study's own."""

    score: str
    rule: ScoreRule

    def _table(self, path: Path, logs: Sequence[Log]) -> Source:
        return self._priced(
            from_logs(path, list(map(self._graded, logs)), self.score, keep="errors")
        )

    def _graded(self, log: Log) -> Log:
        """The log with a run for each trial that a study would have made of it."""
        trials: dict[object, list[str]] = defaultdict(list)
        for place, run in log.runs.items():
            if run.item in self.rule.headline.samples:
                trials[run.item if self.rule.epochs > 1 else place].append(place)
        given: Mapping[str, Any] = (
            self._whole_scores(log.path)
            if self.rule.headline.reads_extras
            else {place: self._value(run) for place, run in log.runs.items()}
        )
        runs = {
            each[0]: self._joined([log.runs[p] for p in each], [given.get(p) for p in each])
            for each in trials.values()
        }
        notes = [note for note in log.notes if note not in log.causes]
        return replace(log, runs=runs, reducer=None, notes=notes)

    def _whole_scores(self, path: Path) -> dict[str, Score | None]:
        """By place. A log's reader keeps only the values, and its summaries shorten the rest."""
        with damage(path, "Inspect log"):
            if path.suffix == ".eval":
                check_sizes(path, samples=True)
            samples = read_eval_log(str(path.absolute()), exclude_fields=TRANSCRIPT).samples
        return {
            place_of(each.id, each.epoch): (each.scores or {}).get(self.rule.scorer or "")
            for each in samples or ()
        }

    def _joined(self, runs: list[LoggedRun], given: list[Any]) -> LoggedRun:
        first, score = runs[0], None
        if values := [value for value in given if value is not None]:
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
