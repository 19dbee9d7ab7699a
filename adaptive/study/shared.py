"""A study that a long-lived process shares with workers, and with other processes."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from adaptive.core.errors import AdaptiveError
from adaptive.core.result import Result
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Record, Trial
from adaptive.journal import events as ev
from adaptive.ledger import leases
from adaptive.ledger.admission import ending
from adaptive.ledger.goal import Refusal
from adaptive.ledger.recorder import check_stop
from adaptive.ledger.resuming import check_same, closed_on_error
from adaptive.ledger.states import STUDY, Cause, Phase
from adaptive.ledger.summary import tally
from adaptive.study.study import Study, reattached


class Lease(NamedTuple):
    """A trial in flight. Times are seconds since the Unix epoch; a run's trial has no `until`."""

    trial: Trial
    worker: str | None
    since: float
    until: float | None


class Run(NamedTuple):
    """One time that a trial was handed out, with its outcome if that has come."""

    worker: str | None
    since: float
    outcome: Outcome | None = None


class SharedStudy(Study):
    """Adds leases that name their worker, and a pause that asks and tells do not lift.

    Open it read-only, and change it inside `writing()`. No method's cost grows with the trials.
    """

    @classmethod
    def started(cls, study: Study, journal: Path | None, edited: float = 0.0) -> Self:
        """A read-only study with the code of one that has had no trial, on a new or old journal.

        The journal keeps its own stop if that was set after `edited`, the time of the study's.
        """
        with closed_on_error(recorder := reattached(study, journal)):
            if recorder.ledger.limited_at <= edited:
                recorder.limit(study.stop)
        recorder.writable = False
        recorder.close()
        return cls._of(recorder)

    def check(self, study: Study) -> None:
        """Raise what `started` would, if `study` is another measurement or its stop is unfit."""
        with self._lock:
            check_same(self._recorder, study.design, study.identity)
            check_stop(self._ledger, study.stop)

    def preview(self, stop: Stop, edited: float) -> bool:
        """Take the stop that `started` would put in force, in this read-only copy alone.

        Returns whether that changed it. It then follows the journal no further: open it again.
        """
        with self._lock:
            ledger = self._ledger
            if ledger.limited_at > edited or stop == ledger.stop:
                return False
            ledger.apply(ev.Limited(at=ledger.at, elapsed=ledger.elapsed, stop=stop))
            if Cause.NEWS in STUDY[ledger.phase]:
                ledger.apply(ev.Stopped(at=ledger.at, elapsed=ledger.elapsed, reason=None))
            return True

    @property
    def scored(self) -> int:
        return self._ledger.scored

    @property
    def limited_at(self) -> float:
        """When the stop was set, in seconds since the Unix epoch."""
        return self._ledger.limited_at

    def _take_over(self, stop: Stop | None) -> None:
        """Unlike a resume, a turn leaves a stop in place until a trial is asked for."""
        self._recorder.limit(stop or self.stop)
        leases.release_unleased(self._recorder)

    @property
    def paused(self) -> bool:
        return self._ledger.phase is Phase.PAUSED

    def pause(self) -> bool:
        """Hand out no more trials until `resume`. False if the study has stopped anyway."""
        if not self.done:
            self._recorder.change(Cause.PAUSE, "interrupted", ev.PAUSED)
        return self.paused

    def would_end(self, stop: Stop) -> bool:
        """Whether a limit, a goal or the end of the pool would stop the study."""
        limits, exposure = (stop.max_trials, stop.max_cost, stop.max_seconds), self._ledger.exposure
        return (
            any(limit is not None for limit in limits)
            or self.design.has_margin
            or self.measure.has_goal(stop)
            or bool(exposure and exposure.finite)
        )

    def limit(self, stop: Stop) -> None:
        """Put a new stop in force."""
        self._recorder.limit(stop)

    def lend(
        self, count: int, lease: float, ceiling: float | None, worker: str | None, key: str | None
    ) -> list[Trial]:
        """Up to `count` trials. A repeated `key` gets the same ones, with their leases renewed.

        A trial that has gone back since is not the caller's any more, and is left out.
        """
        ledger = self._ledger
        if held := [
            number
            for number in dict.fromkeys(ledger.requests.get(key, ()) if key else ())
            if number not in ledger.waiting and ledger.spend.asked[number][-1].request == key
        ]:
            for number in held:
                self.renew(number, lease, None)
            return [ledger.trials[number] for number in held]
        self._recorder.change(Cause.NEWS)
        trials: list[Trial] = []
        while len(trials) < count and (
            trial := leases.hand_out(self._recorder, lambda _: ceiling, lease, worker, key)
        ):
            trials.append(trial)
        return trials

    def take_in(self, trial: int, outcome: Outcome, worker: str | None, key: str | None) -> bool:
        """`tell`, from a worker. Two workers' equal outcomes are two bills; one `key` is one."""
        counted = self._tell(trial, outcome, worker=worker, request=key)
        with suppress(AdaptiveError):  # the outcome is kept whatever the measure makes of it
            self._record_stop()
        return counted

    def _holds(self, trial: int, worker: str | None) -> bool:
        asked = self._ledger.running.get(self._number(trial))
        return asked is not None and worker in (None, asked.worker)

    def renew(self, trial: int, lease: float, worker: str | None) -> bool:
        """Let a lease end `lease` seconds from now. False if `worker` does not hold the trial."""
        if held := self._holds(trial, worker):
            self._recorder.write(ev.Renewed, trial=trial, lease_until=time.time() + lease)
        return held

    def take_back(self, trial: int, worker: str | None, *, lost: bool) -> bool:
        """Offer a trial again. False if `worker` does not hold it. If `lost`, it may have run."""
        return self._holds(trial, worker) and self.release(trial, lost=lost)

    @property
    def leases(self) -> list[Lease]:
        """The trials in flight, the oldest first."""
        with self._lock:
            return [
                Lease(self._ledger.trials[number], asked.worker, asked.at, asked.lease_until)
                for number, asked in self._ledger.running.items()
            ]

    def worker_of(self, trial: int) -> str | None:
        """Whose outcome counts for the trial, or who was last given it."""
        return self._ledger.workers.get(trial)

    def runs(self, trial: int) -> list[Run]:
        """Each run of a trial. An outcome that names no worker is that of the latest open run."""
        with self._lock:
            spend = self._ledger.spend
            runs = [Run(asked.worker, asked.at) for asked in spend.asked[self._number(trial)]]
            for told in spend.told(trial):
                fitting = [
                    place
                    for place, run in enumerate(runs)
                    if not run.outcome
                    and run.since <= told.at
                    and told.worker in (None, run.worker)
                ]
                if fitting:
                    runs[fitting[-1]] = runs[fitting[-1]]._replace(outcome=told.outcome)
                else:
                    runs.append(Run(told.worker, told.at, told.outcome))
            return runs

    @property
    def finished(self) -> Sequence[Record]:
        """The records, not copied. The list only grows, but a late score replaces its error."""
        return self._ledger.records

    def record(self, trial: int) -> Record | None:
        """The trial of this id, if it has finished."""
        with self._lock:
            place = self._ledger.places.get(trial)
            return None if place is None else self._ledger.records[place]

    @property
    def stopped(self) -> Refusal | None:
        """The stop or halt in force, if any."""
        with self._lock:
            return ending(self._ledger, self._recorder.elapsed())

    def updated(self, result: Result) -> Result:
        """An earlier result with the present estimate and accounts. Its findings are kept."""
        with self._lock:
            return result.model_copy(update=tally(self._ledger, self._recorder.elapsed()))
