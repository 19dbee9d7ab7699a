"""Reads an outcome from a finished sample."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from inspect_ai.log import EvalError, EvalSample
from inspect_ai.model import ModelUsage
from inspect_ai.scorer import SampleScore, Score
from pydantic import Field

from adaptive.core.errors import suggest
from adaptive.core.trial import Flag, Outcome
from adaptive.integrations.harness.scale import Scale, unscored
from adaptive.integrations.inspect.samples import content_of, prompt_of
from adaptive.readers.logs.inspect import as_number


class ScoreRule(Scale):
    """How a sample becomes an outcome. The fields are `adapt`'s arguments of the same names.

    With a `headline`, a sample's grade is what it adds to that, and `formula` is the headline's.
    """

    scorer: str | None
    score_key: str | None
    cost: Literal["tokens", "dollars", "seconds"]
    on_limit: Literal["score", "error"]
    headline: Any = Field(None, exclude=True)

    @property
    def epochs(self) -> int:
        """How many of a sample's epochs make one trial."""
        return self.headline.epochs if self.headline else 1

    def outcome(
        self, sample: EvalSample, *, started: bool = True, scores: Sequence[Score] = ()
    ) -> Outcome:
        """A sample has not `started` if it ended before its solver ran, in its sandbox's setup.

        `scores` are those of all the epochs in its trial, if there are several.
        """
        usage = sample.model_usage.values()
        outage = sample.error and (not started or _is_outage(sample.error))
        error = sample.error.message if sample.error and outage else self._failure(sample)
        verdict: dict[str, Any] = {"error": error, "ignorable": bool(outage)}
        if error is None:
            verdict = self._verdict(sample, scores or [self.score_of(sample)])
        grade = verdict.pop("grade", None)
        return Outcome(
            **{"flag": _flag(sample)} | verdict,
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
                "grade": grade,
            },
        )

    def price(self, usage: Iterable[ModelUsage], seconds: float | None) -> float | None:
        if self.cost == "seconds":
            return seconds
        field = "total_tokens" if self.cost == "tokens" else "total_cost"
        parts = [getattr(part, field) for part in usage]
        return None if None in parts else sum(parts)

    def score_of(self, sample: EvalSample) -> Score:
        scores = sample.scores or {}
        return scores[self.scorer or next(iter(scores))]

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

    def _verdict(self, sample: EvalSample, scores: Sequence[Score]) -> dict[str, Any]:
        try:
            grade = self._grade(sample, scores)
        except Exception as error:  # the task's own reducer and metric may raise anything
            return unscored(f"the score {scores[0].value!r:.80} cannot be read: {error}")
        if math.isnan(grade):
            return unscored("the scorer left the sample unscored") | {"ignorable": True}
        return self.scaled(grade) | {"grade": grade if math.isfinite(grade) else None}

    def _grade(self, sample: EvalSample, scores: Sequence[Score]) -> float:
        """The sample's value on the task's own scale, or NaN if it is left out."""
        value: Any = scores[0].value
        if isinstance(value, dict) and not (self.headline and (self.formula or self.score_key)):
            if self.score_key not in value:
                raise ValueError("choose a part with --scorer NAME.KEY (score_key in Python)")
            value = value[self.score_key]
        if self.headline:
            about: dict[str, Any] = {"sample_id": sample.id, "sample_metadata": sample.metadata}
            return float(self.headline.grade([SampleScore(score=s, **about) for s in scores]))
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
