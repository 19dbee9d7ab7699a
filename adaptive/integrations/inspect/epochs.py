"""Runs a sample's epochs as one trial, for a reducer such as `max` that needs them all."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.scorer import Score
from pydantic_core import to_jsonable_python

from adaptive.core.redaction import redact
from adaptive.core.trial import Outcome, Trial
from adaptive.integrations.inspect.headline import EXTRAS
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.study.study import Study

_NOTE = "epoch_score"


class EpochSet:
    """The epochs of a trial that are still `open`, and the outcomes of the others.

    Each score goes into the journal as it comes, so that neither a kill nor another epoch's error
    has it paid for again. `trials` are the ids of the item's trials, of which this is number `use`.
    """

    def __init__(
        self, study: Study, rule: ScoreRule, trial: Trial, use: int, trials: Collection[int]
    ) -> None:
        self._study, self.rule, self._trial = study, rule, trial
        self._scores: dict[int, dict[str, Score]] = defaultdict(dict)
        for note in study.notes:
            if _NOTE in note and note["trial"] in trials:
                name: Any = note.get("scorer", rule.scorer)
                self._scores[note["place"]][name] = Score(**json.loads(note[_NOTE]))
        first = (use - 1) * rule.epochs + 1  # Inspect runs no epoch of a sample twice
        self.open = {first + n: n for n in range(rule.epochs) if n not in self._scores}
        self._outcomes: list[Outcome] = []
        self._error: Outcome | None = None
        self._last: EvalSample | None = None
        self._retried: list[float | None] = []

    def charge(self, cost: float | None) -> None:
        """Count an attempt that gave no outcome."""
        self._retried.append(cost)

    def finish(self, epoch: int, outcome: Outcome, sample: EvalSample | None) -> Outcome | None:
        """Take in one epoch, and return the trial's outcome if it was the last."""
        place = self.open.pop(epoch)
        self._outcomes.append(outcome)
        if sample is None or (outcome.error and outcome.flag != "unscored"):
            self._error = outcome if not self._error or self._error.ignorable else self._error
        else:
            self._last, self._scores[place] = sample, sample.scores or {}
            if self.open or self._error:
                self._keep(place)
        if self.open:
            return None
        totals = self._totals()
        if self._error:
            return self._error.model_copy(update=totals)
        assert self._last is not None
        scores = [self._scores[place] for place in sorted(self._scores)]
        return self.rule.outcome(self._last, epochs=scores).model_copy(update=totals)

    def _keep(self, place: int) -> None:
        with self._study.batch():
            for name, score in self._scores[place].items():
                fields = score.model_dump(include={"value", *EXTRAS})
                text = json.dumps(
                    redact(to_jsonable_python(fields, fallback=str))
                )  # JSON has no NaN
                self._study.note(
                    {_NOTE: text, "trial": self._trial.id, "place": place, "scorer": name}
                )

    def _totals(self) -> dict[str, Any]:
        costs: list[Any] = [*self._retried, *(each.cost for each in self._outcomes)]
        usage = [each.usage for each in self._outcomes if each.usage]
        return {
            "cost": None if None in costs else sum(costs),
            "usage": {way: sum(each[way] for each in usage) for way in ("input", "output")},
        }
