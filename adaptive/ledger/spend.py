"""What a study's attempts have cost, or may have cost."""

from collections import defaultdict
from typing import NamedTuple

from adaptive.journal.events import Asked, Told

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
        self.cost = self.largest = 0.0
        self.worst_ratio = 1.0
        self.bills = self.free_streak = 0
        self.breach: Breach | None = None
        self.asked: dict[int, list[Asked]] = defaultdict(list)
        self.metered: dict[int, float] = {}  # what each trial's unfinished attempt has cost so far
        self._told: dict[int, list[Told]] = defaultdict(list)
        self._lost: dict[int, list[float | None]] = defaultdict(list)
        self._orphans: dict[int, int] = defaultdict(int)  # attempts whose nameless holder vanished
        self._unbilled, self._unforecast = 0.0, 0

    @property
    def unconfirmed(self) -> float:
        """What the attempts with no bill may have cost."""
        return self._unbilled + self._unforecast * self.cost / max(self.bills, 1)

    def start(self, asked: Asked) -> None:
        self.metered.pop(asked.trial, None)
        self.asked[asked.trial].append(asked)

    def meter(self, trial: int, cost: float) -> None:
        """Count a part of an attempt's cost at once, so that a kill cannot hide it."""
        self.metered[trial] = self.metered.get(trial, 0.0) + cost
        self.cost += cost

    def lose(self, asked: Asked, at: float) -> None:
        """Until its outcome comes, a lost attempt counts at its ceiling, forecast or mean bill."""
        worth = asked.reserve if asked.ceiling else asked.declared or asked.reserve or None
        if worth is None:
            self._unforecast += 1
        else:
            worth = max(worth - self.metered.get(asked.trial, 0.0), 0.0)
            self._unbilled += worth
        self._lost[asked.trial].append(worth)
        until = asked.lease_until
        self._orphans[asked.trial] += until is None or (until <= at and not asked.worker)

    def _find(self, trial: int) -> None:
        """A lost attempt's outcome has come."""
        if (worth := self._lost[trial].pop()) is None:
            self._unforecast -= 1
        else:
            self._unbilled = max(0.0, self._unbilled - worth)

    def told(self, trial: int) -> list[Told]:
        """The outcomes of a trial's runs, whether or not they count."""
        return list(self._told[trial])

    def is_earlier_worker(self, told: Told) -> bool:
        """Whether the outcome is from a worker who had the trial before its present one."""
        *earlier, last = (asked.worker for asked in self.asked[told.trial])
        return told.worker not in (None, last) and told.worker in earlier

    def is_repeat(self, told: Told) -> bool:
        """Whether this was told before, and is not another attempt's equal outcome."""
        asked, before = self.asked[told.trial], self._told[told.trial]
        if told.request and any(told.request == each.request for each in before):
            return True
        if all(each.outcome != told.outcome for each in before):
            return False
        if held := sum(told.worker is not None and told.worker == each.worker for each in asked):
            return held <= sum(told.worker == each.worker for each in before)
        return len(asked) - self._orphans[told.trial] <= len(before)

    def tell(self, told: Told, *, of_running: bool) -> None:
        """Count an outcome's cost, unless it repeats or only corrects one that was counted."""
        asked, before, outcome = self.asked[told.trial], self._told[told.trial], told.outcome
        if self.is_repeat(told):
            return
        if len(before) >= len(asked):
            if twin := _nameless_twin(before):  # it was a repeat after all, and this is the other
                before.remove(twin)
                self.cost -= twin.outcome.cost or 0.0
            elif not _is_another_run(told, before):
                return
        before.append(told)
        if not of_running and self._lost[told.trial]:
            self._find(told.trial)
        self.charge(told.trial, outcome.cost)
        if outcome.score is not None and not outcome.cost:
            self.bills += 1
            self.free_streak += outcome.cost == 0 or not _ceiling(asked[-1])

    def charge(self, trial: int, cost: float | None) -> None:
        """Count one attempt's cost, or its ceiling if no bill came."""
        asked, metered = self.asked[trial][-1], self.metered.pop(trial, 0.0)
        if cost is None:
            self._unbilled += _ceiling(asked)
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


def _nameless_twin(tells: list[Told]) -> Told | None:
    """An outcome that names no worker and equals an earlier one."""
    outcomes = [told.outcome for told in tells]
    twins = (t for n, t in enumerate(tells) if not t.worker and t.outcome in outcomes[:n])
    return next(twins, None)


def _is_another_run(told: Told, before: list[Told]) -> bool:
    """With every attempt accounted for: a first score, or an outcome with data of its own."""
    new, old = told.outcome, [each.outcome for each in before]
    first_score = new.score is not None and all(each.score is None for each in old)
    return first_score or (new.data is not None and all(each.data != new.data for each in old))
