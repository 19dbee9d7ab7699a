"""Feeds a running Inspect task with a study's trials."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from inspect_ai import SampleSource, Task, enqueue_sample
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.model import ModelUsage, get_model

from adaptive.controller.streak import Streak
from adaptive.core.errors import AdaptiveError, InputError
from adaptive.core.result import Result
from adaptive.core.trial import Outcome, Trial
from adaptive.integrations.inspect.changes import adopt
from adaptive.integrations.inspect.identity import identity
from adaptive.integrations.inspect.lifecycle import CURRENT, Eval, Key
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.integrations.inspect.samples import FreshSamples, PoolSamples
from adaptive.study.study import Study

MAX_ERRORS = 10


@dataclass(frozen=True, kw_only=True)
class FeedOptions:
    """An `unedited` task's file holds no study. `ways_on` is the advice if the task has changed."""

    unedited: bool
    accept_changes: bool
    ways_on: str
    max_errors: int = MAX_ERRORS


class Feed(SampleSource):
    """Keeps as many samples in flight as Inspect allows, and tells the study each outcome."""

    def __init__(
        self,
        task: Task,
        study: Study,
        samples: PoolSamples | FreshSamples,
        reading: ScoreRule,
        options: FeedOptions,
    ) -> None:
        self._task, self.study = task, study
        self._samples, self._reading, self._options = samples, reading, options
        self._eval: Eval | None = None
        self._flying: dict[Key, tuple[Trial, int]] = {}  # with its turn in starting
        self._admitted: set[str] = set()
        self._limit: int | None = None
        self._concurrency = self._started = 0
        self._streak = Streak()
        self.refusal: AdaptiveError | None = None  # why the eval could not begin

    def _begin(self, running: Eval) -> None:
        start, config = running.start, running.start.spec.config
        if self._eval is not None:
            raise InputError("one study measures one model: give each its own study and journal")
        if config.sample_id is not None:
            raise InputError("an adaptive task chooses its own samples: leave out --sample-id")
        options, sums = self._options, self._samples.checksums
        own = identity(start, self._task, self._samples, self._reading, unedited=options.unedited)
        adopt(self.study, own, sums, accept=options.accept_changes, ways_on=options.ways_on)
        running.on_usage = self._meter
        self._eval, running.on_retry, running.on_end = running, self._charge, self._end
        self.study.resume()
        self._limit = config.limit if isinstance(config.limit, int) else None
        self._concurrency = (
            config.max_samples
            or start.plan.config.max_connections
            or get_model().config.max_connections
            or get_model().api.max_connections()
        )

    def recover(self, logged: Iterable[tuple[str, EvalSample]]) -> int:
        """Tell unfinished trials their samples from a killed eval, each under its present id."""
        found = {(name, sample.epoch): sample for name, sample in logged}
        told = 0
        for trial, asked_at in self.study.unfinished:
            wanted, epoch = self._samples(trial)
            sample = found.get((str(wanted.id), epoch))
            if sample and datetime.fromisoformat(sample.completed_at or "").timestamp() >= asked_at:
                told += self.study.tell(trial, self._reading.outcome(sample))
        return told

    def _meter(self, key: Key, usage: ModelUsage) -> None:
        if key in self._flying:
            self.study.meter(self._flying[key][0], self._reading.price([usage], 0) or 0)

    def _charge(self, key: Key) -> None:
        """Count the cost of an attempt that gave no outcome."""
        assert self._eval is not None
        if (attempt := self._eval.attempts.pop(key, None)) and key in self._flying:
            cost = self._reading.price(attempt.usage, attempt.seconds)
            self.study.charge(self._flying[key][0], cost)

    def _end(self) -> None:
        """Let go of the journal. Trials that a cancelled eval left unscored are offered again."""
        assert self._eval is not None
        try:
            for key, (trial, _) in self._flying.items():
                attempt = self._eval.attempts.get(key)
                if attempt and (sample := attempt.sample) and sample.scores and not sample.error:
                    self.study.tell(trial, self._reading.outcome(sample))
                elif self._reading.cost == "seconds":
                    self._charge(key)
                    self.study.release(trial)
                else:  # its finished calls are metered, and one in flight may be billed too
                    self.study.release(trial, lost=attempt is not None)
            if not self.study.done:
                self.study.halt("interrupted")
        finally:
            self.study.close()
            self._flying.clear()
            self._admitted.clear()
            self._eval, self._streak = None, Streak()

    def _fill(self) -> Result:
        """Start as many samples as may run, and publish the result so far."""
        assert self._eval is not None
        while len(self._flying) < self._concurrency:
            if self._limit is not None and len(self._admitted) >= self._limit:
                self.study.halt("interrupted", f"Inspect's --limit of {self._limit} was reached")
                break
            if (trial := self.study.ask()) is None:
                break
            try:
                sample, epoch = self._samples(trial)
            except BaseException:
                self.study.release(trial)
                raise
            self._flying[str(sample.id), epoch] = trial, self._started
            self._started += 1
            self._admitted.add(str(sample.id))
            enqueue_sample(sample, epoch=epoch)
        result = self.study.result()
        self._eval.publish(json.loads(result.model_dump_json()))
        return result

    def _tell(self, name: object, epoch: int, outcome: Outcome) -> None:
        if (flight := self._flying.pop((str(name), epoch), None)) is None:
            return  # the solver's own sample, or one that an operator ran again
        trial, turn = flight
        self.study.tell(trial, outcome)
        failed = 0 if outcome.error is None else self._streak.fail(turn, 1)
        if failed >= self._options.max_errors:
            self.study.halt("errors", f"{failed} errors in a row, the last: {outcome.error}")
        elif outcome.cost is None and self.study.stop.max_cost is not None:
            self.study.halt(
                "errors",
                "Inspect reports no price for a model, so the budget cannot be kept. "
                "Give Inspect the model's prices, or count cost in tokens.",
            )
        self._fill()

    async def next_samples(self) -> None:
        """Inspect calls this when nothing is in flight: at the start, and at the end."""
        if (running := CURRENT.get()) is not self._eval:
            try:
                self._begin(running)
            except AdaptiveError as error:
                self.refusal = error
                raise
        if (result := self._fill()).stop_reason == "errors":
            raise AdaptiveError(result.stop_message)

    async def sample_complete(self, sample: EvalSample) -> None:
        attempt = CURRENT.get().attempts.pop((str(sample.id), sample.epoch), None)
        self._tell(sample.id, sample.epoch, self._reading.outcome(sample, started=bool(attempt)))

    async def sample_abandoned(self, sample: Sample, epoch: int) -> None:
        self._charge((str(sample.id), epoch))
        cancelled = Outcome(error="the sample was cancelled in the queue", ignorable=True, cost=0)
        self._tell(sample.id, epoch, cancelled)
