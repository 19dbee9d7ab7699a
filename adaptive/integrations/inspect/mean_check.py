"""Checks on real scores that a headline is the mean which made-up ones showed it to be."""

from collections import defaultdict

from inspect_ai.log import EvalSample
from inspect_ai.scorer import SampleScore
from inspect_ai.util import registry_info

from adaptive.core.errors import InputError
from adaptive.integrations.inspect.headline import Headline
from adaptive.study.study import Study

_NOTE = "not_a_mean"
_GROWTH = 1.1  # in samples between two checks, which keeps their total work linear


class MeanCheck:
    """A metric may read more than the values, such as weights in the scores' metadata.

    The journal has only the values, so it keeps a failure, and a later run is refused at once.
    `part` is the task's name in a suite.
    """

    def __init__(self, study: Study, headline: Headline, part: str) -> None:
        self._study, self._headline = study, headline
        metric = registry_info(headline.metric).name
        self._failure = {_NOTE: [part, headline.column, metric, headline.entry]}
        if self._failure in study.notes:
            raise InputError(headline.refusal)
        self._scores: dict[object, list[SampleScore]] = defaultdict(list)
        self._due = 0.0

    def add(self, sample: EvalSample) -> None:
        if score := (sample.scores or {}).get(self._headline.scorer):
            own = SampleScore(score=score, sample_id=sample.id, sample_metadata=sample.metadata)
            self._scores[sample.id].append(own)

    def refusal(self, *, final: bool) -> str | None:
        """Why the scores so far rule the headline out, if a check is due and they do."""
        if not (final or len(self._scores) >= self._due):
            return None
        self._due = _GROWTH * len(self._scores)
        whole = filter(self._has_grade, self._scores.values())
        if self._headline.holds_for([score for own in whole for score in own]):
            return None
        if self._failure not in self._study.notes:
            self._study.note(self._failure)
        return self._headline.refusal

    def _has_grade(self, scores: list[SampleScore]) -> bool:
        try:
            self._headline.grade(scores)
        except Exception:  # the task's own code, whose failure is this sample's error
            return False
        return len(scores) >= self._headline.epochs
