"""One trial, from its first attempt to its outcome."""

import asyncio
import inspect
import logging
import pickle
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, field
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, wait_exponential, wait_random

from adaptive.controller.executors import AnySubject, Starter
from adaptive.controller.limiter import Limiter, Ticket
from adaptive.controller.settings import RunSettings
from adaptive.core.trial import Outcome, Trial
from adaptive.study.study import Study
from adaptive.subjects.calling import settled
from adaptive.subjects.faults import (
    PermanentError,
    TransientError,
    TrialError,
    checked,
    classify,
    quote,
)

_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 3600.0  # past this the run ends, to be resumed, rather than seem to hang
_MENTIONS = 5  # kinds of failure that a run speaks of; the journal has every error


class Aborted(Exception):
    """The run is stopping or the budget is spent, so the trial gets no further attempt."""


@dataclass
class RunContext:
    """What all the trials of one run share. `tokens` is the size expected of the next."""

    study: Study
    subject: AnySubject
    start: Starter
    settings: RunSettings
    limiter: Limiter
    stopping: asyncio.Future[None]
    tokens: int = 0
    mentioned: set[str] = field(default_factory=set)

    def mention(self, event: str, cause: str) -> None:
        """Warn of each kind of failure once, so that a wrong port does not look like slow work."""
        kind = re.sub(r"\d+", "0", cause[:200])[:40]
        if kind not in self.mentioned and len(self.mentioned) < _MENTIONS:
            self.mentioned.add(kind)
            logging.getLogger("adaptive").warning("%s: %s", event, quote(cause))

    async def unless_stopping(self, waiting: Awaitable[None]) -> None:
        """Wait, or raise Aborted as soon as the run starts to stop."""
        task = asyncio.ensure_future(waiting)
        try:
            await asyncio.wait([task, self.stopping], return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if self.stopping.done():
            raise Aborted


class TrialRunner:
    """Attempts one trial. `call` is the attempt under way; `fatal` says why to end the run."""

    def __init__(self, shared: RunContext, trial: Trial, turn: int) -> None:
        self.trial = trial
        self.turn = turn  # its place in the order of starting
        self.attempts = 0
        self.call: Any = None
        self.fatal: str | None = None
        self._shared = shared

    async def outcome(self) -> Outcome:
        """The trial's outcome, which may be an error. Raises Aborted if it has none."""
        try:
            try:
                return await self._attempt()
            except TransientError as error:
                return await self._retried(error)
        except TrialError as error:
            failed = self._judged(error.outcome(), None)
            self.fatal = failed.error if isinstance(error, PermanentError) else None
            return failed

    async def _retried(self, first: TransientError) -> Outcome:
        # Set up only after a failure: it takes longer than a whole trial of a quick subject.
        retrying = AsyncRetrying(
            retry=lambda state: isinstance(_error(state), TransientError),
            stop=lambda state: state.attempt_number > self._shared.settings.retries,
            wait=self._delay,
            before_sleep=self._charge,
            sleep=self._sleep,
            reraise=True,
        )
        async for attempt in retrying:
            with attempt:
                if attempt.retry_state.attempt_number == 1:
                    raise first
                outcome = await self._attempt()
        return outcome

    def _delay(self, state: RetryCallState) -> float:
        error, backoff = _error(state), self._shared.settings.backoff
        if (error.retry_after or 0) > _LONGEST_RETRY_AFTER:
            message = f"{error} (asked to wait {error.retry_after:.0f} s)"
            raise PermanentError(message, cost=error.cost)
        delay = (wait_exponential(backoff, _LONGEST_BACKOFF) + wait_random(0, backoff))(state)
        if error.retry_after is not None and error.retry_after > 0:
            delay = error.retry_after
        if error.rate_limited:
            self._shared.limiter.pause(delay)
        return delay

    def _charge(self, state: RetryCallState) -> None:
        if not self._shared.study.charge(self.trial, _error(state).cost):
            raise Aborted
        self._shared.mention("Trying again after", str(_error(state)))

    async def _sleep(self, seconds: float) -> None:
        await self._shared.unless_stopping(asyncio.sleep(seconds))

    async def _ticket(self) -> Ticket:
        """Wait for the rate limits. A first attempt has had its turn before it was asked."""
        shared = self._shared
        if shared.limiter.tokens_per_minute and callable(
            size := getattr(shared.subject, "tokens", 0)
        ):
            shared.tokens = size(self.trial)
        tokens = shared.tokens
        if self.attempts and not shared.limiter.is_open(tokens):
            await shared.unless_stopping(shared.limiter.turn(tokens))
        while (ticket := shared.limiter.take(tokens)) is None:
            await shared.unless_stopping(shared.limiter.turn(tokens))
        if shared.stopping.done():
            raise Aborted
        return ticket

    async def _attempt(self) -> Outcome:
        shared, clock = self._shared, asyncio.get_running_loop().time
        ticket = await self._ticket()
        self.attempts += 1
        began = clock()
        try:
            async with asyncio.timeout(shared.settings.timeout):
                self.call = shared.start(shared.subject, self.trial)
                outcome = checked(await settled(self.call))
        except TimeoutError:
            outcome = self._timed_out(clock() - began)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and _cancelling():
                raise
            self.call, fault = None, _fault(error)
            if fault.cost == 0:
                shared.limiter.settle(ticket, 0)
            raise fault from None
        self.call = None
        if used := _tokens_used(outcome):
            shared.limiter.settle(ticket, used)
            shared.tokens = max(used, shared.tokens)
        return self._judged(outcome, clock() - began)

    def _timed_out(self, seconds: float) -> Outcome:
        call = self.call
        came = isinstance(call, Future) and call.done() and not call.cancelled()
        if came and not call.exception() and not inspect.isawaitable(call.result()):
            return self._late(call)  # the loop was busy, and saw the deadline first
        return Outcome(error=f"no answer after {seconds:.3g} s", flag="timeout")

    def _judged(self, outcome: Outcome, seconds: float | None) -> Outcome:
        """The outcome with its timing, and as the user's policy counts it."""
        changes: dict[str, Any] = {"seconds": seconds} if outcome.seconds is None else {}
        if outcome.error is not None and outcome.flag in self._shared.settings.count_as_wrong:
            changes |= {"score": 0.0, "error": None, "ignorable": None}
        return outcome.model_copy(update=changes)

    def abandon(self, tell: Callable[[Trial, Outcome], None]) -> None:
        """Account for a trial that ends with no outcome.

        A call in a thread or on an executor cannot be stopped and is paid for, so the trial stays
        in flight, and `tell` gets its outcome from that thread when it comes.
        """
        study, call = self._shared.study, self.call
        if isinstance(call, Future) and not call.cancel():
            call.add_done_callback(lambda _: tell(self.trial, self._late(call)))
            return
        if call is not None and not isinstance(call, Future):
            study.charge(self.trial, None)
        study.release(self.trial)

    def _late(self, call: Future[Any]) -> Outcome:
        try:
            if inspect.iscoroutine(answer := call.result()):
                answer.close()
                raise TrialError("the run was cancelled")
            return self._judged(checked(answer), None)
        except BaseException as error:
            return self._judged(_fault(error).outcome(), None)


def _error(state: RetryCallState) -> Any:
    return state.outcome.exception() if state.outcome else None


def _cancelling() -> bool:
    """Whether this task is being cancelled, as against a subject raising CancelledError."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def _fault(error: BaseException) -> TrialError:
    if isinstance(error, BrokenExecutor | pickle.PicklingError):
        return PermanentError(f"the executor cannot run the subject: {error}")
    return classify(error)


def _tokens_used(outcome: Outcome) -> int:
    usage = outcome.usage or {}
    return usage.get("input", 0) + usage.get("output", 0)
