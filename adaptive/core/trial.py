"""What is asked of the subject, and what comes back."""

import re
from numbers import Real
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, JsonValue, ValidationError, model_validator

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context, Frozen, NonNegative
from adaptive.core.pool import Item

Flag = Literal["unparseable", "timeout", "cut_off", "refused", "unscored"]

# How the usual clients word a rate limit, a 5xx, a lost connection and a sandbox that did not
# start. A bare number is not enough: it may be a wrong answer that a scorer quotes.
_OUTAGE = re.compile(
    r"\b(http|status|status.code|error.code)\W{0,3}(429|5\d\d)\b"
    r"|^HTTP 40[12457]\b|^(\w+(: |\(.))?(429|50[0234]|529)\W*$"
    r"|rate.?limit|too many requests|service.?unavailable|bad gateway|gateway time-?out"
    r"|internal.?server.?error|overloaded.?error|insufficient_quota"
    r"|connect(ion)?(reset|refused|aborted)?error|cannot connect to|lost connection"
    r"|connection (was )?(reset|refused|aborted|broke|lost|error)"
    r"|(sandbox|container) (did not|failed to|could not) start|failed to start (the )?sandbox",
    re.IGNORECASE,
)
_OUTAGE_CHARACTERS = 300  # the cause comes first, and what follows may quote the subject


def storable(value: Any) -> Any:
    """Escape lone surrogates, which a reply cut mid-character can hold and UTF-8 cannot."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, list):
        return [storable(entry) for entry in value]
    if isinstance(value, dict):
        return {storable(key): storable(entry) for key, entry in value.items()}
    return value


Text = Annotated[str, AfterValidator(storable)]
Document = Annotated[JsonValue, AfterValidator(storable)]


class Trial(Frozen):
    """One call of the subject. Make a fresh item from `seed`, or use the pool's `item`.

    `private` is the measure's own record of how it chose the trial. Only the journal stores it.
    """

    id: int
    context: Context
    seed: int
    item: Item | None = None
    private: Context = Field({}, exclude=True, repr=False)


_Score = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]


class Outcome(Frozen):
    """A `score` in [0, 1], or an `error`, which is counted and is never a wrong answer.

    An error is `ignorable` if it cannot depend on how the trial would have gone, as with a rate
    limit, a 5xx or a lost connection. Left out, this is read from the error's words. Any other
    error may hide a failure or a pass, and counts both ways.

    `flag` marks a trial that is counted apart, whether it was scored or is an error. An error
    flagged "unscored" is final, so a pool's item is not run again for it. If it is also ignorable,
    a score leaves the run out of its mean. `model` and `fingerprint` are what the server says
    answered. `usage` holds token counts.

    `scores` are further scores of the same run, by name, each of which a score study estimates
    too. None leaves the run out of that one's mean.
    """

    score: _Score | None = None
    error: Text | None = None
    cost: NonNegative | None = None
    flag: Flag | None = None
    prompt: Document = None
    reply: Text | None = None
    seconds: NonNegative | None = None
    model: Text | None = None
    fingerprint: Text | None = None
    usage: dict[str, int] | None = None
    data: Document = None
    ignorable: bool | None = None
    scores: dict[Text, _Score | None] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.score is None) == (self.error is None):
            raise ValueError("an outcome has either a score or an error")
        if self.error is None and self.ignorable:
            raise ValueError("only an error can be ignorable")
        if self.error is not None and self.ignorable is None:
            outage = _OUTAGE.search(self.error[:_OUTAGE_CHARACTERS])
            object.__setattr__(self, "ignorable", bool(outage) and not self.flag)
        return self


class Record(NamedTuple):
    """A finished trial. `at` is when it was told, in seconds since the Unix epoch."""

    trial: Trial
    outcome: Outcome
    at: float


def as_outcome(answer: object, cost: float | None = None) -> Outcome:
    """Read a subject's answer: a bool, a score or an Outcome. `cost` overrides the answer's."""
    if isinstance(answer, Outcome):
        if cost is None:
            return answer
        fields = {**dict(answer), "cost": cost}
    else:
        number = answer.item() if getattr(answer, "shape", None) == () else answer  # type: ignore[attr-defined]
        if not isinstance(number, Real):
            raise InputError(
                f"an answer is a bool, a score in [0, 1] or an Outcome, not {answer!r:.80}"
            )
        fields = {"score": float(number), "cost": cost}
    try:
        return Outcome(**fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]} {first['input']!r}: {first['msg']}") from None
