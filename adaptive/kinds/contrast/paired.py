"""Gives both arms the same items, and reads their outcomes in the order asked."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from adaptive.arms.levels import Arms
from adaptive.core.errors import InputError
from adaptive.core.interval import Interval
from adaptive.core.result import Estimate, Findings
from adaptive.core.stop import Stop, StopReason
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.contrast.settings import ContrastSettings
from adaptive.kinds.contrast.summary import Asked, ContrastSummary, Found, conclude, verdict
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Measure, Request
from adaptive.stats.hull import hull

_ESTIMANDS = {
    "threshold": "the threshold of {} against that of {}",
    "curve": "the largest gap in success rate between {} and {}, over the bands of the axes",
    "rate": "the success rate of {} minus that of {}",
}


class Paired(Measure):
    """Trials come in pairs that share a context, a seed and, with a pool, an item.

    The order in which trials finish can depend on their outcomes, so it is never used. A pool's
    item makes one pair at most, since its repeats are not fresh draws.
    """

    def __init__(self, design: Design, target: ContrastSettings, arms: Arms) -> None:
        self.design, self.target, self.arms = design, target, arms
        self.items = design.pool.items if design.pool else ()
        self.unread: deque[Trial] = deque()
        self.scored = [0, 0]
        self._index = {item.id: index for index, item in enumerate(self.items)}
        self._unused = np.ones(len(self.items), bool)
        self._outcomes: dict[int, Outcome] = {}
        self._unpaired: Trial | None = None
        self._pairs_asked = 0

    def key(self, trial: Trial) -> Hashable:
        """What the two trials of a pair share."""
        if trial.item:
            return trial.item.id
        return trial.seed, *(trial.context[axis.name] for axis in self.arms.others)

    def _enter(self, trial: Trial) -> None:
        self.unread.append(trial)
        if trial.item:
            self._unused[self._index[trial.item.id]] = False
        self.started(trial)

    def asked(self, trial: Trial) -> None:
        self._enter(trial)
        self._pairs_asked += self._unpaired is None
        self._unpaired = None if self._unpaired else trial

    def added(self, trial: Trial, outcome: Outcome) -> None:
        self._enter(trial)
        self.told(trial, outcome)

    def told(self, trial: Trial, outcome: Outcome) -> None:
        self.arms.bill(trial, outcome)
        self._outcomes[trial.id] = outcome
        while self.unread and self.unread[0].id in self._outcomes:
            trial = self.unread.popleft()
            outcome = self._outcomes.pop(trial.id)
            self.scored[self.arms.of(trial)] += outcome.score is not None
            self.read(trial, outcome)

    def choose(self, request: Request) -> Choice | None:
        if first := self._unpaired:
            item = self._index[first.item.id] if first.item else None
            choice: Choice | None = Choice(first.context, item, seed=first.seed)
            arm = 1 - self.arms.of(first)
        else:
            fresh = None if request.available is None else request.available & self._unused
            choice = self.next_pair(request, fresh) if fresh is None or fresh.any() else None
            arm = self._pairs_asked % 2  # the arms take turns to go first
        if choice is None:
            return None
        context = {**choice.context, self.arms.name: self.arms.levels[arm]}
        cost = self.arms.cost(context, None if choice.item is None else self.items[choice.item])
        return Choice(context, choice.item, cost, choice.seed)

    def finished(self, stop: Stop, pending: int) -> StopReason | None:
        limits = (self.target.margin, stop.width, stop.max_trials, stop.max_cost, stop.max_seconds)
        if stop.above is not None:
            raise InputError("a contrast takes no stop.above: give the target a margin")
        if not self.items and all(limit is None for limit in limits):
            raise InputError(
                "equal arms would be compared for ever: give a margin, a width or a budget"
            )
        if self._unpaired or not all(self.scored):
            return None
        span = self.span(stop.confidence)
        if stop.width is not None:
            if span.high - span.low <= stop.width:
                return "precision"
        elif verdict(span, self.target.margin) != "undecided":
            return "decided"
        return "out_of_range" if self.out_of_range(stop) else None

    def has_goal(self, stop: Stop) -> bool:
        return bool(self.items or self.target.margin or stop.width)

    def claims(self, stop: Stop) -> frozenset[str]:
        if self.target.quantity == "threshold":  # its arms' curves are slow, and claim nothing
            return Found(self.span(stop.confidence), 0, ()).claims(self.target.margin)
        return self.found(stop.confidence).claims(self.target.margin)

    def extreme_score(self, trial: Trial, high: bool) -> float:
        """The difference moves furthest when one arm's errors pass and the other's fail."""
        return float(high != bool(self.arms.of(trial)))

    def estimate(self, stop: Stop) -> Estimate:
        """The difference; for thresholds on a log axis, the ratio."""
        value, low, high = self.span(stop.confidence)
        width = high - low
        if self.target.quantity == "threshold" and (axis := self.arms.line):
            low, high = axis.value(low), axis.value(high)
            value = None if value is None else axis.value(value)
        return Estimate(value=value, low=low, high=high, width=width if width >= 0 else math.inf)

    def findings(self, stop: Stop) -> Findings:
        return self.bounded_findings(stop, (), None)

    def bounded_findings(
        self, stop: Stop, cases: Sequence[Measure], withheld: str | None
    ) -> Findings:
        target = self.target
        asked = Asked(target.question, target.quantity, target.margin, stop.confidence, True)
        found = hull(*(m.found(stop.confidence) for m in (self, *cases) if isinstance(m, Paired)))
        summary = conclude(asked, found, self.arms.line, withheld, self.decision_basis)
        return Findings(
            estimand=_ESTIMANDS[target.quantity].format(*self.arms.names),
            summary=ContrastSummary(**dict(summary)),
        )

    def out_of_range(self, stop: Stop) -> bool:
        """Whether more trials cannot settle the question."""
        return False

    def started(self, trial: Trial) -> None:
        """A trial was handed out or added."""

    @abstractmethod
    def read(self, trial: Trial, outcome: Outcome) -> None:
        """A trial has finished, and so has every earlier one."""

    @abstractmethod
    def next_pair(self, request: Request, fresh: NDArray[np.bool_] | None) -> Choice | None:
        """Where the next pair goes. `fresh` marks the pool's items that may be used."""

    @abstractmethod
    def span(self, confidence: float) -> Interval[float | None]:
        """The difference, with bounds that hold at every look."""

    @abstractmethod
    def found(self, confidence: float) -> Found:
        """The `span`, and all that is reported with it."""
