"""The gate, for any kind: is the subject no worse than its baseline, less a margin?

This is a sequential test of non-inferiority. The measure knows nothing of the baseline, so naming
one leaves the subject's own estimate as it is.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from adaptive.core.gate import Gate, Verdict
from adaptive.core.interval import Interval
from adaptive.core.result import Check, Decision, Estimate, Findings, ItemChange
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.core.units import DOUBLINGS, PLAIN, POINTS, Unit
from adaptive.kinds.abilities import groups_of, holds_each_group, weights_of
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.ledger.comparison import (
    FIRST_LOOK,
    FUTILE,
    MORE_RUNS,
    ByGroups,
    ByIntervals,
    ByPairs,
    Margins,
)
from adaptive.ledger.pairing import Pairing
from adaptive.stats.difference import difference, positions, with_luck

MARGIN_CHECK = "smallest_margin"
OUT_OF_REACH = "The change is too near the margin for the trials that are left to settle it."
_TIE = 1e-9  # a change this near to the margin is within it


class Gated(Measure):
    """A measure that is compared with a baseline.

    The estimate of a weighted mean score becomes its change from the baseline's, which is also what
    `Stop.above` then asks about. A margin takes the place of the stop's `width` and `above`, and
    the decision is then "above" for a pass.
    """

    def __init__(self, measure: Measure, design: Design, gate: Gate) -> None:
        self.own, self._design, self._gate = measure, design, gate
        self._pairing = None
        if design.pool and (weights := weights_of(measure)) is not None and gate.baseline.items:
            self._pairing = Pairing(gate.baseline, design.pool, weights, design.seed)
        self.decision_basis = "proved" if self._pairing and gate.deterministic else "model"
        self._trials = 0
        self._scores: dict[str, list[float]] = defaultdict(list)
        self._costs: list[float] = []
        self._comparisons: dict[tuple[float, bool], ByIntervals | ByPairs] = {}

    def asked(self, trial: Trial) -> None:
        self.own.asked(trial)
        self._start(trial)

    def told(self, trial: Trial, outcome: Outcome) -> None:
        self.own.told(trial, outcome)
        self._finish(trial, outcome)

    def added(self, trial: Trial, outcome: Outcome) -> None:
        self.own.added(trial, outcome)
        self._start(trial)
        self._finish(trial, outcome)

    def _start(self, trial: Trial) -> None:
        if self._pairing:
            self._pairing.asked(trial)
        self._comparisons.clear()

    def _finish(self, trial: Trial, outcome: Outcome) -> None:
        if self._pairing:
            self._pairing.told(trial, outcome.score)
        if outcome.score is not None:
            self._trials += 1
            self._costs += [outcome.cost] if outcome.cost else []
            if trial.item:
                self._scores[trial.item.id].append(outcome.score)
        self._comparisons.clear()

    def _bar(self, stop: Stop) -> float | None:
        """The change that divides a pass from a regression, if there is a question about it."""
        gate = self._gate
        if gate.margin is not None:
            return -gate.sign * (gate.margin + _TIE)
        return stop.above - _TIE if self._pairing and stop.above is not None else None

    def _comparison(self, stop: Stop) -> ByIntervals | ByPairs:
        key = stop.confidence, self._bar(stop) is not None
        if key not in self._comparisons:
            paired = ByGroups if holds_each_group(self.own) else ByPairs
            self._comparisons[key] = (
                paired(self._gate, self._pairing, stop)
                if self._pairing and key[1]
                else ByIntervals(self._gate, self.own, self._pairing, self._trials, stop)
            )
        return self._comparisons[key]

    def _own(self, stop: Stop) -> Stop:
        """The stop that the measure works towards."""
        if self._bar(stop) is None:
            return stop
        width = stop.width if self._gate.margin is None else None
        if isinstance(comparison := self._comparison(stop), ByIntervals):
            _, low, high = comparison.floor()
            width = FUTILE * (high - low) or None
        return stop.model_copy(update={"above": None, "width": width})

    def choose(self, request: Request) -> Choice | None:
        paired = self._pairing if self._bar(request.stop) is not None else None
        gated = self._gate.margin is not None
        own = replace(request, stop=self._own(request.stop), random=paired is not None, gated=gated)
        available, pool = request.available, self._design.pool
        if not (paired and paired.repeats and pool and available is not None):
            return self.own.choose(own)
        if paired.retry(available) is not None:
            return self.own.choose(own)
        if (repeat := paired.next_repeat(available)) is None:
            return None
        item, record = repeat
        cost = pool.items[item].cost or (fmean(self._costs) if self._costs else None)
        return Choice({}, item, cost, private=record)

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        if (bar := self._bar(stop)) is None:
            return self.own.finished(stop, pending)
        comparison, verdict = self._comparison(stop), self.verdict(stop)
        if verdict != "regression" and self._is_next_baseline(comparison, abs(bar), stop):
            return None
        if verdict != "undecided":
            return "decided"
        if not comparison.within_reach(bar):
            return "exhausted"
        own = self._own(stop)
        if own.width is None or self._trials < FIRST_LOOK:
            return None
        reason = self.own.finished(own, pending)
        if reason != "precision" or self._gate.margin is None:
            return reason
        return "exhausted" if isinstance(comparison, ByIntervals) and comparison.near(bar) else None

    def _is_next_baseline(
        self, comparison: ByIntervals | ByPairs, margin: float, stop: Stop
    ) -> bool:
        """Whether to go on so that this journal can serve the next gate, as the baseline did this.

        Otherwise each gate of a chain would leave fewer items, and a luckier sample, to the next.
        """
        if not (self._pairing and self._gate.baseline.chosen and isinstance(comparison, ByPairs)):
            return False
        pairs = comparison.pairs
        return self._pairing.done < 1 and not (
            len(pairs.weight) and pairs.suffice(margin, 1 - stop.confidence)
        )

    def has_goal(self, stop: Stop) -> bool:
        return self._gate.margin is not None or self.own.has_goal(stop)

    def verdict(self, stop: Stop) -> Verdict | None:
        if (bar := self._bar(stop)) is None:
            return None
        if (side := self._comparison(stop).decision(bar)) == "undecided":
            return side
        return "pass" if (side == "above") == (self._gate.sign > 0) else "regression"

    def decision(self, stop: Stop) -> Decision | None:
        if (bar := self._bar(stop)) is None:
            return self.own.decision(stop)
        side = self._comparison(stop).decision(bar)
        if side == "undecided" or self._gate.margin is None:
            return side
        return "above" if self.verdict(stop) == "pass" else "below"

    def claims(self, stop: Stop) -> frozenset[str]:
        return self.own.claims(stop) if self._bar(stop) is None else super().claims(stop)

    def extreme_score(self, trial: Trial, high: bool) -> float | None:
        return self.own.extreme_score(trial, high)

    def change(self, stop: Stop) -> Interval[float | None]:
        """The subject's value less the baseline's. The bounds agree with the verdict."""
        comparison, bar = self._comparison(stop), self._bar(stop)
        value, low, high = comparison.change()
        if bar is not None and value is not None and not isinstance(comparison, ByGroups):
            side, edge = comparison.decision(bar), round(bar, 8)
            low = max(low, min(edge, value)) if side == "above" else low
            high = min(high, max(edge, value)) if side == "below" else high
        return Interval(value=value, low=low, high=high)

    def _group_changes(self, stop: Stop) -> dict[str, Interval[float | None]]:
        """Each group's change, found in the same way as that of their mean."""
        gate, pairing = self._gate, self._pairing
        if not (pairing and self._trials and gate.baseline.groups):
            return {}
        parts = pairing.by_group()
        if self._bar(stop) is not None:
            return {name: ByPairs(gate, part, stop).change() for name, part in parts.items()}
        variance = 0.0 if gate.deterministic else pairing.seen_run_variance()
        own, found = groups_of(self.own, stop), {}
        for name in parts.keys() & gate.baseline.groups.keys():
            new, old = (positions(*each[name], log=False) for each in (own, gate.baseline.groups))
            luck = parts[name].luck(variance)
            value, low, high = difference(new, with_luck(old, luck, stop.confidence))
            found[name] = Interval(value, max(low, -1.0), min(high, 1.0))
        return found

    def estimate(self, stop: Stop) -> Estimate:
        if not self._pairing:
            return self.own.estimate(self._own(stop))
        change = self.change(stop)
        low, high = max(change.low, -1.0), min(change.high, 1.0)
        return Estimate(value=change.value, low=low, high=high, width=high - low)

    def findings(self, stop: Stop) -> Findings:
        found = self.own.findings(self._own(stop))
        changes: dict[str, object] = {
            "change": (change := self.change(stop)),
            "summary": found.summary.compared(
                self._gate.baseline,
                changed_items(self._design, self._scores),
                change,
                self._group_changes(stop),
            ),
        }
        if self._pairing:
            changes["estimand"] = f"{found.estimand}, less that of {self._gate.baseline.name}"
        if (bar := self._bar(stop)) is not None:
            verdict, margins = self.verdict(stop), self._comparison(stop).margins()
            unit = POINTS if self._pairing else DOUBLINGS if self._gate.scale == "log" else PLAIN
            check = _margin_check(self._gate, -self._gate.sign * bar, margins, verdict, unit)
            changes["health"] = (*found.health, check)
            changes |= {"verdict": verdict, "decision": self.decision(stop)}
        return found.model_copy(update=changes)

    def bounded_findings(
        self, stop: Stop, cases: Sequence[Measure], withheld: str | None
    ) -> Findings:
        found = super().bounded_findings(stop, cases, withheld)
        return (
            found.model_copy(update={"verdict": found.verdict and "undecided"})
            if withheld
            else found
        )


def changed_items(design: Design, scores: dict[str, list[float]]) -> list[ItemChange]:
    """Each item that both sides ran, the largest changes first and falls before rises."""
    if not (design.gate and design.pool):
        return []
    before = defaultdict(list)
    for name, score in zip(design.gate.baseline.items, design.gate.baseline.scores, strict=True):
        if score is not None:
            before[name].append(score)
    found = [
        ItemChange(item=i.id, family=i.family, score=fmean(own), baseline=fmean(before[i.id]))
        for i in design.pool.items
        if (own := scores.get(i.id)) and i.id in before
    ]
    return sorted(found, key=lambda c: (-abs(c.score - c.baseline), c.score > c.baseline))


def _margin_check(
    gate: Gate, margin: float, margins: Margins, verdict: Verdict | None, unit: Unit
) -> Check:
    """What the baseline and the pool can show, which is known before any trial."""
    text = (
        f"The smallest margin that this baseline can show is about {unit(margins.smallest, 2)}: "
        "an equal subject would pass that half of the time."
    )
    if not margins.smallest:
        text = "Any margin can be shown, since a full run settles the question."
    if margins.with_more:
        each = zip(MORE_RUNS, margins.with_more, strict=True)
        more = ", and ".join(f"{unit.figure(value, 2)} with {runs} times" for runs, value in each)
        text += f" It would be {more} the runs of each item on both sides."
    tight = margin < margins.smallest and verdict == "undecided" and margins.smallest > 0
    if tight:
        often = (
            "could hardly ever pass" if margin < margins.smallest / 2 else "would mostly not pass"
        )
        text += (
            f" At {unit.asked(max(margin, 0))} an equal subject {often}, but a drop can still be "
            "caught."
        )
        text += " If a second run gives the same scores, set deterministic." * (
            bool(margins.with_more) and not gate.deterministic
        )
    return Check(name=MARGIN_CHECK, ok=not tight, message=text)


def gated(design: Design, measure: Measure) -> Measure:
    """The measure that answers for this design. It must not have seen a trial."""
    return Gated(measure, design, design.gate) if design.gate else measure
