"""Turns a harness's grade, on the benchmark's own scale, into a score from 0 to 1."""

from typing import Any

from adaptive.core.frozen import Frozen
from adaptive.core.reading import Reading
from adaptive.core.trial import Outcome


class Scale(Frozen):
    """What a stored score means. `formula` names a grade that is not the harness's plain score."""

    score_range: tuple[float, float] | None = None
    pass_mark: float | None = None
    formula: str | None = None

    def scaled(self, grade: Any) -> dict[str, Any]:
        """The fields of the outcome that a grade makes."""
        low, high = self.score_range or (0, 1)
        if low <= grade <= high or (self.pass_mark is not None and not self.score_range):
            reading = Reading(score_range=self.score_range, pass_mark=self.pass_mark)
            return {"score": reading.score(grade)}
        return unscored(
            f"a sample scored {grade:g}, which is not from {low:g} to {high:g}. Give the lowest "
            "and highest possible score as --score-range LOW:HIGH (score_range in Python)"
        )

    def has_every_score(self, outcome: Outcome) -> bool:
        """Whether `regraded` can take an outcome that another scorer made."""
        return isinstance(detail(outcome, "grade"), dict)

    def regraded(self, outcome: Outcome) -> Outcome:
        """An outcome that another scale made, on this one."""
        if (grade := detail(outcome, "grade")) is None:
            return outcome
        return with_verdict(outcome, self.scaled(grade))


def with_verdict(outcome: Outcome, fields: dict[str, Any]) -> Outcome:
    flag = None if outcome.flag == "unscored" else outcome.flag
    blank = {"score": None, "error": None, "ignorable": None, "flag": flag}
    return outcome.model_copy(update=blank | fields)


def unscored(why: str) -> dict[str, Any]:
    """The scorer has run, so the item is not run again."""
    return {"error": why, "flag": "unscored", "ignorable": False}


def detail(outcome: Outcome, name: str) -> Any:
    """What a harness keeps with an outcome: its "grade", or its run's "uuid" in the log."""
    return outcome.data.get(name) if isinstance(outcome.data, dict) else None


def is_off_scale(outcome: Outcome) -> bool:
    return outcome.score is None and detail(outcome, "grade") is not None
