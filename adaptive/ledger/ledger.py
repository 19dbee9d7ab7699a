"""A study's state, as the sum of its events. `states` has the changes that they can make."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from adaptive.core.frozen import Context
from adaptive.core.identity import Identity
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Record, Trial
from adaptive.journal import events as ev
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Measure
from adaptive.ledger.exposure import ExposureControl
from adaptive.ledger.gate import Gated, gated
from adaptive.ledger.sensitivity import Call, Sensitivity
from adaptive.ledger.spend import Breach, Spend
from adaptive.ledger.states import TRIAL, Phase, Status, Step

_T = TypeVar("_T")
_PHASES = {"rule": Phase.STOPPED, "halt": Phase.HALTED, "pause": Phase.PAUSED}


class Ledger:
    """Applies events, live or from a journal, in one way. Nothing else changes a study's state."""

    def __init__(self, design: Design, measure: Measure | None = None) -> None:
        self.design = design
        self.exposure = ExposureControl(design.pool) if design.pool else None
        self.stop = Stop()
        self.identity = Identity()
        self.declared: list[str] = []  # changes that the user declared not to matter
        self.notes: list[dict[str, Any]] = []
        self.stopped: ev.Stopped | None = None
        self.trials: list[Trial] = []
        self.statuses: list[Status] = []
        self.running: dict[int, ev.Asked] = {}
        self.waiting: dict[int, ev.Asked] = {}
        self.outcomes: dict[int, Outcome] = {}
        self.records: list[Record] = []
        self.places: dict[int, int] = {}  # of each finished trial in `records`
        self.workers: dict[int, str | None] = {}  # whose outcome counts, or who has the trial
        self.requests: dict[str, list[int]] = {}  # the trials handed out under each request's key
        self.flags: Counter[str] = Counter()
        self.scored = 0
        self.spend = Spend()
        self.at = self.elapsed = self.limited_at = 0.0
        self.leased = False  # the latest trial went to a worker, so time passes with no writer
        self.accepted_breach: Breach | None = None  # the stop has been changed since
        self._measure: Measure | None = gated(design, measure or design.build())
        self.calls: list[Call] = []
        self._other_subject = 0  # the first records are errors of a subject that was then mended
        self.error_streak = 0  # errors told since the last score, that count both ways
        self._outage = 0  # the records before the study last went on from a halt on errors
        self._found: dict[object, Any] = {}
        self._weigh_errors()

    @property
    def phase(self) -> Phase:
        return _PHASES[self.stopped.by or "halt"] if self.stopped else Phase.GOING

    @property
    def deciding(self) -> Measure:
        """The measure as it answers the study's question, which may be about a baseline."""
        if self._measure is None:  # a score has replaced an error that it had been told
            measure = gated(self.design, self.design.build())
            for call in self.calls:
                call.make(measure, self.outcomes.get(call.trial.id))
            self._measure = measure
        return self._measure

    @property
    def errors(self) -> int:
        return len(self.records) - self.scored

    @property
    def measure(self) -> Measure:
        return whole.own if isinstance(whole := self.deciding, Gated) else whole

    @property
    def extremes(self) -> list[Measure]:
        """The extreme cases as they answer the stop. Empty if no error counts both ways."""
        return [case.deciding for case in self.sensitivity.cases]

    def withheld(self) -> bool:
        """Whether the measure has come to a decision that the errors could overturn."""
        if not self.sensitivity.hidden or not (claims := self.deciding.claims(self.stop)):
            return False
        return not claims.intersection(*(case.claims(self.stop) for case in self.extremes))

    @property
    def committed(self) -> float:
        """What is spent, may have been spent, or is reserved for trials in flight."""
        metered = self.spend.metered
        reserved = sum(max(a.reserve - metered.get(n, 0.0), 0.0) for n, a in self.running.items())
        return self.spend.cost + self.spend.unconfirmed + reserved

    def cached(self, find: Callable[["Ledger"], _T]) -> _T:
        """`find(self)`, which is worked out once between two events."""
        if find not in self._found:
            self._found[find] = find(self)
        return self._found[find]

    def apply(self, event: ev.Event) -> None:
        self.at, self.elapsed = event.at, event.elapsed
        self._found.clear()
        match event:
            case ev.Asked():
                self._ask(event)
            case ev.Renewed():
                renewal = {"lease_until": event.lease_until}
                self.running[event.trial] = self.running[event.trial].model_copy(update=renewal)
            case ev.Told():
                self._tell(event)
            case ev.Added():
                trial = self._new_trial(event.context, 0, event.item, {})
                self._move(trial.id, _step(event.outcome))
                self.spend.cost += event.outcome.cost or 0.0
                self._record(Call("added", trial), event)
            case ev.Charged(partial=True):
                self.spend.meter(event.trial, event.cost or 0.0)
            case ev.Charged():
                self.spend.charge(event.trial, event.cost)
            case ev.Released():
                self._move(event.trial, Step.RELEASE)
                asked = self.waiting[event.trial] = self.running.pop(event.trial)
                if event.lost:
                    self.spend.lose(asked, event.at)
            case ev.Stopped():
                self._stop(event)
            case ev.Limited():
                changed = event.stop.ignore_errors != self.stop.ignore_errors
                self.stop, self.accepted_breach = event.stop, self.spend.breach
                self.limited_at = event.at
                if changed:
                    self._weigh_errors()
            case ev.Identified():
                self._identify(event)
            case ev.Noted():
                self.notes.append(event.data)

    def _move(self, trial: int, step: Step) -> bool:
        """Take a step in the table of a trial's states. False if it changes nothing."""
        if after := TRIAL[self.statuses[trial]].get(step):
            self.statuses[trial] = after
        return after is not None

    def _new_trial(self, context: Context, seed: int, name: str | None, private: Context) -> Trial:
        item = None
        if self.exposure and name is not None:
            item = self.exposure.item(name)
            self.exposure.use(item)
        number = len(self.trials)
        self.trials.append(Trial(id=number, context=context, seed=seed, item=item, private=private))
        self.statuses.append(Status.NEW)
        return self.trials[-1]

    def _call(self, call: Call) -> None:
        self.calls.append(call)
        if self._measure is not None:
            call.make(self._measure, self.outcomes.get(call.trial.id))

    def _ask(self, event: ev.Asked) -> None:
        if self.waiting.pop(event.trial, None) is None:
            trial = self._new_trial(event.context, event.seed, event.item, event.private or {})
            self._call(Call("asked", trial))
        self._move(event.trial, Step.ASK)
        self.running[event.trial], self.workers[event.trial] = event, event.worker
        self.leased = event.lease_until is not None
        self.spend.start(event)
        if event.request:
            self.requests.setdefault(event.request, []).append(event.trial)

    def _tell(self, event: ev.Told) -> None:
        number, holder = event.trial, self.running.get(event.trial)
        stale = holder is not None and self.spend.is_earlier_worker(event)
        self.spend.tell(event, of_running=holder is not None and not stale)
        step = _step(event.outcome)
        if not self._move(number, Step.STALE_ERROR if stale and step is Step.ERROR else step):
            return
        if holder and stale:
            self.spend.lose(holder, event.at)  # its run goes on, and its bill may never come
        self.running.pop(number, None)
        self.waiting.pop(number, None)
        self.workers[number] = event.worker or self.spend.asked[number][-1].worker
        if number in self.outcomes:
            self._replace_error(event)
        else:
            self._record(Call("told", self.trials[number]), event)

    def _record(self, call: Call, event: ev.Told | ev.Added) -> None:
        trial, outcome = call.trial, event.outcome
        self.outcomes[trial.id], self.places[trial.id] = outcome, len(self.records)
        self.records.append(Record(trial, outcome, event.at))
        self._call(call)
        if outcome.flag:
            self.flags[outcome.flag] += 1
        if outcome.score is not None:
            self.scored += 1
            self.error_streak = 0
            if self.exposure:
                self.exposure.succeed()
            return
        if hidden := self.stop.counts_both_ways(outcome):
            self.sensitivity.hidden.add(trial.id)
            self.recent_errors += 1
            self.error_streak += isinstance(event, ev.Told)
        if self.exposure and trial.item and outcome.flag != "unscored":
            self.exposure.fail(trial.item, ignorable=not hidden)

    def _replace_error(self, event: ev.Told) -> None:
        trial, error = self.trials[event.trial], self.outcomes[event.trial]
        self.outcomes[trial.id] = event.outcome
        self.records[self.places[trial.id]] = Record(trial, event.outcome, event.at)
        self.flags += Counter(filter(None, [event.outcome.flag]))
        self.flags -= Counter(filter(None, [error.flag]))
        self.scored += 1
        if self.exposure and trial.item and error.flag != "unscored":
            self.exposure.use(trial.item)
        self._measure = None
        self._weigh_errors()

    def _weigh_errors(self) -> None:
        """Find the errors that count both ways. The `recent_errors` are no part of an outage."""
        self.sensitivity = Sensitivity(self.design, self.calls, self.outcomes)
        self.recent_errors = 0
        for place, (trial, outcome, _) in enumerate(self.records):
            if place >= self._other_subject and self.stop.counts_both_ways(outcome):
                self.sensitivity.hidden.add(trial.id)
                self.recent_errors += place >= self._outage

    def _stop(self, event: ev.Stopped) -> None:
        if self.stopped and self.stopped.reason == "errors":
            self.spend.free_streak = self.error_streak = 0
            if self.phase is Phase.HALTED:
                self._outage, self.recent_errors = len(self.records), 0
                if self.exposure:
                    self.exposure.reset_errors()
        self.stopped = event if event.reason else None

    def _identify(self, event: ev.Identified) -> None:
        blank, old = Identity().fingerprint, self.identity.fingerprint
        if not self.scored and old not in (blank, event.identity.fingerprint):
            self._other_subject = len(self.records)
            self._weigh_errors()
        self.identity = event.identity
        self.declared += [event.declared] if event.declared else []


def _step(outcome: Outcome) -> Step:
    return Step.ERROR if outcome.score is None else Step.SCORE
