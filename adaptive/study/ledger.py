"""A study's state, as the sum of its events."""

from collections import Counter

from adaptive.core.frozen import Context
from adaptive.core.identity import Identity
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Record, Trial
from adaptive.journal import events as ev
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Measure
from adaptive.study.exposure import ExposureControl
from adaptive.study.gate import deciding
from adaptive.study.sensitivity import Sensitivity
from adaptive.study.spend import Breach, Spend


class Ledger:
    """Applies events, live or from a journal, in one way.

    A trial is in flight (`running`), waiting to be offered again (`waiting`), or told (`outcomes`).
    """

    def __init__(self, design: Design, measure: Measure | None = None) -> None:
        self.design = design
        self.measure = measure or design.build()
        self.exposure = ExposureControl(design.pool) if design.pool else None
        self.stop = Stop()
        self.identity = Identity()
        self.declared: list[str] = []  # changes that the user declared not to matter
        self.stopped: ev.Stopped | None = None
        self.trials: list[Trial] = []
        self.running: dict[int, ev.Asked] = {}
        self.waiting: dict[int, ev.Asked] = {}
        self.outcomes: dict[int, Outcome] = {}
        self.records: list[Record] = []
        self.places: dict[int, int] = {}  # of each finished trial in `records`
        self.requests: dict[str, list[int]] = {}  # the trials handed out under each request's key
        self.flags: Counter[str] = Counter()
        self.scored = 0
        self.spend = Spend()
        self.sensitivity = Sensitivity(design, self.trials, self.outcomes)
        self.elapsed = self.limited_at = 0.0
        self.recent_errors = 0  # since the study last went on from a halt on errors
        self.accepted_breach: Breach | None = None  # the stop has been changed since

    @property
    def cost(self) -> float:
        return self.spend.cost

    @property
    def unconfirmed_cost(self) -> float:
        return self.spend.unconfirmed

    @property
    def errors(self) -> int:
        return len(self.records) - self.scored

    @property
    def deciding(self) -> Measure:
        """The measure as it answers the stop, which may hold a gate."""
        return deciding(self.measure, self.stop, self.scored)

    def withheld(self) -> bool:
        """Whether the measure has come to a decision that the errors could overturn."""
        if not self.errors or not (claims := self.deciding.claims(self.stop)):
            return False
        return not claims.intersection(*self.sensitivity.claims(self.stop))

    @property
    def committed(self) -> float:
        """What is spent, may have been spent, or is reserved for trials in flight."""
        metered = self.spend.metered
        reserved = sum(max(a.reserve - metered.get(n, 0.0), 0.0) for n, a in self.running.items())
        return self.cost + self.unconfirmed_cost + reserved

    def apply(self, event: ev.Event) -> None:
        self.elapsed = event.elapsed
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
                self.measure.added(trial, event.outcome)
                self.spend.cost += event.outcome.cost or 0.0
                self._record(trial, event.outcome, event.at)
            case ev.Charged(partial=True):
                self.spend.meter(event.trial, event.cost or 0.0)
            case ev.Charged():
                self.spend.charge(event.trial, event.cost)
            case ev.Released():
                asked = self.waiting[event.trial] = self.running.pop(event.trial)
                if event.lost:
                    self.spend.lose(asked)
            case ev.Stopped():
                if self.stopped and self.stopped.reason == "errors":
                    self.recent_errors = self.spend.free_streak = 0
                    if self.exposure:
                        self.exposure.reset_errors()
                self.stopped = event if event.reason else None
            case ev.Limited():
                self.stop, self.accepted_breach = event.stop, self.spend.breach
                self.limited_at = event.at
            case ev.Identified():
                self.identity = event.identity
                self.declared += [event.declared] if event.declared else []

    def _new_trial(self, context: Context, seed: int, name: str | None, private: Context) -> Trial:
        item = None
        if self.exposure and name is not None:
            item = self.exposure.item(name)
            self.exposure.use(item)
        number = len(self.trials)
        self.trials.append(Trial(id=number, context=context, seed=seed, item=item, private=private))
        return self.trials[-1]

    def _ask(self, event: ev.Asked) -> None:
        if self.waiting.pop(event.trial, None) is None:
            trial = self._new_trial(event.context, event.seed, event.item, event.private or {})
            self.measure.asked(trial)
        self.running[event.trial] = event
        self.spend.metered.pop(event.trial, None)
        self.spend.asked[event.trial].append(event)
        if event.request:
            self.requests.setdefault(event.request, []).append(event.trial)

    def _tell(self, event: ev.Told) -> None:
        running = self.running.pop(event.trial, None) is not None
        self.waiting.pop(event.trial, None)
        self.spend.tell(event.trial, event.outcome, running=running)
        if event.trial in self.outcomes:
            return
        trial = self.trials[event.trial]
        self.measure.told(trial, event.outcome)
        self._record(trial, event.outcome, event.at)

    def _record(self, trial: Trial, outcome: Outcome, at: float) -> None:
        self.outcomes[trial.id] = outcome
        self.places[trial.id] = len(self.records)
        self.records.append(Record(trial, outcome, at))
        if outcome.flag:
            self.flags[outcome.flag] += 1
        if outcome.score is not None:
            self.scored += 1
        else:
            self.recent_errors += 1
            if self.exposure and trial.item:
                self.exposure.fail(trial.item)
