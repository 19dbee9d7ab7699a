"""Runs a served study's trials with a command, one at a time, and keeps each one's lease."""

import asyncio
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from adaptive.controller.settings import RunSettings
from adaptive.core.errors import AdaptiveError
from adaptive.core.redaction import redacted
from adaptive.core.trial import Outcome, Trial
from adaptive.core.units import number
from adaptive.report.trials import with_transcript
from adaptive.server import messages as m
from adaptive.server.client import RemoteStudy
from adaptive.subjects.calling import in_thread, settled
from adaptive.subjects.command import Command
from adaptive.subjects.faults import PermanentError, TransientError, TrialError

_RENEWALS = 3  # in the length of one lease, so that two may fail
_FIRST_WAIT, _LONGEST_WAIT = 0.2, 5.0  # seconds between asks that bring no trial
_LONGEST_RETRY_AFTER = 3600.0


@dataclass
class Worker:
    """`request` is sent for each trial. In `transcript`, "{id}" stands for the trial's id.

    Set `stopping` to end after the present trial. Cancelling `run` kills the command and gives its
    trial back.
    """

    study: RemoteStudy
    command: Command
    request: m.Ask
    note: Callable[[str], None]
    transcript: str | None = None
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    trials: int = 0
    errors: int = 0
    cost: float = 0.0
    stop_reason: str | None = None

    async def run(self, most: int | None) -> None:
        """Work until the study is done, or `most` trials have run."""
        streak, patience = 0, RunSettings().max_errors
        while (most is None or self.trials + self.errors < most) and (trial := await self._next()):
            outcome, fault = await self._attempt(trial)
            await self._tell(trial, outcome)
            streak = 0 if outcome.error is None else streak + 1
            if isinstance(fault, PermanentError):
                raise fault
            if streak >= patience:
                raise AdaptiveError(f"{streak} trials in a row ended in an error: {outcome.error}")
            if isinstance(fault, TransientError):
                await self._rest(min(fault.retry_after or _LONGEST_WAIT, _LONGEST_RETRY_AFTER))

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)

    async def _next(self) -> Trial | None:
        delay, paused = _FIRST_WAIT, False
        while not self.stopping.is_set():
            asked = await settled(in_thread(self.study.ask, self.request))
            if asked.trials:
                return asked.trials[0]
            if asked.done:
                self.stop_reason = asked.stop_reason
                break
            if asked.stop_reason and not paused:
                self.note("The study is paused. Waiting until it is resumed.")
            paused = bool(asked.stop_reason)
            await self._rest(delay)
            delay = min(2 * delay, _LONGEST_WAIT)
        return None

    async def _attempt(self, trial: Trial) -> tuple[Outcome, TrialError | None]:
        renewing, began, fault = asyncio.create_task(self._renew(trial)), time.monotonic(), None
        try:
            outcome = await self.command(trial)
        except TimeoutError:
            outcome = Outcome(error=f"no answer after {self.command.timeout:g} s", flag="timeout")
        except TrialError as error:
            if isinstance(error, PermanentError) and error.cost == 0:  # the fault is this worker's
                self._give_back(trial, lost=False)
                raise
            outcome, fault = error.outcome(), error
        except asyncio.CancelledError:
            self._give_back(trial, lost=True)
            raise
        finally:
            renewing.cancel()
        if outcome.seconds is None:
            outcome = outcome.model_copy(update={"seconds": time.monotonic() - began})
        link = self.transcript and self.transcript.replace("{id}", str(trial.id))
        return redacted(with_transcript(outcome, link)), fault  # only this machine knows its keys

    async def _renew(self, trial: Trial) -> None:
        request = m.Renew(trial=trial.id, worker=self.request.worker, lease=self.request.lease)
        while True:
            await asyncio.sleep(request.lease / _RENEWALS)
            with suppress(AdaptiveError):
                if not await settled(in_thread(self.study.renew, request)):
                    self.note(f"Trial {trial.id} has lost its lease. It runs on, and will be told.")
                    return

    def _give_back(self, trial: Trial, *, lost: bool) -> None:
        self.study.patience = 0
        with suppress(AdaptiveError):  # the lease's end then does the same
            self.study.release(m.Release(trial=trial.id, worker=self.request.worker, lost=lost))

    async def _tell(self, trial: Trial, outcome: Outcome) -> None:
        try:
            await settled(in_thread(self.study.tell, trial.id, outcome, self.request.worker))
        except BaseException:
            self._keep(trial, outcome)
            raise
        self.trials += outcome.error is None
        self.errors += outcome.error is not None
        self.cost += outcome.cost or 0.0
        self.note(f"Trial {trial.id}: {outcome.error or f'score {number(outcome.score)}'}")

    def _keep(self, trial: Trial, outcome: Outcome) -> None:
        """Save an outcome that could not be told, since it has been paid for."""
        text = outcome.model_dump_json(exclude_none=True)
        try:
            with tempfile.NamedTemporaryFile(
                prefix=f"untold-{trial.id}-", suffix=".json", dir=Path.cwd(), delete=False
            ) as file:
                file.write(text.encode())
        except OSError:
            self.note(f"Trial {trial.id} could be neither told nor saved. Its outcome: {text}")
        else:
            command = f"adaptive tell {self.study.url} {trial.id} --outcome {file.name}"
            self.note(f"Trial {trial.id} could not be told, and is saved. Later, run: {command}")
