"""Reads an outcome from a finished sample."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from inspect_ai.log import EvalError, EvalSample
from inspect_ai.model import ModelUsage
from inspect_ai.scorer import SampleScore, Score
from pydantic import Field
from pydantic_core import to_jsonable_python

from adaptive.core.errors import InputError, suggest
from adaptive.core.redaction import redact
from adaptive.core.trial import Flag, Outcome
from adaptive.integrations.harness.scale import Scale, detail, unscored, with_verdict
from adaptive.integrations.harness.units import CostUnit
from adaptive.integrations.inspect.headline import EXTRAS
from adaptive.integrations.inspect.samples import content_of, prompt_of
from adaptive.readers.logs.inspect import as_number

Scores = Mapping[str, Score]  # of one epoch, by scorer
Grader = Callable[[Any], float]  # one sample's grade by a headline


class ScoreRule(Scale):
    """How a sample becomes an outcome. The fields are `adapt`'s arguments of the same names.

    With a `headline`, a sample's grade is what it adds to that, and `formula` is the headline's.
    The `others` are the headlines of the task's further scorers. Unless it `leaves_out` an unscored
    sample, that counts both ways.
    """

    scorer: str | None
    score_key: str | None
    cost: CostUnit
    on_limit: Literal["score", "error"]
    headline: Any = Field(None, exclude=True)
    others: tuple[Any, ...] = Field((), exclude=True)
    leaves_out: bool = Field(True, exclude=True)

    @property
    def epochs(self) -> int:
        """How many of a sample's epochs make one trial."""
        return self.headline.epochs if self.headline else 1

    def outcome(
        self, sample: EvalSample, *, started: bool = True, epochs: Sequence[Scores] = ()
    ) -> Outcome:
        """A sample has not `started` if it ended before its solver ran, in its sandbox's setup.

        `epochs` has the scores of all those in its trial, if there are several.
        """
        usage = sample.model_usage.values()
        outage = sample.error and (not started or _is_outage(sample.error))
        error = sample.error.message if sample.error and outage else self._failure(sample)
        epochs = epochs or [sample.scores or {}]
        outcome = Outcome(
            error=error or "not yet graded",
            ignorable=bool(outage),
            flag=_flag(sample),
            cost=self.price(usage, sample.total_time),
            prompt=prompt_of(sample),
            reply=sample.output.completion,
            seconds=sample.total_time,
            model=(sample.output.model or None) if sample.output.choices else None,
            usage={
                "input": sum(part.total_tokens - part.output_tokens for part in usage),
                "output": sum(part.output_tokens for part in usage),
            },
            data={
                "sample": sample.id,
                "epoch": sample.epoch,
                "uuid": sample.uuid,
                "item_hash": content_of(sample),
                **(_as_text(epochs) if error is None else {}),
            },
        )
        return outcome if error is not None else self._graded(outcome, epochs, sample.metadata)

    def has_every_score(self, outcome: Outcome) -> bool:
        return detail(outcome, "values") is not None and (
            not self.headline or _can_grade(self.headline, outcome)
        )

    def regraded(self, outcome: Outcome) -> Outcome:
        if detail(outcome, "graded_by") == self._name:
            return super().regraded(outcome)
        if not self.has_every_score(outcome):
            if _grades(outcome) and detail(outcome, "grade") is not None:
                raise InputError(
                    f"the journal has only the values of its scores from {self.scorer!r}, and this "
                    "metric may read more of them. Give the --scorer and --metric of its last run, "
                    "or --metric mean, or start a new journal"
                )
            return super().regraded(outcome)
        sample = self.headline and self.headline.samples.get(str(detail(outcome, "sample")))
        return self._graded(outcome, _stored(outcome), sample.metadata if sample else None)

    @property
    def _name(self) -> str:
        if self.headline:
            return str(self.headline.name)
        return f"{self.scorer} {self.score_key} {self.formula}"

    def _graded(self, outcome: Outcome, epochs: Sequence[Scores], metadata: Any) -> Outcome:
        """Each headline's grade is kept, since JSON may not hold all that its metric has read."""
        grades = _grades(outcome)
        about = {"sample_id": detail(outcome, "sample"), "sample_metadata": metadata or {}}

        def scores(name: str | None) -> list[SampleScore]:
            own = (each[name or next(iter(each))] for each in epochs)
            return [SampleScore.model_construct(score=score, **about) for score in own]

        def grade_by(headline: Any) -> float:
            if headline.name not in grades:
                grades[headline.name] = float(headline.grade(scores(headline.scorer)))
            return grades[headline.name]

        others = {}
        for other in (each for each in self.others if _can_grade(each, outcome)):
            with suppress(Exception):  # the task's own code, for a score that was not asked for
                grade = grade_by(other) / (100 if other.is_percentage else 1)
                if 0 <= grade <= 1 or math.isnan(grade):
                    others[other.column] = None if math.isnan(grade) else grade
        verdict = unscored(f"the sample has no score from {self.scorer!r}")
        if not self.scorer or all(self.scorer in each for each in epochs):
            verdict = self._verdict(scores(self.scorer), grade_by)
        kept = {"grade": verdict.pop("grade", None), "graded_by": self._name}
        if grades:
            kept["grades"] = json.dumps(grades)
        data = outcome.data | kept if isinstance(outcome.data, dict) else kept
        return with_verdict(outcome, verdict | {"scores": others or None, "data": data})

    def price(self, usage: Iterable[ModelUsage], seconds: float | None) -> float | None:
        if self.cost == "seconds":
            return seconds
        field = "total_tokens" if self.cost == "tokens" else "total_cost"
        parts = [getattr(part, field) for part in usage]
        return None if None in parts else sum(parts)

    def _failure(self, sample: EvalSample) -> str | None:
        """Why it has no score. Under `score_on_error` a sample with an error may have one."""
        if sample.error and (self.scorer or "") not in (sample.scores or {}):
            return sample.error.message
        if sample.limit and (self.on_limit == "error" or sample.limit.type == "operator"):
            return f"the sample reached its {sample.limit.type} limit"
        if not sample.scores:
            return "the sample was not scored"
        if self.scorer and self.scorer not in sample.scores:
            hint = suggest(self.scorer, sample.scores)
            return f"the sample has no score from {self.scorer!r}: {hint}"
        return None

    def _verdict(self, scores: list[SampleScore], grade_by: Grader) -> dict[str, Any]:
        try:
            grade = self._grade(scores, grade_by)
        except Exception as error:  # the task's own reducer and metric may raise anything
            return unscored(f"the score {scores[0].score.value!r:.80} cannot be read: {error}")
        if math.isnan(grade):
            return unscored("the scorer left the sample unscored") | {"ignorable": self.leaves_out}
        return self.scaled(grade) | {"grade": grade if math.isfinite(grade) else None}

    def _grade(self, scores: list[SampleScore], grade_by: Grader) -> float:
        """The sample's value on the task's own scale, or NaN if it is left out."""
        value: Any = scores[0].score.value
        if isinstance(value, dict) and not (self.headline and (self.formula or self.score_key)):
            if self.score_key not in value:
                raise ValueError("choose a part with --scorer NAME.KEY (score_key in Python)")
            value = value[self.score_key]
        if self.headline:
            return grade_by(self.headline)
        if math.isnan(grade := as_number(value)) and not isinstance(value, float | None):
            raise ValueError("it is not C, P, I, N, a bool or a number")
        return grade


def _as_text(epochs: Sequence[Scores]) -> dict[str, str]:
    """Every score, so that another scorer or metric can be chosen later. JSON itself has no NaN."""

    def extras_of(score: Score) -> Any:
        own = {name: part for name, part in score if name in EXTRAS and part is not None}
        return redact(to_jsonable_python(own, fallback=str, bytes_mode="base64"))

    values = [{name: score.value for name, score in each.items()} for each in epochs]
    kept = {"values": json.dumps(values, default=str)}
    with suppress(ValueError):  # metadata that JSON cannot hold, such as a cycle
        extras = [{name: extras_of(score) for name, score in each.items()} for each in epochs]
        kept["extras"] = json.dumps(extras)
    return kept


def _stored(outcome: Outcome) -> list[Scores]:
    """The scores of each epoch. An older journal has only their values."""
    values, extras = (json.loads(detail(outcome, name) or "[]") for name in ("values", "extras"))
    return [
        {name: Score.model_construct(value=own[name], **more.get(name, {})) for name in own}
        for own, more in zip(values, extras or [{}] * len(values), strict=True)
    ]


def whole_scores(outcome: Outcome) -> list[Scores]:
    """The scores of each epoch, or none if the outcome does not keep them whole."""
    return _stored(outcome) if detail(outcome, "extras") else []


def _grades(outcome: Outcome) -> dict[str, float]:
    return dict(json.loads(detail(outcome, "grades") or "{}"))


def _can_grade(headline: Any, outcome: Outcome) -> bool:
    """Whether the outcome has the headline's grade, or all that its metric could read."""
    return bool(detail(outcome, "extras") or headline.is_plain or headline.name in _grades(outcome))


def _is_outage(error: EvalError) -> bool:
    """Whether the error cannot depend on the outcome. Its message may lack the exception's type."""
    raised = re.findall(r"^(?:\w+\.)*(\w+)(?::|$)", error.traceback, re.MULTILINE)[-1:]
    return "TransientError" in raised or any(
        Outcome(error=words).ignorable for words in (error.message, *raised)
    )


def _flag(sample: EvalSample) -> Flag | None:
    if sample.limit and sample.limit.type != "operator":
        return "timeout" if sample.limit.type in ("time", "working") else "cut_off"
    reason = sample.output.stop_reason if sample.output.choices else None
    if reason in ("max_tokens", "model_length"):
        return "cut_off"
    return "refused" if reason == "content_filter" else None
