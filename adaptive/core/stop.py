"""When a study ends, and the words for why it did."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from adaptive.core.frozen import Finite, Frozen, NonNegative, Positive, Probability
from adaptive.core.trial import Outcome

StopReason = Literal[
    "precision",  # the interval is as narrow as asked
    "decided",  # a question was answered, such as that of `Stop.above`
    "out_of_range",  # the threshold lies beyond the axis
    "withdrawn",  # a forecast's law has failed its back-test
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
    `ignore_errors` declares that some errors cannot depend on the outcome: those whose message
    holds one of these texts, or all of them with "*". It applies to earlier trials too.
    """

    width: Positive | None = None
    confidence: Probability = 0.95
    max_trials: NonNegativeInt | None = None
    max_cost: NonNegative | None = None
    max_seconds: Positive | None = None
    above: Finite | None = None
    ignore_errors: tuple[Annotated[str, Field(min_length=1)], ...] = ()

    @property
    def is_empty(self) -> bool:
        """Whether it sets neither a goal nor a limit."""
        return not self.model_dump(exclude={"confidence", "ignore_errors"}, exclude_none=True)

    def counts_both_ways(self, outcome: Outcome) -> bool:
        """Whether the outcome is an error that may hide a failure or a pass."""
        if outcome.error is None or outcome.ignorable:
            return False
        words = f"{outcome.error} {outcome.flag or ''}".casefold()
        return not any(text == "*" or text.casefold() in words for text in self.ignore_errors)
