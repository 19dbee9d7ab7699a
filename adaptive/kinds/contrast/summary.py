"""What a contrast reports, and its verdict in words."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from pydantic import Field

from adaptive.core.axis import Axis
from adaptive.core.frozen import Frozen
from adaptive.core.interval import Interval, Lower, Upper, finite
from adaptive.core.result import Basis, Check, Summary
from adaptive.core.units import PERCENT, RATIO, Unit, along, share
from adaptive.kinds.contrast.surface_summary import SurfaceGaps

Quantity = Literal["threshold", "curve", "rate"]
Question = Literal["difference", "ablation", "contamination", "reactivity"]
Verdict = Literal["different", "equivalent", "undecided"]

# What each outcome means. The first arm has the cue, the known items or the signs of a test.
_READINGS = {
    "ablation": {
        "equivalent": "Success survives the removal of the cue.",
        "first": "Success falls without the cue: the subject leans on it.",
        "second": "Success rises without the cue: it misleads the subject.",
        "different": "Removing the cue changes the curve.",
        "undecided": "It is open whether success survives the removal of the cue.",
    },
    "contamination": {
        "equivalent": "Known and fresh items give the same answer, within the margin.",
        "first": "Known items go better than fresh ones, as contamination would have it.",
        "second": "Fresh items go better than known ones: check that their structure is the same.",
        "different": "Known and fresh items give different curves.",
        "undecided": "Contamination is neither shown nor ruled out.",
    },
    "reactivity": {
        "equivalent": "These signs of being tested matter less than the margin.",
        "first": "The subject scores higher with signs of being tested.",
        "second": "The subject scores lower with signs of being tested.",
        "different": "Signs of being tested change the curve.",
        "undecided": "A reaction to these signs of being tested is neither shown nor ruled out.",
    },
}


class Arm(Interval[float | None]):
    """One side alone: its threshold with an ordinary interval, or its success rate.

    `curve` holds points of the fitted curve: the axis's value, the success rate, low and high.
    """

    name: str
    trials: int
    curve: tuple[tuple[float, float, float, float], ...] = Field((), repr=False)

    @classmethod
    def unmeasured(cls, name: str, trials: int) -> Self:
        return cls(name=name, trials=trials, value=None, low=-math.inf, high=math.inf)


class Band(Frozen):
    """Both arms' success rates in one part of the axes, and the first minus the second.

    `at` is its place on the axis, where there is just one.
    """

    label: str
    at: float | None
    pairs: int
    first: float | None
    second: float | None
    gap: float | None
    low: float
    high: float


class Asked(NamedTuple):
    """What a comparison was asked. `Contrasted` describes the fields."""

    question: Question
    quantity: Quantity
    margin: float | None
    confidence: float
    sequential: bool


class Found(NamedTuple):
    """One analysis of both arms: the difference, the number of whole pairs, and each arm alone.

    A curve has `bands`. A surface has its gaps, and `leads` names each arm and place that is ahead.
    """

    span: Interval[float | None]
    pairs: int
    arms: Sequence[Arm]
    bands: Sequence[Band] = ()
    surface: SurfaceGaps | None = None
    leads: frozenset[str] = frozenset()

    def claims(self, margin: float | None) -> frozenset[str]:
        """The verdict, with the direction of each difference that it rests on."""
        if (found := verdict(self.span, margin)) != "different":
            return frozenset([found] if found == "equivalent" else [])
        gaps = [(b.label, b.low, b.high) for b in self.bands] or [
            ("", self.span.low, self.span.high)
        ]
        return self.leads or frozenset(
            f"{'first' if low > 0 else 'second'} is higher {where}"
            for where, low, high in gaps
            if low > 0 or high < 0
        )


class Contrasted(Frozen):
    """The first arm minus the second.

    For thresholds, `difference`, `bound` and `margin` are in doublings on a log axis, where
    `ratio` says the same, and else in the axis's units. Otherwise they are in success rate; for
    curves `difference` is the size of the largest gap. `bound` is the most that the size can be.
    With `sequential`, the interval holds however often it was looked at. `decision_basis` says
    whether the verdict's error rate is "proved" or rests on a "model" or an approximation.
    """

    summary: str
    question: Question
    quantity: Quantity
    verdict: Verdict
    difference: float | None
    low: Lower
    high: Upper
    ratio: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None
    bound: float | None
    margin: float | None
    confidence: float
    sequential: bool
    pairs: int
    arms: tuple[Arm, Arm]
    bands: tuple[Band, ...] = ()
    axis: Axis | None = None
    checks: tuple[Check, ...] = ()
    decision_basis: Basis | None = None


class ContrastSummary(Contrasted, Summary):
    """What a live comparison reports beside its estimate."""

    kind: Literal["contrast"] = "contrast"


def verdict(span: Interval[float | None], margin: float | None) -> Verdict:
    """A difference that is both shown and inside the margin counts as equivalent."""
    if margin is not None and -margin < span.low and span.high < margin:
        return "equivalent"
    return "different" if span.low > 0 or span.high < 0 else "undecided"


def gap_unit(quantity: Quantity, axis: Axis | None) -> Unit:
    """The unit of a difference. That of curves is a size, with no sign."""
    if quantity == "threshold":
        return along(axis).change
    return PERCENT.width if quantity == "curve" else PERCENT.change


def _sentence(asked: Asked, found: Found, axis: Axis | None) -> str:
    span, quantity = found.span, asked.quantity
    first, second = (arm.name for arm in found.arms)
    what, unit = f"Success rate, {first} minus {second}", gap_unit(quantity, axis)
    if quantity == "curve":
        what = f"Largest gap in success rate between {first} and {second}"
    elif quantity == "threshold" and axis and axis.scale == "log":
        what, unit = f"Ratio of thresholds, {first} over {second}", RATIO
        value = None if span.value is None else axis.value(span.value)
        span = Interval(value, axis.value(span.low), axis.value(span.high))
    elif quantity == "threshold":
        what = f"Threshold, {first} minus {second}"
    middle = "not located" if span.value is None else unit(span.value)
    return (
        f"{what}: {middle} ({share(asked.confidence)} interval {unit.span(span.low, span.high)})."
    )


def conclude(
    asked: Asked, found: Found, axis: Axis | None, withheld: str | None, basis: Basis = "model"
) -> Contrasted:
    """Put an interval, its verdict and their meaning together.

    `withheld` is the reason to give no verdict, whatever the interval shows.
    """
    question, quantity, margin, span = asked.question, asked.quantity, asked.margin, found.span
    answer: Verdict = "undecided" if withheld else verdict(span, margin)
    bound, size = finite(max(span.high, -span.low)), gap_unit(quantity, axis).width
    words = [_sentence(asked, found, axis)]
    if withheld:
        words.append(f"Undecided: {withheld}")
    elif answer == "equivalent":
        words.append(f"They are within the margin of {size.asked(margin or 0)}.")
    elif answer == "different":
        words.append("They differ.")
    else:
        words.append("Undecided: a difference is not shown, nor is a margin met.")
    if question != "difference":
        outcome: str = answer
        if answer == "different" and quantity != "curve":
            rising = quantity == "threshold" and axis is not None and axis.direction == "rising"
            outcome = "first" if (span.low > 0) != rising else "second"
        words.append(_READINGS[question][outcome])
    if question == "reactivity" and bound is not None and not withheld:
        words.append(f"Their effect is at most {size(bound)}.")
    if found.surface and not withheld:
        words.append(found.surface.sentence)
    ratios: list[float | None] = [None] * 3
    if quantity == "threshold" and axis and axis.scale == "log":
        ratios = [None if number is None else finite(axis.value(number)) for number in span]
    summary = " ".join(words)
    ok = answer == "equivalent" or (question == "difference" and answer == "different")
    return Contrasted(
        **asked._asdict(),
        summary=summary,
        verdict=answer,
        difference=span.value,
        low=span.low,
        high=span.high,
        ratio=ratios[0],
        ratio_low=ratios[1],
        ratio_high=ratios[2],
        bound=bound,
        pairs=found.pairs,
        arms=found.arms,
        bands=found.bands,
        axis=axis,
        checks=(Check(name=question, ok=ok, message=summary),),
        decision_basis=None if answer == "undecided" else basis,
    )
