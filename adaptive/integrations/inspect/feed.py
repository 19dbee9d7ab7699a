"""Feeds a running Inspect task with its part of a study's trials."""

import logging
from collections.abc import Iterable, Mapping
from contextvars import Context, copy_context
from datetime import datetime
from typing import Any

import anyio
from inspect_ai import SampleSource, Task, enqueue_sample
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.model import ModelUsage, get_model

from adaptive.core.errors import AdaptiveError, InputError
from adaptive.core.trial import Outcome, Trial
from adaptive.integrations.inspect import private
from adaptive.integrations.inspect.dispatch import Dispatcher
from adaptive.integrations.inspect.epochs import EpochSet
from adaptive.integrations.inspect.identity import identity
from adaptive.integrations.inspect.lifecycle import CURRENT, Eval, Key
from adaptive.integrations.inspect.mean_check import MeanCheck
from adaptive.integrations.inspect.outcomes import ScoreRule
from adaptive.integrations.inspect.samples import FreshSamples, PoolSamples
from adaptive.report.trials import with_transcript

# Under --batch Inspect would take every sample at once, which leaves a study nothing to save. So a
# batch has this many samples, or as many as have finished, which doubles the study with each.
_FIRST_BATCH = 100


class Feed(SampleSource):
    """Runs the trials that the dispatcher routes to `name`.

    `ids` gives the task's own id for each item that has another in the study.
    """

    def __init__(
        self,
        task: Task,
        dispatcher: Dispatcher,
        samples: PoolSamples | FreshSamples,
        reading: ScoreRule,
        name: str = "",
        ids: Mapping[str, Any] | None = None,
    ) -> None:
        self._task, self._dispatcher, self.study = task, dispatcher, dispatcher.study
        self._samples, self.rule, self.name, self._ids = samples, reading, name, ids or {}
        self._eval: Eval | None = None
        self._context = Context()  # the eval's, by which Inspect knows whose a new sample is
        self._woken: anyio.Event | None = None
        self.flying: dict[Key, Trial] = {}
        self._admitted: set[str] = set()
        self._limit: int | None = None
        self._sets: dict[int, EpochSet] = {}  # of the trials that have several epochs
        self.model, self._is_batched = "", False
        self._semaphore: Any = None
        route = dispatcher.options.route
        earlier = [told for trial, told, _ in self.study.records if route(trial) == name]
        self._mean = reading.headline and MeanCheck(self.study, reading.headline, name, earlier)
        if self._mean and self._mean.fails(final=True):
            raise InputError(reading.headline.refusal)
        self._others = [MeanCheck(self.study, other, name, earlier) for other in reading.others]
        for check in [each for each in self._others if each.fails(final=True)]:
            self._leave_out(check)
        self.refusal: AdaptiveError | None = None  # why the eval could not begin, or has no answer
        dispatcher.feeds[name] = self

    def _begin(self, running: Eval) -> None:
        start, config = running.start, running.start.spec.config
        if self._eval is not None:
            raise InputError("one study measures one model: give each its own study and journal")
        if config.sample_id is not None:
            raise InputError("an adaptive task chooses its own samples: leave out --sample-id")
        unedited = self._dispatcher.options.unedited
        own = identity(start, self._task, self._samples, self.rule, unedited=unedited)
        self._dispatcher.begin(self.name, own, self._samples.checksums)
        running.on_usage, self._context = self._meter, copy_context()
        self._eval, running.on_retry, running.on_end = running, self._charge, self._end
        self._limit = config.limit if isinstance(config.limit, int) else None
        self.model = start.spec.model
        own_config = get_model().config.merge(start.plan.config)
        self._is_batched = bool(own_config.batch) and not config.max_samples
        self._semaphore = private.task_sample_semaphore(start.spec.task_id)

    @property
    def concurrency(self) -> int:
        """Inspect's own limit on samples, which may move as the eval runs."""
        limit = int(self._semaphore.limit) if self._semaphore else 0
        return min(limit, max(_FIRST_BATCH, len(self.study.records))) if self._is_batched else limit

    def _sample(self, trial: Trial) -> tuple[Sample, list[int]]:
        """The trial's sample, and the epochs that it has yet to run."""
        sample, use = self._samples(trial)
        sample.id = self._ids.get(str(sample.id), sample.id)
        if self.rule.epochs == 1:
            return sample, [use]
        assert isinstance(self._samples, PoolSamples)
        epochs = EpochSet(self.study, self.rule, trial, use, self._samples.trials_of(trial))
        self._sets[trial.id] = epochs
        return sample, list(epochs.open)

    def _finish(
        self, trial: Trial, epoch: int, outcome: Outcome, sample: EvalSample | None
    ) -> Outcome | None:
        """The trial's outcome, unless it has further epochs to come."""
        if self._mean and sample:
            for check in self._mean, *self._others:
                check.add(sample)
        epochs = self._sets.get(trial.id)
        whole = epochs.finish(epoch, outcome, sample) if epochs else outcome
        if not (whole and sample):
            return whole
        place = (
            self._eval and self._eval.log,
            f"sample {sample.id}",
            not epochs and f"epoch {epoch}",
        )
        return with_transcript(whole, ", ".join(part for part in place if part))

    def _salvage(self, trial: Trial, sample: EvalSample) -> bool:
        """Keep a logged sample that the study never heard of. Returns whether it ends its trial."""
        outcome = self._finish(trial, sample.epoch, self.rule.outcome(sample), sample)
        return outcome is not None and self.study.tell(trial, outcome)

    def recover(self, logged: Iterable[tuple[str, EvalSample]]) -> int:
        """Tell unfinished trials their samples from a killed eval, each under its present id."""
        found = {(name, sample.epoch): sample for name, sample in logged}
        told = 0
        for trial, asked_at in self.study.unfinished:
            if self._dispatcher.options.route(trial) != self.name:
                continue
            wanted, epochs = self._sample(trial)
            for sample in filter(None, (found.get((str(wanted.id), each)) for each in epochs)):
                if datetime.fromisoformat(sample.completed_at or "").timestamp() >= asked_at:
                    self._salvage(trial, sample)
                    told += 1
        return told

    def _meter(self, key: Key, usage: ModelUsage) -> None:
        if key in self.flying:
            self.study.meter(self.flying[key], self.rule.price([usage], 0) or 0)

    def _charge(self, key: Key) -> None:
        """Count the cost of an attempt that gave no outcome."""
        assert self._eval is not None
        if (attempt := self._eval.attempts.pop(key, None)) and key in self.flying:
            cost = self.rule.price(attempt.usage, attempt.seconds)
            if epochs := self._sets.get(self.flying[key].id):
                epochs.charge(cost)
            else:
                self.study.charge(self.flying[key], cost)

    def _end(self) -> None:
        """Trials that a cancelled eval left unscored are offered again."""
        assert self._eval is not None
        try:
            lost = set()
            for key, trial in self.flying.items():
                attempt = self._eval.attempts.get(key)
                if attempt and (sample := attempt.sample) and sample.scores and not sample.error:
                    self._salvage(trial, sample)
                elif attempt and self.rule.cost == "seconds":
                    self.study.charge(trial, attempt.seconds)
                elif attempt:  # its finished calls are metered, and one in flight may be billed too
                    lost.add(trial.id)
            for trial in self.flying.values():
                self.study.release(trial, lost=trial.id in lost)
        finally:
            self.flying.clear()
            self._admitted.clear()
            self._eval = None
            self._dispatcher.end(self.name)

    @property
    def limit_reached(self) -> int | None:
        """Inspect's --limit, once the eval has had that many samples."""
        return self._limit if self._limit and len(self._admitted) >= self._limit else None

    def start(self, trial: Trial) -> None:
        try:
            sample, epochs = self._sample(trial)
        except BaseException:
            self.study.release(trial)
            raise
        self._admitted.add(str(sample.id))
        for epoch in epochs:
            self.flying[str(sample.id), epoch] = trial
            self._context.run(enqueue_sample, sample.model_copy(deep=True), epoch=epoch)
        self.wake()

    def publish(self, result: dict[str, Any]) -> None:
        if self._eval:
            self._eval.publish(result)

    def wake(self) -> None:
        if self._woken:
            self._woken.set()

    def _tell(self, key: Key, outcome: Outcome, sample: EvalSample | None = None) -> None:
        if (trial := self.flying.pop(key, None)) is None:
            return  # the solver's own sample, or one that an operator ran again
        if whole := self._finish(trial, key[1], outcome, sample):
            self._sets.pop(trial.id, None)
            self._dispatcher.driver.tell(trial, whole)
        if sample:
            self._check_mean(final=False)
        self._dispatcher.fill()

    def _check_mean(self, *, final: bool) -> None:
        for check in [each for each in self._others if each.fails(final=final)]:
            self._leave_out(check)
        if self._mean and self._mean.fails(final=final):
            self.refusal = InputError(refusal := self._mean.headline.refusal)
            self._dispatcher.driver.disown(refusal)

    def _leave_out(self, check: MeanCheck) -> None:
        """Take a further scorer that is no mean out of the outcomes, past and to come."""
        self._others.remove(check)
        self.rule = self.rule.model_copy(
            update={"others": tuple(each.headline for each in self._others)}
        )
        for epochs in self._sets.values():
            epochs.rule = self.rule
        column, rescored = check.headline.column, {}
        for trial, told, _ in self.study.records:
            scores = dict(told.scores or {})
            if column in scores and self._dispatcher.options.route(trial) == self.name:
                del scores[column]
                rescored[trial.id] = told.model_copy(update={"scores": scores or None})
        self.study.revise(self.study.identity, {}, None, rescored)
        note = "note: %s is left out of the other scores: %s"
        logging.getLogger("adaptive").warning(note, column, check.headline.refusal)

    async def next_samples(self) -> None:
        """Inspect calls this when the eval has nothing in flight, and ends it if none follows."""
        if (running := CURRENT.get()) is not self._eval:
            try:
                self._begin(running)
            except AdaptiveError as error:
                self.refusal = error
                raise
        self._dispatcher.fill()
        while not self.flying and self._dispatcher.may_send_more:
            self._woken = anyio.Event()
            await self._woken.wait()
        if not self.flying:
            self._check_mean(final=True)
        if (result := self._dispatcher.fill()).stop_reason == "errors":
            raise AdaptiveError(result.stop_message)

    async def sample_complete(self, sample: EvalSample) -> None:
        attempt = CURRENT.get().attempts.pop(key := (str(sample.id), sample.epoch), None)
        self._tell(key, self.rule.outcome(sample, started=bool(attempt)), sample)

    async def sample_abandoned(self, sample: Sample, epoch: int) -> None:
        self._charge((str(sample.id), epoch))
        cancelled = Outcome(error="the sample was cancelled in the queue", ignorable=True, cost=0)
        self._tell((str(sample.id), epoch), cancelled)
