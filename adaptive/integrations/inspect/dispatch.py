"""Hands one study's trials to the evals that run them, each of one task and one model."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from adaptive.core.identity import Identity
from adaptive.core.result import Result
from adaptive.core.trial import Trial
from adaptive.integrations.harness.changes import Checksums
from adaptive.integrations.harness.driver import MAX_ERRORS, WAYS_ON, Driver
from adaptive.study.study import Study

if TYPE_CHECKING:
    from adaptive.integrations.inspect.feed import Feed


@dataclass(frozen=True, kw_only=True)
class FeedOptions:
    """An `unedited` task's file holds no study. `ways_on` is the advice if the task has changed.

    `route` names the feed that runs a trial. `shown` makes of the result, as JSON, what the log of
    the feed with a given name holds.
    """

    unedited: bool
    accept_changes: bool
    ways_on: str = WAYS_ON
    max_errors: int = MAX_ERRORS
    route: Callable[[Trial], str] = lambda trial: ""
    shown: Callable[[dict[str, Any], str], dict[str, Any]] = lambda result, name: result


class Dispatcher:
    """Keeps as many samples in flight as Inspect allows.

    The evals run at once, and none gets a trial until all have begun. A draw cannot be put aside,
    so when one of several evals ends, the others finish their samples and end too.
    """

    driver: Driver  # from when all the evals have begun

    def __init__(self, study: Study, options: FeedOptions) -> None:
        self.study, self.options = study, options
        self.feeds: dict[str, Feed] = {}
        self._begun: dict[str, Identity] = {}
        self._is_open = self._is_over = False

    def begin(self, name: str, identity: Identity, checksums: Checksums) -> None:
        self._begun[name] = identity
        if len(self._begun) == len(self.feeds) and not self._is_over:
            self.driver = Driver(
                self.study,
                self._begun,
                checksums,
                lambda trial: self.feeds[self.options.route(trial)].rule,
                accept=self.options.accept_changes,
                ways_on=self.options.ways_on,
                max_errors=self.options.max_errors,
            )
            self._is_open = True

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
            if (trial := self.driver.ask()) is None:
                break
            self.feeds[self.options.route(trial)].start(trial)
        result = self.study.result()
        document = json.loads(result.model_dump_json())
        for name, feed in self.feeds.items():
            feed.publish(self.options.shown(document, name))
            if not self.may_send_more:
                feed.wake()
        return result
