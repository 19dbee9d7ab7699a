"""When a study ends, and the words for why it did."""

from typing import Literal

from pydantic import NonNegativeInt

from adaptive.core.frozen import Finite, Frozen, NonNegative, Positive, Probability

StopReason = Literal[
    "precision",  # the interval is as narrow as asked
    "decided",  # a question was answered, such as that of `Stop.above`
    "out_of_range",  # the threshold lies beyond the axis
    "budget",
    "max_trials",
    "max_seconds",
    "exhausted",  # the pool has no item left to ask
    "interrupted",
    "errors",  # a permanent error, or a run of errors
]


class Stop(Frozen):
    """A study stops at the first of these that is met. Each is optional.

    `width` is the whole interval's: in doublings on a log axis, else in the axis's units.
    `above` asks whether the threshold is above that value, and stops at the answer.
    `max_trials` counts scored trials, not errors. `max_seconds` adds up over resumes.
    """

    width: Positive | None = None
    confidence: Probability = 0.95
    max_trials: NonNegativeInt | None = None
    max_cost: NonNegative | None = None
    max_seconds: Positive | None = None
    above: Finite | None = None
