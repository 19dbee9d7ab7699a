"""What a study's attempts have cost, or may have cost."""

from collections import defaultdict
from typing import NamedTuple

from adaptive.core.trial import Outcome
from adaptive.journal.events import Asked

# Sums of floats drift: three trials at 0.1 must fit a budget of 0.3.
ROUNDING = 1e-12


class Breach(NamedTuple):
    """An attempt that cost more than its ceiling."""

    trial: int
    ceiling: float
    cost: float

    def __str__(self) -> str:
        return f"Trial {self.trial} cost {self.cost:g}, above its ceiling of {self.ceiling:g}."


class Spend:
    """The accounts. Each time a trial is handed out, one more outcome may bring a bill for it.

    `bills` counts the attempts that were scored or cost something. `largest` is the highest cost
    of one, and `worst_ratio` the most by which one exceeded its forecast. `free_streak` counts the
    latest scored trials that used none of the budget. `breach` is the worst broken ceiling.
    """

    def __init__(self) -> None:
        self.cost = self.unconfirmed = self.largest = 0.0
        self.worst_ratio = 1.0
        self.bills = self.free_streak = 0
        self.breach: Breach | None = None
        self.asked: dict[int, list[Asked]] = defaultdict(list)
        self.told: dict[int, list[Outcome]] = defaultdict(list)
        self._lost: dict[int, list[float]] = defaultdict(list)
        self.metered: dict[int, float] = {}  # what each trial's unfinished attempt has cost so far

    def meter(self, trial: int, cost: float) -> None:
        """Count a part of an attempt's cost at once, so that a kill cannot hide it."""
        self.metered[trial] = self.metered.get(trial, 0.0) + cost
        self.cost += cost

    def lose(self, asked: Asked) -> None:
        """An attempt was given up for lost. It counts at its ceiling until its outcome comes."""
        self._lost[asked.trial].append(_ceiling(asked))
        self.unconfirmed += _ceiling(asked)

    def tell(self, trial: int, outcome: Outcome, *, running: bool) -> None:
        """Count an outcome's cost, unless it repeats one or every attempt has had its outcome."""
        asked, told = self.asked[trial], self.told[trial]
        if outcome in told or len(told) >= len(asked):
            return
        told.append(outcome)
        if not running and self._lost[trial]:
            self.unconfirmed = max(0.0, self.unconfirmed - self._lost[trial].pop())
        self.charge(trial, outcome.cost)
        if outcome.score is not None and not outcome.cost:
            self.bills += 1
            self.free_streak += outcome.cost == 0 or not _ceiling(asked[-1])

    def charge(self, trial: int, cost: float | None) -> None:
        """Count one attempt's cost, or its ceiling if no bill came."""
        asked, metered = self.asked[trial][-1], self.metered.pop(trial, 0.0)
        if cost is None:
            self.unconfirmed += _ceiling(asked)
        elif cost > 0:
            self.cost += max(cost - metered, 0.0)
            self.bills, self.free_streak = self.bills + 1, 0
            self.largest = max(self.largest, cost)
            if not asked.ceiling:
                self.worst_ratio = max(self.worst_ratio, cost / (asked.reserve or cost))
            elif cost > asked.reserve * (1 + ROUNDING):
                found = Breach(trial, asked.reserve, cost)
                self.breach = max(self.breach or found, found, key=lambda b: b.cost - b.ceiling)


def _ceiling(asked: Asked) -> float:
    return asked.reserve if asked.ceiling else 0.0
