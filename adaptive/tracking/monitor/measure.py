"""The study behind a monitor: it repeats the baseline's trials, and feeds a change detector.

A probe is one of the baseline's trials, drawn at random and given a fresh seed. With no change its
mean score is therefore the baseline's mean score, whatever the curve and whatever the kind.
"""

from typing import Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from adaptive.core.frozen import Context, Frozen
from adaptive.core.interval import Interval, tail_probability
from adaptive.core.result import Estimate, Findings, Summary
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.design import Design, Target
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.stats.detector import StratifiedDetector
from adaptive.stats.rates import rate

FALSE_ALARM_EVERY = 20_000  # trials: one call in a thousand, at the usual size of a call


class Probe(Frozen):
    """A context, and perhaps an item, at which the baseline has `count` scored trials."""

    context: Context
    item: str | None = None
    count: PositiveInt = 1


class Monitor(Target):
    """Whether scores have fallen, or risen, from what is `expected` of the baseline.

    With no `probes`, the trials are rows of logs, and one may bring its own expectation in its
    data. The evidence starts at trial `start`. `digest` is that of the baseline's scores.
    """

    kind: Literal["monitor"] = "monitor"
    baseline: str
    digest: str = ""
    source: Literal["probes", "logs"] = "probes"
    watch: Literal["fall", "rise"] = "fall"
    expected: tuple[float, float, float]
    probes: tuple[Probe, ...] = Field((), repr=False)
    false_alarm_every: PositiveInt = FALSE_ALARM_EVERY
    start: NonNegativeInt = 0

    def build(self, design: Design) -> Measure:
        return MonitorMeasure(self, design)

    def definition(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"false_alarm_every", "start", "expected"})


class MonitorSummary(Summary):
    """`evidence` is the detector's statistic as a share of the level at which it alarms.

    After an alarm at trial `alarm_trial`, the change most likely began with `since_trial`, and
    hardly before `earliest_trial`.
    """

    kind: Literal["monitor"] = "monitor"
    evidence: float
    alarm_trial: int | None = None
    since_trial: int | None = None
    earliest_trial: int | None = None


def expectation(target: Monitor, outcome: Outcome) -> Interval[float]:
    data = outcome.data if target.source == "logs" else None
    own: Any = data.get("expected") if isinstance(data, dict) else None
    return Interval(*(own or target.expected))


class MonitorMeasure(Measure):
    """Trials count in the order asked, since the order in which they finish can depend on their
    outcomes. An alarm stands until the evidence is started again."""

    def __init__(self, target: Monitor, design: Design) -> None:
        self._target, self._design = target, design
        self._items = design.pool.items if design.pool else ()
        index = {item.id: number for number, item in enumerate(self._items)}
        self._item_of = np.array([index.get(probe.item or "", -1) for probe in target.probes], int)
        self._counts = np.array([probe.count for probe in target.probes], float)
        self._outcomes: dict[int, Outcome] = {}
        self._detector, self._read = StratifiedDetector(), target.start
        self._total, self._scored = 0.0, 0

    def told(self, trial: Trial, outcome: Outcome) -> None:
        self._outcomes[trial.id] = outcome
        if outcome.score is not None and trial.id >= self._target.start:
            self._total, self._scored = self._total + outcome.score, self._scored + 1

    def choose(self, request: Request) -> Choice | None:
        weights = self._counts
        if request.available is not None:
            weights = weights * request.available[self._item_of]
        if not weights.any():
            return None
        drawn = request.rng.choice(len(weights), p=weights / weights.sum())
        context, index = self._target.probes[drawn].context, int(self._item_of[drawn])
        item = self._items[index] if self._items else None
        return Choice(context, index if item else None, self._design.declared_cost(context, item))

    def _alarmed(self) -> bool:
        bar = self._target.false_alarm_every
        while self._detector.evidence < bar and (outcome := self._outcomes.get(self._read)):
            if (score := outcome.score) is not None:
                expected = expectation(self._target, outcome)
                if self._target.watch == "rise":
                    value, low, high = expected
                    score, expected = 1 - score, Interval(1 - value, 1 - high, 1 - low)
                self._detector.update(self._read, score, expected)
            self._read += 1
        return self._detector.evidence >= bar

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        return "decided" if self._alarmed() else None

    def claims(self, stop: Stop) -> frozenset[str]:
        return frozenset({"below"} if self._alarmed() else ())

    def estimate(self, stop: Stop) -> Estimate:
        if not self._scored:
            return Estimate(value=None, low=0.0, high=1.0, width=1.0)
        value, low, high = rate(self._total, self._scored, tail_probability(stop.confidence))
        return Estimate(value=value, low=low, high=high, width=high - low)

    def findings(self, stop: Stop) -> Findings:
        alarmed, times = self._alarmed(), {}
        if alarmed:
            since, earliest = self._detector.start()
            times = {
                "alarm_trial": self._read - 1,
                "since_trial": since,
                "earliest_trial": earliest,
            }
        evidence = self._detector.evidence / self._target.false_alarm_every
        return Findings(
            estimand="the mean score of the monitored trials",
            decision="below" if alarmed else None,
            summary=MonitorSummary(evidence=evidence, **times),
        )
