"""Keeps one study's trials in flight until it stops."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Literal

from adaptive.controller.runner import Aborted, RunContext, TrialRunner
from adaptive.controller.streak import Streak
from adaptive.core.errors import JournalError
from adaptive.core.trial import Outcome, Trial
from adaptive.ledger.admission import FREE_TRIALS, Ceiling, Unverified
from adaptive.subjects.base import Subject

# While it waits for a rate limit, a run looks this often for a stop that time alone brings.
_LOOK_SECONDS = 1.0
# A trial starts once its ask is on disk. This many may share one wait for the disk.
_ASKS_PER_COMMIT = 32


def _ceiling_of(subject: object) -> Ceiling:
    """A ceiling that a subject computes, as from max_tokens, is trusted. A stated one is not."""
    if isinstance(subject, Subject) and type(subject).ceiling is not Subject.ceiling:
        return subject.ceiling
    ceiling = getattr(subject, "ceiling", None)
    return Unverified(ceiling if callable(ceiling) else lambda _: None)


class Dispatcher:
    """Tells what has finished, then asks and starts what fits, round after round.

    Whatever ends the run, the trials in flight finish and are told. `failure` then holds the
    exception, if one did.
    """

    def __init__(
        self, shared: RunContext, on_trial: Callable[[Trial, Outcome], object] | None
    ) -> None:
        self.failure: BaseException | None = None
        self._shared = shared
        self._study = shared.study
        self._on_trial = on_trial
        self._ceiling = _ceiling_of(shared.subject)
        self._tasks: set[asyncio.Task[Any]] = set()  # trials, and async callbacks
        self._finished: list[tuple[TrialRunner, Outcome | None]] = []
        self._turn: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._streak = Streak()
        self._started = 0
        self._unsaved = 0
        self._unpriced = 0

    def halt(self, reason: Literal["interrupted", "errors"], message: str | None = None) -> None:
        """Start no more attempts."""
        if not self._shared.stopping.done():
            self._shared.stopping.set_result(None)
            self._changed.set()
            with suppress(JournalError):  # a journal that cannot be written has its own message
                self._study.halt(reason, message)

    @contextmanager
    def _draining_on_error(self) -> Iterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            raise
        except BaseException as error:  # SystemExit and KeyboardInterrupt wait for the drain too
            self.failure = self.failure or error
            self.halt("interrupted", f"stopped by {type(error).__name__}")

    async def run(self) -> None:
        """Return when nothing is in flight and nothing more can start."""
        try:
            await self._rounds()
        except asyncio.CancelledError:
            self.halt("interrupted")
            await asyncio.sleep(0)  # an answer that has already arrived is told, not cancelled
            for task in self._tasks:
                task.cancel()
            await self._rounds()
            raise
        finally:
            if self._turn:
                self._turn.cancel()
            self._save_again()

    async def _rounds(self) -> None:
        while True:
            self._changed.clear()
            if self._round():
                await asyncio.sleep(0)
            elif self._turn and not self._shared.stopping.done() and not self._study.done:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS):
                        await self._changed.wait()
            elif self._tasks:
                await self._changed.wait()
            else:
                return

    def _round(self) -> bool:
        """Returns whether a trial started, so that another may."""
        finished, self._finished = self._finished, []
        if self._on_trial and finished:  # before the asks, since it may halt the study
            self._commit(finished, ask=False)
            for runner, outcome in finished:
                self._report(runner.trial, outcome)
            finished = []
        asked = self._commit(finished, ask=True)
        for trial in asked:
            runner = TrialRunner(self._shared, trial, self._started)
            self._started += 1
            self._spawn(self._run_trial(runner)).add_done_callback(partial(self._collect, runner))
        return bool(asked)

    def _commit(
        self, finished: list[tuple[TrialRunner, Outcome | None]], *, ask: bool
    ) -> list[Trial]:
        """Tell and ask in one write. If it fails the run drains, and the new trials go back."""
        asked = []
        with self._draining_on_error():
            with self._study.batch():
                for runner, outcome in finished:
                    with self._draining_on_error():
                        self._account(runner, outcome)
                for _ in range(self._room() if ask else 0):
                    if (trial := self._study.ask(ceiling=self._ceiling)) is None:
                        break
                    asked.append(trial)
            self._unsaved = 0
        return asked

    def _room(self) -> int:
        """How many trials may start now.

        The wait for the rate limits comes before the ask, so that a trial is chosen, and the stop
        is checked, on the latest outcomes.
        """
        shared = self._shared
        free = shared.settings.concurrency - len(self._tasks)
        if shared.stopping.done() or free <= 0:
            return 0
        if self._turn is None:
            if shared.limiter.is_open(shared.tokens):
                return 1 if shared.limiter.tokens_per_minute else min(free, _ASKS_PER_COMMIT)
            self._turn = asyncio.create_task(shared.limiter.turn(shared.tokens))
            self._turn.add_done_callback(lambda _: self._changed.set())
        elif self._turn.done():
            self._turn = None
            return 1
        return 0

    def _spawn(self, work: Awaitable[Any]) -> asyncio.Task[Any]:
        task: asyncio.Task[Any] = asyncio.ensure_future(work)  # type: ignore[assignment]
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: self._changed.set())
        return task

    async def _run_trial(self, runner: TrialRunner) -> Outcome | None:
        with self._draining_on_error(), suppress(Aborted):
            return await runner.outcome()
        return None

    def _collect(self, runner: TrialRunner, task: asyncio.Task[Outcome | None]) -> None:
        if task.cancelled():
            self.halt("interrupted")
        self._finished.append((runner, None if task.cancelled() else task.result()))

    def _account(self, runner: TrialRunner, outcome: Outcome | None) -> None:
        if outcome is None:
            runner.abandon(self._tell_late)
            return
        if outcome.error is not None:
            if runner.fatal is None:
                self._shared.mention("A trial ended in an error", outcome.error)
            failed = self._streak.fail(runner.turn, runner.attempts)
            if runner.fatal is not None:
                self.halt("errors", runner.fatal)
            elif failed >= self._shared.settings.max_errors:
                self.halt("errors", f"{failed} attempts in a row failed. The last: {outcome.error}")
        self._unsaved += 1
        self._study.tell(runner.trial, outcome)
        if outcome.score is not None and not outcome.cost:
            self._unpriced += 1
            if self._unpriced == FREE_TRIALS and self._study.stop.max_cost is not None:
                self._question_budget()

    def _question_budget(self) -> None:
        """Warn of a budget that has no effect. The study itself stops if it has no other stop."""
        result, stop = self._study.result(), self._study.stop
        others = stop.max_trials or stop.max_seconds or self._study.measure.has_goal(stop)
        if others and not (result.cost or result.unconfirmed_cost or result.stop_reason):
            logging.getLogger("adaptive").warning(
                "max_cost is set, but the subject reports no cost: give each outcome its cost"
            )

    def _report(self, trial: Trial, outcome: Outcome | None) -> None:
        with self._draining_on_error():
            if self._on_trial and outcome is not None:
                reaction = self._on_trial(trial, outcome)
                if inspect.isawaitable(reaction):
                    self._spawn(self._react(reaction))

    async def _react(self, reaction: Awaitable[object]) -> None:
        with self._draining_on_error():
            await reaction

    def _tell_late(self, trial: Trial, outcome: Outcome) -> None:
        self._study.tell(trial, outcome)
        if not self._study.pending:
            self._study.close()

    def _save_again(self) -> None:
        """Closing a journal deletes its log, which can free the space that the outcomes need."""
        try:
            if self._unsaved:
                self._study.close()
                with self._study.batch():
                    pass
        except JournalError as error:
            self.failure = JournalError(
                f"{error}. What it holds is whole. {self._unsaved} finished trials could not be "
                "added; a resume runs them again."
            )
        else:
            if isinstance(self.failure, JournalError):
                self.failure = JournalError(
                    f"{str(self.failure).removesuffix('.')}. It is whole and holds every finished "
                    "trial. Check that its disk has room, and run again."
                )
