"""An end of the axis where the subject gives no scorable reply."""

import math
from typing import NamedTuple

from adaptive.core.pool import Item
from adaptive.core.trial import Outcome
from adaptive.stats.threshold.line import Line

_FLAGGED = 2  # errors beyond every scored trial that make an end suspect, unless they are outages
_RESOLUTION = 1 / 256  # of the axis's span: eight halvings


class CensoredEnds:
    """Bisects towards the point where refusals, crashes or a full context window begin.

    An error does not move the posterior, so a strategy would ask the same point for ever, although
    the threshold may lie where replies can be scored. Where the estimate lies among the scored
    positions, the last of those takes the place of the choice. Otherwise, once the bisection has no
    room left, the strategy's choice stands, and a run of errors ends the study with its cause.
    """

    def __init__(self, line: Line) -> None:
        self._line = line
        self._scored: list[float] = []  # the lowest and the highest position with a score
        self._flagged: list[float] = []

    def told(self, position: float, outcome: Outcome) -> None:
        if outcome.score is not None:
            known = [*self._scored, position]
            self._scored = [min(known), max(known)]
        elif outcome.flag in ("cut_off", "refused") or not outcome.ignorable:
            self._flagged.append(position)

    def instead_of(self, position: float, estimate: float) -> float:
        """The position to ask: this one, unless it lies in an end that has given only errors."""
        line = self._line
        for side in (1, -1):
            last = max((side * each for each in self._scored), default=None)
            last = min(side * line.low, side * line.high) if last is None else last
            beyond = [side * each for each in self._flagged if side * each > last]
            if len(beyond) >= _FLAGGED and side * position >= (first := min(beyond)):
                if self._scored and side * estimate < last:
                    return side * last
                middle = side * line.position(line.asked(side * (last + first) / 2))
                if last < middle < first and first - last > _RESOLUTION * line.span:
                    return side * middle
        return position


class Scored(NamedTuple):
    position: float
    score: float
    item: Item | None


class MonotoneImputation:
    """Holds back the imputed scores that a falling curve rules out.

    An error is imputed as a pass, or a failure, to bound what it may hide. But a pass beyond the
    hardest real score only contradicts the failures before it, since success cannot rise there,
    and the fit would go flat. It waits until a real score lies as far out. So does a failure short
    of the easiest real score.
    """

    def __init__(self) -> None:
        self._easiest, self._hardest = math.inf, -math.inf
        self._waiting: list[Scored] = []

    def admitted(self, trial: Scored, *, imputed: bool) -> list[Scored]:
        """The scores that count from now on, given this one."""
        if imputed:
            self._waiting.append(trial)
        else:
            self._easiest = min(self._easiest, trial.position)
            self._hardest = max(self._hardest, trial.position)
        due = [each for each in self._waiting if self._possible(each)]
        self._waiting = [each for each in self._waiting if not self._possible(each)]
        return due if imputed else [trial, *due]

    def _possible(self, trial: Scored) -> bool:
        return trial.position <= self._hardest if trial.score else trial.position >= self._easiest
