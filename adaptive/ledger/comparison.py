"""The two ways to compare a study with its baseline: by their intervals, or run by run.

Each gives the change with its bounds, and tests it against a bar after any number of trials.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from adaptive.core.gate import Gate
from adaptive.core.interval import Interval
from adaptive.core.result import Decision
from adaptive.core.stop import Stop
from adaptive.kinds.abilities import luck_of
from adaptive.kinds.protocol import Measure
from adaptive.ledger.pairing import Pairing
from adaptive.stats.betting import SequentialTest
from adaptive.stats.difference import difference, positions, with_luck
from adaptive.stats.paired import smallest_margin

# After n trials, each of the study's bounds may err this many times ln(e + n) less often than the
# gate. Calibrated on a normal mean at the margin, with `python -m benchmarks.tracking boundary`.
LOOKS = 12.0
# A gate gives up once the study's interval is this share of what no trial can narrow. Endless
# trials would then narrow the change by only a tenth more.
FUTILE = 0.5
# The far tails of an interval from fewer trials are its prior's, or a poor normal approximation.
# Chosen by hand. A smaller suite is decided once all of it has run.
FIRST_LOOK = 20
# A verdict is within reach if a value in the interval at this confidence would give it.
_HOPE = 0.99
_TIE = 1e-9  # a change this near to the bar has reached it
_SIDES: tuple[Decision, ...] = ("above", "below")
MORE_RUNS = (2, 4)  # the multiples of the runs for which the smallest margin is also given


class Margins(NamedTuple):
    """The smallest margin that can be shown, and what each of `MORE_RUNS` would give."""

    smallest: float
    with_more: tuple[float, ...] = ()


class ByIntervals:
    """Combines the two intervals and the luck of both runs by MOVER, for any kind of result.

    The baseline is looked at once, so its interval is taken as it is. With `sequential`, the
    study's own is taken at a stricter confidence, since it is looked at after every trial.
    """

    def __init__(
        self, gate: Gate, measure: Measure, pairing: Pairing | None, trials: int, stop: Stop
    ) -> None:
        self._gate, self._measure, self._trials = gate, measure, trials
        self._alpha, self._log = 1 - stop.confidence, gate.scale == "log"
        self._pairing, self._sequential = pairing, gate.margin is not None

    def _own(self, confidence: float) -> Interval[float | None]:
        return positions(*self._measure.estimate(Stop(confidence=confidence)), log=self._log)

    def _luck(self) -> float:
        if self._gate.deterministic:
            return 0.0
        if self._pairing:
            return self._pairing.luck(self._pairing.seen_run_variance())
        return self._gate.baseline.luck + self._own_luck()

    def _own_luck(self) -> float:
        """The subject is taken to be like the baseline until it has shown otherwise."""
        return luck_of(self._measure) if self._trials >= FIRST_LOOK else self._gate.baseline.luck

    def floor(self, runs: int = 1) -> Interval[float | None]:
        """The baseline's interval with the luck of both runs: what no trial can narrow."""
        plain = positions(*self._gate.baseline, log=self._log)
        return with_luck(plain, self._luck() / runs, 1 - self._alpha)

    def change(self) -> Interval[float | None]:
        if not self._trials:
            return Interval(None, -math.inf, math.inf)
        tail = self._alpha / 2
        if self._sequential:
            tail = min(self._alpha / (LOOKS * math.log(math.e + self._trials)), 0.25)
        own = self._own(1 - 2 * tail)
        change = difference(own, self.floor())
        early = self._sequential and self._trials < FIRST_LOOK and own.high > own.low
        return Interval(change.value, -math.inf, math.inf) if early else change

    def decision(self, bar: float) -> Decision:
        return _against(self.change(), bar)

    def near(self, bar: float) -> bool:
        """Whether the bar is in the change's interval even with no allowance for repeated looks.

        If not, what holds the verdict back is the study's own interval, which trials can narrow.
        """
        return _against(difference(self._own(1 - self._alpha), self.floor()), bar) == "undecided"

    def within_reach(self, bar: float) -> bool:
        if self._trials < FIRST_LOOK:
            return True
        own, floor = self._own(_HOPE), self.floor()
        return own.high - floor.high >= bar or own.low - floor.low < bar

    def margins(self) -> Margins:
        def arm(runs: int) -> float:
            value, low, high = self.floor(runs)
            return high - (value or 0) if self._gate.sign > 0 else (value or 0) - low

        if not self._luck():
            tail = self._alpha / (LOOKS * math.log(math.e + 10 * FIRST_LOOK))
            own = FUTILE * float(ndtri(tail) / ndtri(self._alpha / 2))
            return Margins(arm(1) * math.hypot(1, own))
        return Margins(arm(1), tuple(map(arm, MORE_RUNS)))


@dataclass(frozen=True)
class _Cautious(SequentialTest):
    """Each bet is made on the reading of the baseline's errors that is the worst for it."""

    lowest: SequentialTest
    highest: SequentialTest

    def evidence(self, bar: float, side: int) -> float:
        return (self.lowest if side > 0 else self.highest).evidence(bar, side)


class ByPairs:
    """Bets on the differences between runs of the same items. Any stopping time is allowed for.

    A deterministic pair of subjects differ as their full runs do, so each run that is made leaves
    less unknown. That does not apply to a baseline that ran only a sample.
    """

    def __init__(self, gate: Gate, pairing: Pairing, stop: Stop) -> None:
        self._gate, self._pairing, self._alpha = gate, pairing, 1 - stop.confidence
        self._exact = gate.deterministic and not gate.baseline.chosen
        self.pairs = pairing.pairs()
        leans = (1, -1) if None in gate.baseline.scores else (0,)
        tests = [
            pairing.steps(lean)
            if self._exact
            else replace(pairing.pairs(lean), last=pairing.done == 1)
            for lean in leans
        ]
        self._test = _Cautious(tests[0], tests[-1])

    def change(self) -> Interval[float | None]:
        least, most = self._pairing.certain() if self._exact else (-1.0, 1.0)
        low, high = np.clip(self._test.bounds(self._alpha / 2), least, most).tolist()
        if most - least < _TIE:
            low = high = least
        value = min(max(self.pairs.mean, low), high) if len(self.pairs.weight) else None
        return Interval(value, low, high)

    def decision(self, bar: float, among: int = 1) -> Decision:
        """The error rate is shared `among` so many comparisons."""
        if self._exact:
            certain = _against(Interval(None, *self._pairing.certain()), bar)
            if certain != "undecided":
                return certain
        return self._test.decision(bar, self._alpha / among)

    def within_reach(self, bar: float) -> bool:
        pairing = self._pairing
        return (done := pairing.done) < 1 and (
            self._exact
            or self.pairs.might_decide(bar, self._alpha, pairing.final, done, pairing.gain)
        )

    def margins(self) -> Margins:
        if self._exact:
            return Margins(0.0)
        pairing = self._pairing
        variance = min(pairing.pair_variance(pairing.run_variance), 1.0)
        smallest, *more = (
            smallest_margin(np.tile(pairing.final, runs), variance, self._alpha)
            if not self._gate.baseline.clusters
            else smallest_margin(pairing.final, variance / runs, self._alpha)
            for runs in (1, *MORE_RUNS)
        )
        return Margins(smallest, tuple(more))


class ByGroups(ByPairs):
    """The margin holds for each group, while the change is still that of their mean.

    A pass needs every group to pass, which is an intersection-union test and needs no correction
    (Berger, 1982). Any one group makes a regression, so those tests share the error rate.
    """

    def __init__(self, gate: Gate, pairing: Pairing, stop: Stop) -> None:
        super().__init__(gate, pairing, stop)
        self._parts = [ByPairs(gate, part, stop) for part in pairing.by_group().values()]
        self._good, self._bad = _SIDES[:: gate.sign]

    def decision(self, bar: float, among: int = 1) -> Decision:
        if any(part.decision(bar, among * len(self._parts)) == self._bad for part in self._parts):
            return self._bad
        passed = all(part.decision(bar, among) == self._good for part in self._parts)
        return self._good if passed else "undecided"

    def within_reach(self, bar: float) -> bool:
        return any(p.decision(bar) != self._good and p.within_reach(bar) for p in self._parts)

    def margins(self) -> Margins:
        return max(part.margins() for part in self._parts)


def _against(change: Interval[float | None], bar: float) -> Decision:
    return "above" if change.low >= bar else "below" if change.high < bar else "undecided"
