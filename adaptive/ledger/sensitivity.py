"""Extreme-case analysis: an answer must hold however the errors would have gone.

An error can hide a failure or a pass, so leaving errors out can bias an answer without limit. The
trials are therefore analysed twice more, with each such error scored at the one extreme and then
at the other (Manski's worst-case bounds). An ignorable error stays an error in both.
"""

from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from adaptive.core.result import Estimate
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Measure
from adaptive.ledger.gate import gated
from adaptive.stats.hull import Spread, hull, spread

_T = TypeVar("_T")

REMEDY = (
    'If these errors cannot depend on the outcome, declare that with ignore_errors = ["TEXT"] in '
    "the stop (--ignore-errors TEXT on run and eval). If they are wrong answers, score them 0, as "
    "count_as_wrong does."
)


class Call(NamedTuple):
    """One of the calls that a measure's state follows from."""

    method: Literal["asked", "told", "added"]
    trial: Trial

    def make(self, measure: Measure, outcome: Outcome | None) -> None:
        arguments = () if self.method == "asked" else (outcome,)
        getattr(measure, self.method)(self.trial, *arguments)


class ExtremeCase:
    """A measure that hears the study's calls, with each `hidden` error scored at one extreme.

    The retry of such an error is left out. A subject that crashes when it would have failed gets
    a second chance at every failure, so retries would bring the bias back.
    """

    def __init__(self, design: Design, high: bool, hidden: Container[int]) -> None:
        self.measure = design.build()
        self.deciding = gated(design, self.measure)
        self.trials: list[tuple[Trial, Outcome]] = []  # those with a score, real or imputed
        self.heard = 0
        self._design, self._high, self._hidden = design, high, hidden
        self._owed: list[Hashable] = []  # runs that the study will offer again
        self._retries: set[int] = set()

    def hear(self, call: Call, outcome: Outcome | None) -> None:
        trial, run = call.trial, self._run(call.trial)
        self.heard += 1
        if call.method != "told" and run in self._owed:
            self._owed.remove(run)
            self._retries.add(trial.id)
        if call.method != "asked" and outcome:
            hidden = trial.id in self._hidden
            if trial.id in self._retries:
                self._owed += [run] if outcome.score is None else []
            elif hidden and (score := self.measure.extreme_score(trial, self._high)) is not None:
                outcome = outcome.model_copy(update={"score": score, "error": None})
                self._owed += [run] if run else []
            if outcome.score is not None and trial.id not in self._retries:
                self.trials.append((trial, outcome))
        if trial.id not in self._retries:
            call.make(self.deciding, outcome)

    def _run(self, trial: Trial) -> Hashable:
        """What a trial shares with its retry. None where trials are fresh draws."""
        item, pool = trial.item, self._design.pool
        if not (item and pool and (item.max_uses or pool.max_uses)):
            return None
        return item.id, *(trial.context[axis.name] for axis in self._design.axes)


class Sensitivity:
    """Both extreme cases of a study. They are built when first needed, and follow it from there.

    `hidden` holds the trials whose errors count both ways. `verdicts` keeps costly checks of them.
    """

    def __init__(
        self, design: Design, calls: Sequence[Call], outcomes: Mapping[int, Outcome]
    ) -> None:
        self.hidden: set[int] = set()
        self.verdicts: dict[Any, bool] = {}
        self._design, self._calls, self._outcomes = design, calls, outcomes
        self._cases: list[ExtremeCase] = []

    @property
    def cases(self) -> Sequence[ExtremeCase]:
        """The low case and the high one, or none if no error counts both ways."""
        if self.hidden and not self._cases:
            self._cases = [ExtremeCase(self._design, high, self.hidden) for high in (False, True)]
        for case in self._cases:
            for call in self._calls[case.heard :]:
                case.hear(call, self._outcomes.get(call.trial.id))
        return self._cases

    def bounded(self, measure: Measure, read: Callable[[Measure], _T]) -> _T:
        """What `read` gets from the measure, with each interval stretched over both cases'."""
        each: list[Any] = [read(measure), *(read(case.measure) for case in self.cases)]
        found = hull(*each)
        if self.hidden and isinstance(found, Estimate):
            found = found.model_copy(update={"width": self._spread(each).width})
        return found

    def spread(self, measure: Measure, stop: Stop) -> Spread:
        measures = [measure, *(case.measure for case in self.cases)]
        return self._spread([each.estimate(stop) for each in measures])

    def _spread(self, estimates: Sequence[Estimate]) -> Spread:
        return spread(estimates, log_axis=any(a.scale == "log" for a in self._design.axes))


def how_many(errors: int, trials: int) -> str:
    return f"{errors:,} of {trials:,} trials ended in an error that may hide a failure or a pass"


def why_undecided(errors: int, trials: int) -> str:
    """The reason to give for a decision that errors hold back."""
    held = "and no decision holds whichever way they would have gone"
    return f"{how_many(errors, trials)}, {held}. {REMEDY}"
