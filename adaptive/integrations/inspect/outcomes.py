"""Reads an outcome from a finished sample."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from inspect_ai.log import EvalError, EvalSample
from inspect_ai.model import ModelUsage
from inspect_ai.scorer import SampleScore, Score
from pydantic import Field

from adaptive.core.errors import suggest
from adaptive.core.trial import Flag, Outcome
from adaptive.integrations.harness.scale import Scale, detail, unscored, with_verdict
from adaptive.integrations.inspect.samples import content_of, prompt_of
from adaptive.readers.logs.inspect import as_number

Scores = Mapping[str, Score]  # of one epoch, by scorer


class ScoreRule(Scale):
    """How a sample becomes an outcome. The fields are `adapt`'s arguments of the same names.

    With a `headline`, a sample's grade is what it adds to that, and `formula` is the headline's.
    The `others` are the headlines of the task's further scorers. Unless it `leaves_out` an unscored
    sample, that counts both ways.
    """

    scorer: str | None
    score_key: str | None
    cost: Literal["tokens", "dollars", "seconds"]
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
            },
        )
        if error is None:
            return self._graded(outcome, epochs or [sample.scores or {}], sample.metadata)
        return outcome

    def has_every_score(self, outcome: Outcome) -> bool:
        return detail(outcome, "values") is not None

    def regraded(self, outcome: Outcome) -> Outcome:
        if not self.has_every_score(outcome) or detail(outcome, "graded_by") == self._name:
            return super().regraded(outcome)
        epochs = [
            {name: Score.model_construct(value=value) for name, value in each.items()}
            for each in json.loads(detail(outcome, "values"))
        ]
        sample = self.headline and self.headline.samples.get(str(detail(outcome, "sample")))
        return self._graded(outcome, epochs, sample.metadata if sample else None)

    @property
    def _name(self) -> str:
        return f"{self.scorer} {self.score_key} {self.formula}"

    def _graded(self, outcome: Outcome, epochs: Sequence[Scores], metadata: Any) -> Outcome:
        """Every scorer's value is kept, so that another can be chosen later at no cost."""
        about = {"sample_id": detail(outcome, "sample"), "sample_metadata": metadata or {}}

        def scores(name: str | None) -> list[SampleScore]:
            own = (each[name or next(iter(each))] for each in epochs)
            return [SampleScore.model_construct(score=score, **about) for score in own]

        others = {}
        for other in self.others:
            with suppress(Exception):  # the task's own code, for a score that was not asked for
                grade = other.grade(scores(other.scorer)) / (100 if other.is_percentage else 1)
                if 0 <= grade <= 1 or math.isnan(grade):
                    others[other.column] = None if math.isnan(grade) else grade
        verdict = unscored(f"the sample has no score from {self.scorer!r}")
        if not self.scorer or all(self.scorer in each for each in epochs):
            verdict = self._verdict(scores(self.scorer))
        values = [{name: score.value for name, score in each.items()} for each in epochs]
        kept = {"grade": verdict.pop("grade", None), "graded_by": self._name}
        kept["values"] = json.dumps(values, default=str)  # as text, since JSON has no NaN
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

    def _verdict(self, scores: list[SampleScore]) -> dict[str, Any]:
        try:
            grade = self._grade(scores)
        except Exception as error:  # the task's own reducer and metric may raise anything
            return unscored(f"the score {scores[0].score.value!r:.80} cannot be read: {error}")
        if math.isnan(grade):
            return unscored("the scorer left the sample unscored") | {"ignorable": self.leaves_out}
        return self.scaled(grade) | {"grade": grade if math.isfinite(grade) else None}

    def _grade(self, scores: list[SampleScore]) -> float:
        """The sample's value on the task's own scale, or NaN if it is left out."""
        value: Any = scores[0].score.value
        if isinstance(value, dict) and not (self.headline and (self.formula or self.score_key)):
            if self.score_key not in value:
                raise ValueError("choose a part with --scorer NAME.KEY (score_key in Python)")
            value = value[self.score_key]
        if self.headline:
            return float(self.headline.grade(scores))
        if math.isnan(grade := as_number(value)) and not isinstance(value, float | None):
            raise ValueError("it is not C, P, I, N, a bool or a number")
        return grade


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
