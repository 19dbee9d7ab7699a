"""What only a study of a surface reports."""

from typing import Literal

from adaptive.core.frozen import Context
from adaptive.core.result import Result, Summary
from adaptive.stats.surface.absence import NeverSeen
from adaptive.stats.surface.curves import CurveFeatures
from adaptive.stats.surface.effects import NEGLIGIBLE, Effect, Interaction
from adaptive.stats.surface.hypotheses import HypothesisScore
from adaptive.stats.surface.peaks import PeakEstimate
from adaptive.stats.surface.slices import ContourRows

Verdict = Literal["matters", "no effect", "not seen"]


class TestedEffect(Effect):
    """An axis's effect, and whether the trials show that the axis matters."""

    verdict: Verdict


class SurfaceSummary(Summary):
    """`curves` has the line along each ordered axis that goes `through` one context."""

    kind: Literal["surface"] = "surface"
    through: Context
    model: str
    curves: dict[str, CurveFeatures]
    effects: tuple[TestedEffect, ...]
    interactions: tuple[Interaction, ...]
    scores: tuple[HypothesisScore, ...]
    never_seen: tuple[NeverSeen, ...]
    contour: ContourRows | None = None
    peak: PeakEstimate | None = None

    def by_swing(self) -> list[str]:
        """The axes' names, from the largest effect to the smallest."""
        return [e.axis for e in sorted(self.effects, key=lambda effect: -effect.swing.value)]


def summary_of(result: Result) -> SurfaceSummary:
    assert isinstance(result.summary, SurfaceSummary)
    return result.summary


def verdict(effect: Effect, without: HypothesisScore | None) -> Verdict:
    """Whether an axis "matters", has "no effect", or has an effect that was "not seen".

    Trials gather where the probability is near the level, and there a model without an axis can
    predict nearly as well. So the held-out score is not the only evidence that counts.
    """
    if effect.most < NEGLIGIBLE:
        return "no effect"
    needed = without is not None and without.difference < -max(2 * without.error, 2)
    return "matters" if needed or effect.swing.low > NEGLIGIBLE / 2 else "not seen"
