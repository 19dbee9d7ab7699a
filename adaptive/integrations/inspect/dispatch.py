"""Hands one study's trials to the evals that run them, each of one task and one model."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from adaptive.controller.streak import Streak
from adaptive.core.errors import InputError
from adaptive.core.identity import Identity
from adaptive.core.result import Result
from adaptive.core.trial import Outcome, Trial
from adaptive.integrations.inspect.changes import Checksums, adopt
from adaptive.integrations.inspect.outcomes import is_off_scale
from adaptive.integrations.inspect.rescaling import PaidSamples
from adaptive.study.study import Study

if TYPE_CHECKING:
    from adaptive.integrations.inspect.feed import Feed

MAX_ERRORS = 10


@dataclass(frozen=True, kw_only=True)
class FeedOptions:
    """An `unedited` task's file holds no study. `ways_on` is the advice if the task has changed.

    `route` names the feed that runs a trial. `shown` makes of the result, as JSON, what the log of
    the feed with a given name holds.
    """

    unedited: bool
    accept_changes: bool
    ways_on: str
    max_errors: int = MAX_ERRORS
    route: Callable[[Trial], str] = lambda trial: ""
    shown: Callable[[dict[str, Any], str], dict[str, Any]] = lambda result, name: result


class Dispatcher:
    """Keeps as many samples in flight as Inspect allows, and tells the study each outcome.

    The evals run at once, and none gets a trial until all have begun. A draw cannot be put aside,
    so when one of several evals ends, the others finish their samples and end too.
    """

    def __init__(self, study: Study, options: FeedOptions) -> None:
        self.study, self.options = study, options
        self.feeds: dict[str, Feed] = {}
        self._begun: dict[str, Identity] = {}
        self._turns: dict[int, int] = {}  # each trial's turn in starting
        self._started, self._streak = 0, Streak()
        self._is_open = self._is_over = False
        self._paid: PaidSamples | None = None

    def begin(self, name: str, identity: Identity, checksums: Checksums) -> None:
        self._begun[name] = identity
        if len(self._begun) == len(self.feeds) and not self._is_over:
            self._check_scale()
            accept, ways_on = self.options.accept_changes, self.options.ways_on
            adopt(self.study, self._begun, checksums, accept=accept, ways_on=ways_on)
            self._paid = PaidSamples(self.study)
            self.study.resume()
            self._is_open = True

    def _check_scale(self) -> None:
        """Nothing more is spent while a score that is in the journal does not fit the scale."""
        for trial, told, _ in self.study.records:
            if is_off_scale(told):
                again = self.feeds[self.options.route(trial)].rule.regraded(told)
                if is_off_scale(again):
                    raise InputError(f"{again.error}, or mend the scorer and start a new journal")

    def end(self, name: str) -> None:
        """An eval has ended, or could not begin. The last one lets go of the journal."""
        self._begun.pop(name, None)
        self._is_over = len(self.feeds) > 1
        was_open, self._is_open = self._is_open, False
        try:
            if was_open and not self.study.done:
                self.study.halt("interrupted")
        finally:
            for feed in self.feeds.values():
                feed.wake()
            if not self._begun:
                self.study.close()
                self._streak = Streak()

    @property
    def in_flight(self) -> int:
        return sum(len(feed.flying) for feed in self.feeds.values())

    @property
    def may_send_more(self) -> bool:
        """Whether an eval with nothing to run, after a `fill`, must wait."""
        return bool(self.in_flight) or not (self._is_open or self._is_over)

    def fill(self) -> Result:
        """Start as many samples as may run, and publish the result so far."""
        limits = {feed.model: feed.concurrency for feed in self.feeds.values()}
        while self._is_open and self.in_flight < sum(limits.values()):
            if limit := next(filter(None, (f.limit_reached for f in self.feeds.values())), None):
                self.study.halt("interrupted", f"Inspect's --limit of {limit} was reached")
                break
            if (trial := self.study.ask()) is None:
                break
            feed = self.feeds[self.options.route(trial)]
            self._turns[trial.id] = self._started
            self._started += 1
            if paid := self._paid and self._paid.take(trial):
                self.tell(trial, feed.rule.regraded(paid))
            else:
                feed.start(trial)
        result = self.study.result()
        document = json.loads(result.model_dump_json())
        for name, feed in self.feeds.items():
            feed.publish(self.options.shown(document, name))
            if not self.may_send_more:
                feed.wake()
        return result

    def tell(self, trial: Trial, outcome: Outcome) -> None:
        self.study.tell(trial, outcome)
        turn = self._turns.pop(trial.id)
        failed = 0 if outcome.error is None else self._streak.fail(turn, 1)
        if is_off_scale(outcome):
            self.study.halt("errors", outcome.error)
        elif failed >= self.options.max_errors:
            self.study.halt("errors", f"{failed} errors in a row, the last: {outcome.error}")
        elif outcome.cost is None and self.study.stop.max_cost is not None:
            self.study.halt(
                "errors",
                "Inspect reports no price for a model, so the budget cannot be kept. "
                "Give Inspect the model's prices, or count cost in tokens.",
            )
