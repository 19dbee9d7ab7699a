"""Reads an outcome from a finished sample."""

import math
import re
from collections.abc import Iterable
from typing import Any, Literal

from inspect_ai.log import EvalError, EvalSample
from inspect_ai.model import ModelUsage

from adaptive.core.errors import suggest
from adaptive.core.frozen import Frozen
from adaptive.core.reading import Reading
from adaptive.core.trial import Flag, Outcome
from adaptive.integrations.inspect.samples import content_of, prompt_of
from adaptive.readers.logs.inspect import as_number


class ScoreRule(Frozen):
    """How a sample becomes an outcome. The fields are `adapt`'s arguments of the same names."""

    scorer: str | None
    score_key: str | None
    cost: Literal["tokens", "dollars", "seconds"]
    on_limit: Literal["score", "error"]
    score_range: tuple[float, float] | None = None
    pass_mark: float | None = None

    def outcome(self, sample: EvalSample, *, started: bool = True) -> Outcome:
        """A sample has not `started` if it ended before its solver ran, in its sandbox's setup."""
        usage = sample.model_usage.values()
        outage = sample.error and (not started or _is_outage(sample.error))
        score, error = (
            (None, sample.error.message) if sample.error and outage else self._verdict(sample)
        )
        return Outcome(
            score=score,
            error=error,
            ignorable=None if error is None else bool(outage),
            cost=self.price(usage, sample.total_time),
            flag=_flag(sample),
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

    def price(self, usage: Iterable[ModelUsage], seconds: float | None) -> float | None:
        if self.cost == "seconds":
            return seconds
        field = "total_tokens" if self.cost == "tokens" else "total_cost"
        parts = [getattr(part, field) for part in usage]
        return None if None in parts else sum(parts)

    def _verdict(self, sample: EvalSample) -> tuple[float | None, str | None]:
        """A score, or else an error. Under `score_on_error` a sample has both, and is scored."""
        if sample.error and (self.scorer or "") not in (sample.scores or {}):
            return None, sample.error.message
        if sample.limit and (self.on_limit == "error" or sample.limit.type == "operator"):
            return None, f"the sample reached its {sample.limit.type} limit"
        if not sample.scores:
            return None, "the sample was not scored"
        name = self.scorer or next(iter(sample.scores))
        if name not in sample.scores:
            return None, f"the sample has no score from {name!r}: {suggest(name, sample.scores)}"
        value: Any = sample.scores[name].value
        if isinstance(value, dict):
            if self.score_key not in value:
                return None, f"the score has parts: give adapt a score_key from {list(value)}"
            value = value[self.score_key]
        if isinstance(value, float) and math.isnan(value):
            return None, "the scorer left the sample unscored"
        if (reading := Reading(score_range=self.score_range, pass_mark=self.pass_mark)).graded:
            try:
                return reading.score(float(value)), None
            except (TypeError, ValueError):
                scale = " from {:g} to {:g}".format(*self.score_range) if self.score_range else ""
                return None, f"the score {value!r:.80} is not a grade{scale}"
        if 0 <= (score := as_number(value)) <= 1:
            return score, None
        return None, (
            f"the score {value!r:.80} is not C, P, I, N, a bool or a number in [0, 1]. For grades, "
            "give --score-range LOW:HIGH (score_range in Python)"
        )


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
