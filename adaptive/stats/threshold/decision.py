"""Is the threshold beyond a given position? A test that assumes only a monotone curve."""

import math
from collections.abc import Sequence
from typing import Literal

from adaptive.core.trial import Outcome, Trial
from adaptive.stats.betting import Bet


class SequentialTest:
    """If the threshold is not beyond `position`, success there or further on is at most `level`.

    So each such trial is a fair bet against that claim, and likewise on the other side. Each side
    has half of the error rate. Trials count in the order asked: the order in which they finish
    can depend on their outcomes. An item counts once, since its repeats are not fresh draws.

    The verdict is that of the side whose evidence last rose past the bound. So errors that were
    imputed at an extreme, such as those of an outage, can be outweighed by later trials.
    """

    def __init__(self, position: float, level: float, confidence: float) -> None:
        self._position = position
        self._bar = math.log(2 / (1 - confidence))
        self._harder, self._easier = Bet(level), Bet(1 - level)
        self._read = 0
        self._seen: set[str] = set()
        self._verdict: Literal["harder", "easier"] | None = None

    def verdict(
        self, asked: Sequence[tuple[Trial, float]], outcomes: dict[int, Outcome]
    ) -> Literal["harder", "easier"] | None:
        """On which side of the position the threshold has been shown to lie, if any."""
        while self._read < len(asked):
            trial, position = asked[self._read]
            if trial.id not in outcomes:
                break
            self._read += 1
            score = outcomes[trial.id].score
            if score is not None and not (trial.item and trial.item.id in self._seen):
                if trial.item:
                    self._seen.add(trial.item.id)
                self._bet(position, score)
        return self._verdict

    def _bet(self, position: float, score: float) -> None:
        if position >= self._position and self._crosses(self._harder, score):
            self._verdict = "harder"
        if position <= self._position and self._crosses(self._easier, 1 - score):
            self._verdict = "easier"

    def _crosses(self, bet: Bet, score: float) -> bool:
        before = bet.log_evidence
        bet.update(score)
        return before < self._bar <= bet.log_evidence
