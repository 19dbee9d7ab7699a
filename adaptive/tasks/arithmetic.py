"""Sums whose digits, steps and carries are set independently."""

from functools import cache
from random import Random
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.trial import Trial
from adaptive.tasks.base import Problem, Task, whole
from adaptive.tasks.parsing import Extract, score_number

_MAX_DIGITS = 1000
_MAX_STEPS = 99  # the carry into a column then stays below 100, which one column can absorb


class Arithmetic(Task):
    """Add `steps` + 1 numbers of `digits` digits each, in which `carries` columns carry.

    A context value of the same name overrides each setting. Without `carries`, the numbers are
    uniform. Templates may name {question} ("31 + 45"), {operands} ("31 and 45"), {a} and {b}.
    """

    kind: Literal["arithmetic"] = "arithmetic"
    digits: int | None = Field(None, ge=1, le=_MAX_DIGITS)
    steps: int = Field(1, ge=1, le=_MAX_STEPS)
    carries: int | None = Field(None, ge=0)
    extract: Extract = "last"

    template: ClassVar[str] = "What is {question}? Reply with only the number."
    quick: ClassVar[bool] = True

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.digits is not None:
            self.check({})
        return self

    def _knobs(self, context: Context) -> tuple[int, int, int | None]:
        digits = whole(context, "digits", self.digits, 1, _MAX_DIGITS)
        count = whole(context, "steps", self.steps, 1, _MAX_STEPS) + 1
        if context.get("carries", self.carries) is None:
            return digits, count, None
        carries = whole(context, "carries", self.carries, 0, _MAX_DIGITS)
        if carries > digits:
            raise InputError(
                f"{carries} carries are impossible with {digits} digits: a column carries once. "
                "Narrow the axes, or add the constraint 'carries <= digits'"
            )
        if carries == 0 and count > 9:
            raise InputError(f"0 carries are impossible in {count - 1} steps: the top column must")
        return digits, count, carries

    def check(self, context: Context) -> None:
        self._knobs(context)

    def reads(self) -> set[str]:
        return {"digits", "steps", "carries"}

    def make(self, trial: Trial) -> Problem:
        digits, count, carries = self._knobs(trial.context)
        rng = Random(trial.seed)
        if carries is None:
            numbers = [rng.randrange(10 ** (digits - 1), 10**digits) for _ in range(count)]
        else:
            numbers = _with_carries(rng, _carrying_columns(rng, digits, count, carries), count)
        words = [str(number) for number in numbers]
        listed = f"{', '.join(words[:-1])} and {words[-1]}"
        return Problem(
            question=" + ".join(words),
            answer=str(sum(numbers)),
            fields={"a": words[0], "b": words[1], "operands": listed},
        )

    def score(self, problem: Problem, reply: str) -> float | None:
        return score_number(problem.answer, reply, self.extract)


def _carrying_columns(rng: Random, digits: int, count: int, carries: int) -> list[bool]:
    """Whether each column carries, units first."""
    # Nine leading digits add up to 9 or more, so the top column then takes one of the carries.
    forced = {digits - 1} if count >= 9 and carries else set()
    chosen = forced | set(rng.sample(range(digits - len(forced)), carries - len(forced)))
    return [column in chosen for column in range(digits)]


def _with_carries(rng: Random, columns: list[bool], count: int) -> list[int]:
    """`count` numbers whose sum carries in just these columns."""
    numbers, carry, top = [0] * count, 0, len(columns) - 1
    for place, carries in enumerate(columns):
        low, high = (10, 9 * count + carry) if carries else (0, 9)
        if carries and place < top and not columns[place + 1]:
            room = 9 - count if place + 1 == top else 9  # the most that the next column can take
            high = min(high, 10 * room + 9)
        column = _digits(rng, count, int(place == top), low - carry, high - carry)
        numbers = [n + digit * 10**place for n, digit in zip(numbers, column, strict=True)]
        carry = (carry + sum(column)) // 10
    return numbers


def _digits(rng: Random, count: int, least: int, low: int, high: int) -> list[int]:
    """Uniform over the lists of `count` digits from `least` to 9 with a sum in [low, high]."""
    totals = range(max(low, 0), high + 1)
    (left,) = rng.choices(totals, [_ways(count, least, total) for total in totals])
    options, column = range(least, 10), []
    for rest in reversed(range(count)):
        column += rng.choices(options, [_ways(rest, least, left - digit) for digit in options])
        left -= column[-1]
    return column


@cache
def _ways(count: int, least: int, total: int) -> int:
    """How many lists of `count` digits from `least` to 9 add up to `total`."""
    if count == 0 or not least * count <= total <= 9 * count:
        return int(count == total == 0)
    return sum(_ways(count - 1, least, total - digit) for digit in range(least, 10))
