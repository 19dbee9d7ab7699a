"""Asks a study for the trials that a harness runs, and halts it if their outcomes are amiss."""

from collections.abc import Callable, Mapping

from adaptive.controller.streak import Streak
from adaptive.core.errors import InputError
from adaptive.core.identity import Identity
from adaptive.core.trial import Outcome, Trial
from adaptive.integrations.harness.changes import Checksums, Regrading, adopt
from adaptive.integrations.harness.scale import Scale, is_off_scale
from adaptive.ledger.rescoring import is_graded
from adaptive.study.study import Study

MAX_ERRORS = 10
WAYS_ON = (
    "To start afresh, give --journal with a new name. If the change cannot affect the scores, "
    "give --accept-changes, and the trials so far still count."
)


class Driver:
    """One run of a harness, from when it is known what that measures.

    `identities` are the parts', by name, and `rule` gives a trial's scale. A change since the
    journal's last run is refused, with the advice `ways_on`, unless it is one to `accept`.
    """

    def __init__(
        self,
        study: Study,
        identities: Mapping[str, Identity],
        checksums: Checksums,
        rule: Callable[[Trial], Scale],
        *,
        accept: bool,
        ways_on: str = WAYS_ON,
        max_errors: int = MAX_ERRORS,
    ) -> None:
        self._study, self._max_errors = study, max_errors
        self._turns: dict[int, int] = {}  # each trial's turn in starting
        self._started, self._streak = 0, Streak()
        graded = [(rule(t), t.id, told) for t, told, _ in study.records if is_graded(told)]
        regraded = {number: own.regraded(told) for own, number, told in graded}
        regrading = Regrading(
            {number: regraded[number] for _, number, told in graded if regraded[number] != told},
            any_scorer=all(own.has_every_score(told) for own, _, told in graded),
            any_scale=any(is_off_scale(told) for *_, told in graded),
        )
        if off := next(filter(is_off_scale, regraded.values()), None):
            raise InputError(f"{off.error}, or mend the scorer and start a new journal")
        adopt(study, identities, checksums, regrading, accept=accept, ways_on=ways_on)
        study.resume()

    def ask(self) -> Trial | None:
        if trial := self._study.ask():
            self._turns[trial.id] = self._started
            self._started += 1
        return trial

    def disown(self, why: str | None) -> None:
        """Halt because the answer would be wrong, even if the study has reached its stop."""
        self._study.resume()
        self._study.halt("errors", why)

    def tell(self, trial: Trial, outcome: Outcome) -> None:
        self._study.tell(trial, outcome)
        turn = self._turns.pop(trial.id, -1)  # one from an earlier run comes before all
        failed = 0 if outcome.error is None else self._streak.fail(turn, 1)
        if is_off_scale(outcome):
            self.disown(outcome.error)
        elif failed >= self._max_errors:
            self._study.halt("errors", f"{failed} errors in a row, the last: {outcome.error}")
        elif outcome.cost is None and self._study.stop.max_cost is not None:
            self._study.halt(
                "errors",
                "the harness reports no price for a model, so the budget cannot be kept. "
                "Give it the model's prices, or count cost in tokens or seconds.",
            )
