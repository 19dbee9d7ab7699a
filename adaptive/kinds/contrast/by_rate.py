"""Compares success rates, overall or band by band. It assumes nothing about the curves."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from adaptive.arms.levels import Arms
from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.interval import Interval
from adaptive.core.limits import MAX_CONTRAST_BANDS
from adaptive.core.result import Prediction
from adaptive.core.trial import Outcome, Trial
from adaptive.kinds.contrast.paired import Paired
from adaptive.kinds.contrast.rates import Pairs, largest
from adaptive.kinds.contrast.settings import ContrastSettings
from adaptive.kinds.contrast.summary import Arm, Band, Found
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Request
from adaptive.kinds.simulated import SO_FAR, Guess, SimulatedSubject
from adaptive.stats.rates import proportion
from adaptive.stats.strata import Strata


def describe(
    strata: Strata,
    axes: Sequence[Axis],
    pairs: Mapping[int, Pairs],
    gaps: Sequence[Interval[float | None]],
) -> list[Band]:
    """One row for each band."""
    single = len(axes) == 1 and axes[0].numeric
    return [
        Band(
            label=strata.label(index),
            at=float(strata.middle(index)[axes[0].name]) if single else None,
            pairs=band.count,
            first=band.totals[0] / band.count if band.count else None,
            second=band.totals[1] / band.count if band.count else None,
            gap=gap.value,
            low=gap.low,
            high=gap.high,
        )
        for (index, band), gap in zip(pairs.items(), gaps, strict=True)
    ]


def rate_arm(name: str, total: float, count: int, confidence: float, inflation: float = 1.0) -> Arm:
    value, low, high = proportion(total / inflation, count / inflation, confidence)
    return Arm(name=name, trials=count, value=value, low=low, high=high)


class ByRate(Paired):
    decision_basis = "proved"

    def __init__(self, design: Design, target: ContrastSettings, arms: Arms) -> None:
        super().__init__(design, target, arms)
        self._strata = Strata(arms.others, target.bands)
        self._whole = target.quantity == "rate"
        self._item_bands = np.array([self._band(item.context) for item in self.items], int)
        count = 1 if self._whole else self._strata.count
        bands = np.unique(self._item_bands).tolist() if self.items else range(count)
        if len(bands) > MAX_CONTRAST_BANDS:
            raise InputError(
                f"the axes make {len(bands):,} bands, and a curve may have {MAX_CONTRAST_BANDS}: "
                'give fewer bands, or set quantity to "rate"'
            )
        self._pairs = {band: Pairs() for band in bands}
        self._halves: dict[Hashable, tuple[int, float | None]] = {}
        self._counted: set[str] = set()

    def _band(self, context: Context) -> int:
        return 0 if self._whole else self._strata.index(context)

    def read(self, trial: Trial, outcome: Outcome) -> None:
        key, arm = self.key(trial), self.arms.of(trial)
        other, score = self._halves.pop(key, (arm, None))
        if other == arm:
            self._halves[key] = arm, outcome.score
        elif score is not None and outcome.score is not None:
            band = self._pairs.get(self._band(trial.context))
            if band and not (trial.item and trial.item.id in self._counted):
                self._counted.update([trial.item.id] if trial.item else [])
                band.add(*((score, outcome.score) if arm else (outcome.score, score)))

    def _gaps(self, confidence: float) -> list[Interval[float | None]]:
        alpha = (1 - confidence) / len(self._pairs)
        return [band.sequential(alpha) for band in self._pairs.values()]

    def next_pair(self, request: Request, fresh: NDArray[np.bool_] | None) -> Choice | None:
        """The band whose gap may be largest: it can show a difference, or it bars the margin."""
        rng, gaps = request.rng, self._gaps(request.stop.confidence)
        running = [self._band(trial.context) for trial in self.unread]
        left = set(self._pairs if fresh is None else self._item_bands[fresh].tolist())
        reach = {}
        for (band, pairs), gap in zip(self._pairs.items(), gaps, strict=True):
            if band in left:
                size, coming = abs(gap.value or 0.0), running.count(band) / 2
                uncertainty = max(gap.high, -gap.low) - size
                reach[band] = (
                    size + uncertainty * ((pairs.count + 1) / (pairs.count + 1 + coming)) ** 0.5
                )
                reach[band] += 1 / (1 + pairs.count + coming)  # no band waits for ever on a tie
        band = max(reach, key=reach.__getitem__)
        if fresh is not None:
            item = int(rng.choice(np.flatnonzero(fresh & (self._item_bands == band))))
            return Choice(self.design.checked(self.items[item].context), item)
        stratum = int(rng.integers(self._strata.count)) if self._whole else band
        return Choice(self._strata.draw(stratum, rng))

    def span(self, confidence: float) -> Interval[float | None]:
        gaps = self._gaps(confidence)
        return gaps[0] if self._whole else largest(gaps)

    def found(self, confidence: float) -> Found:
        count, names = sum(band.count for band in self._pairs.values()), self.arms.names
        if self._whole:
            sides = zip(names, self._pairs[0].totals, strict=True)
            arms = [rate_arm(name, total, count, confidence) for name, total in sides]
            return Found(self.span(confidence), count, arms)
        arms = [Arm.unmeasured(name, n) for name, n in zip(names, self.scored, strict=True)]
        bands = describe(self._strata, self.arms.others, self._pairs, self._gaps(confidence))
        return Found(self.span(confidence), count, arms, bands)

    def subject(self, guess: Guess, rng: np.random.Generator) -> SimulatedSubject | None:
        """Draws whole pairs from a Pólya urn for each band, since matched trials are alike."""
        if guess != Guess() or not any(band.count for band in self._pairs.values()):
            return None
        urns = {index: list(band.scores) for index, band in self._pairs.items()}
        drawn: dict[Hashable, tuple[float, float]] = {}

        def score(trial: Trial) -> float:
            if (key := self.key(trial)) not in drawn:
                urn = urns[self._band(trial.context)]
                place = rng.integers(len(urn) + 1)  # the one further place is any pair at all
                drawn[key] = urn[place] if place < len(urn) else tuple(rng.integers(2, size=2))
                urn.append(drawn[key])
            return float(drawn[key][self.arms.of(trial)])

        return SimulatedSubject(score, like=SO_FAR)

    def predict(self, context: Context, confidence: float) -> Prediction:
        """An arm's success rate over the band that holds the context."""
        band = self._pairs.get(self._band(context)) or Pairs()
        arm = self.arms.levels.index(context[self.arms.name])
        p, low, high = proportion(band.totals[arm], band.count, confidence)
        return Prediction(value=0.5 if p is None else p, low=low, high=high, extrapolated=p is None)
