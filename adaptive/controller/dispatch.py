"""Keeps one study's trials in flight until it stops."""

import asyncio
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from adaptive.controller.flight import Crew, Flight, Grounded
from adaptive.controller.streak import Streak
from adaptive.core.errors import JournalError
from adaptive.core.trial import Outcome, Trial

# While it waits for a rate limit, a run looks this often for a stop that time alone brings.
_LOOK_SECONDS = 1.0


class Dispatcher:
    """Asks, starts and tells. Whatever ends the run, the trials in flight finish and are told."""

    def __init__(self, crew: Crew, on_trial: Callable[[Trial, Outcome], object] | None) -> None:
        self._crew = crew
        self._study = crew.study
        self._on_trial = on_trial
        self._flights: dict[asyncio.Task[None], Flight] = {}
        self._changed = asyncio.Event()
        self._streak = Streak()
        self._started = 0
        self._untold: list[tuple[Trial, Outcome]] = []
        self.failure: BaseException | None = None

    def halt(self, reason: Literal["interrupted", "errors"], message: str | None = None) -> None:
        """Start no more attempts."""
        if not self._crew.stopping.done():
            self._crew.stopping.set_result(None)
            self._changed.set()
            with suppress(JournalError):  # a journal that cannot be written has its own message
                self._study.halt(reason, message)

    def _fail(self, error: BaseException) -> None:
        """Drain, and keep the error for the caller."""
        self.failure = self.failure or error
        self.halt("interrupted", f"stopped by {type(error).__name__}")

    async def run(self) -> None:
        """Return when the study has stopped and nothing is in flight. See `failure` afterwards."""
        try:
            try:
                await self._dispatch()
            except Exception as error:
                self._fail(error)
            while self._flights:
                await self._change()
        except BaseException:
            await self._abandon()
            raise
        finally:
            self._tell_again()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _dispatch(self) -> None:
        crew, ceiling = self._crew, getattr(self._crew.subject, "ceiling", None)
        while not crew.stopping.done():
            if len(self._flights) >= crew.settings.concurrency:
                await self._change()
            # The turn comes first: a trial is chosen, and the stop checked, on the latest outcomes.
            elif not await self._turn():
                return
            elif trial := self._study.ask(ceiling=ceiling if callable(ceiling) else None):
                self._launch(trial)
                await asyncio.sleep(0)
            elif self._flights:
                await self._change()
            else:
                return

    async def _turn(self) -> bool:
        """Wait for the rate limits. False if the run or the study stopped meanwhile."""
        crew = self._crew
        if crew.limiter.is_open(crew.tokens):
            return True
        turn = asyncio.ensure_future(crew.limiter.turn(crew.tokens))
        try:
            while not (turn.done() or crew.stopping.done() or self._study.done):
                await asyncio.wait(
                    [turn, crew.stopping], timeout=_LOOK_SECONDS, return_when="FIRST_COMPLETED"
                )
            return turn.done() and not crew.stopping.done()
        finally:
            turn.cancel()

    def _launch(self, trial: Trial) -> None:
        flight = Flight(self._crew, trial)
        task = asyncio.create_task(self._fly(flight, self._started))
        task.add_done_callback(self._landed)
        self._flights[task] = flight
        self._started += 1

    def _landed(self, task: asyncio.Task[None]) -> None:
        flight = self._flights.pop(task)
        if task.cancelled() and flight.trial in self._study.pending:
            self.halt("interrupted")
            with suppress(JournalError):
                flight.abandon(self._tell_late)
        self._changed.set()

    async def _fly(self, flight: Flight, turn: int) -> None:
        try:
            try:
                outcome = await flight.outcome()
            except Grounded:
                self._study.release(flight.trial)
                return
            if outcome.error is not None:
                self._weigh_error(flight, turn, outcome.error)
            await self._tell(flight.trial, outcome)
        except asyncio.CancelledError:
            raise
        except BaseException as error:  # SystemExit and KeyboardInterrupt wait for the drain too
            self._fail(error)
            if not isinstance(error, JournalError) and flight.trial in self._study.pending:
                with suppress(JournalError):
                    flight.abandon(self._tell_late)

    def _weigh_error(self, flight: Flight, turn: int, message: str) -> None:
        failed = self._streak.fail(turn, flight.attempts)
        if flight.fatal is not None:
            self.halt("errors", flight.fatal)
        elif failed >= self._crew.settings.max_errors:
            self.halt("errors", f"{failed} attempts in a row failed. The last: {message}")

    async def _tell(self, trial: Trial, outcome: Outcome) -> None:
        try:
            self._study.tell(trial, outcome)
        except JournalError:
            self._untold.append((trial, outcome))
            raise
        if self._on_trial and inspect.isawaitable(reaction := self._on_trial(trial, outcome)):
            await reaction

    def _tell_late(self, trial: Trial, outcome: Outcome) -> None:
        self._study.tell(trial, outcome)
        if not self._study.pending:
            self._study.close()

    def _tell_again(self) -> None:
        """Closing a journal folds its log, which can free the space that the outcomes need."""
        for told, (trial, outcome) in enumerate(self._untold):
            try:
                self._study.close()
                self._study.tell(trial, outcome)
            except JournalError as error:
                self.failure = JournalError(
                    f"{error}. What it holds is whole. {len(self._untold) - told} finished trials "
                    "could not be added; a resume runs them again."
                )
                return

    async def _abandon(self) -> None:
        self.halt("interrupted")
        await asyncio.sleep(0)  # an answer that has already arrived is told, not cancelled
        for task in self._flights:
            task.cancel()
        while self._flights:
            await self._change()
