"""Checks on real scores that a headline is the mean which made-up ones showed it to be."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.scorer import SampleScore
from inspect_ai.util import registry_info

from adaptive.core.trial import Outcome
from adaptive.integrations.harness.scale import detail
from adaptive.integrations.inspect.headline import Headline
from adaptive.integrations.inspect.outcomes import Scores, whole_scores
from adaptive.study.study import Study

_NOTE = "not_a_mean"
_GROWTH = 1.1  # in samples between two checks, which keeps their total work linear


class MeanCheck:
    """A metric may read more than the values, such as weights in the scores' metadata.

    It starts from the scores of the `earlier` outcomes, whichever metric graded them. The journal
    keeps a failure, which a later run knows at once. `part` is the task's name in a suite.
    """

    def __init__(
        self, study: Study, headline: Headline, part: str, earlier: Iterable[Outcome]
    ) -> None:
        self._study, self.headline = study, headline
        metric = registry_info(headline.metric).name
        self._failure = {_NOTE: [part, headline.column, metric, headline.entry]}
        self.has_failed = self._failure in study.notes
        self._scores: dict[object, list[SampleScore]] = defaultdict(list)
        self._due = 0.0
        for outcome in earlier:
            if sample := headline.samples.get(str(name := detail(outcome, "sample"))):
                for scores in whole_scores(outcome):
                    self._add(scores, name, sample.metadata or {})

    def add(self, sample: EvalSample) -> None:
        self._add(sample.scores or {}, sample.id, sample.metadata)

    def _add(self, scores: Scores, name: int | str, metadata: dict[str, Any]) -> None:
        if score := scores.get(self.headline.scorer):
            own = SampleScore(score=score, sample_id=name, sample_metadata=metadata)
            self._scores[name].append(own)

    def fails(self, *, final: bool) -> bool:
        """Whether the scores rule the headline out. They are looked at if a check is due."""
        if self.has_failed or not (final or len(self._scores) >= self._due):
            return self.has_failed
        self._due = _GROWTH * len(self._scores)
        whole = filter(self._has_grade, self._scores.values())
        if not self.headline.holds_for([score for own in whole for score in own]):
            self.has_failed = True
            self._study.note(self._failure)
        return self.has_failed

    def _has_grade(self, scores: list[SampleScore]) -> bool:
        try:
            self.headline.grade(scores)
        except Exception:  # the task's own code, whose failure is this sample's error
            return False
        return len(scores) >= self.headline.epochs
