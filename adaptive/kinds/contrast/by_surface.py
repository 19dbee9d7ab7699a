"""Draws the verdict on two surfaces, from their studies or from tables with several axes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from adaptive.arms.frames import frame
from adaptive.core.errors import InputError
from adaptive.core.identity import Identity
from adaptive.core.interval import Interval
from adaptive.core.stop import Stop
from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.kinds.contrast.summary import Arm, Contrasted, Quantity, claims, conclude
from adaptive.kinds.contrast.surface_summary import SurfaceGaps
from adaptive.kinds.contrast.surfaces import SurfacePair
from adaptive.kinds.contrast.target import check_margin
from adaptive.kinds.protocol import Measure
from adaptive.ledger.sensitivity import why_undecided
from adaptive.readers import SourceTable, recorded
from adaptive.readers.roles import ROLES
from adaptive.stats.hull import hull
from adaptive.study.study import Study


def is_surface(study: Study) -> bool:
    """Whether a study is about more than the threshold of one axis."""
    several = len(study.design.axes) > 1 or study.design.aim.kind != "threshold"
    return several and isinstance(study.measure, SurfaceMeasure)


def frame_of(identity: Identity, study: Study) -> dict[str, dict[str, Any]]:
    """A surface's target only steers its trials, and its axes may come in any order."""
    found = frame(identity, study.design)
    found["task"]["axes"].sort(key=lambda axis: axis["name"])
    del found["metric"]["target"]
    return found


def table_study(
    table: SourceTable,
    axes: Sequence[str],
    *,
    score: str | None,
    item: str | None,
    log: bool,
    level: float,
    ignore_errors: Sequence[str],
) -> Study:
    """`axes` names columns, each with any traits, as in "tokens:log"."""
    chosen = {ROLES["score"][0]: score, ROLES["task"][0]: item}
    own = {ours: table.values(theirs) for ours, theirs in chosen.items() if theirs}
    table = replace(table, columns={**table.columns, **own})
    stop = Stop(ignore_errors=tuple(ignore_errors))
    traits = recorded.parse_axes(table, axes)
    if log:
        next(iter(traits.values())).setdefault("scale", "log")
    return Study.of(recorded.trials_of(table, traits, {}), stop, level=level)


def compare_surfaces(
    studies: Sequence[Study],
    names: Sequence[str],
    *,
    quantity: Quantity | None,
    margin: float | None,
    confidence: float,
    sequential: bool,
    **asked: Any,
) -> tuple[Contrasted, SurfaceGaps]:
    """The verdict is on the largest gap, or on the first study's own threshold."""
    designs, results = [study.design for study in studies], [study.result() for study in studies]
    quantity = quantity or ("threshold" if results[0].target == "threshold" else "curve")
    if quantity == "rate":
        raise InputError('surfaces are compared by "curve" or by "threshold", not by "rate"')
    check_margin(margin, quantity)
    for name, result in zip(names, results, strict=True):
        if not result.trials:
            raise InputError(f"{name} has no scored trial yet")
    axis = next(axis for axis in designs[0].axes if axis.name == results[0].axis)
    if quantity == "threshold" and not axis.numeric:
        raise InputError(f"{axis.name} has no numbers, so compare the curve, not the threshold")
    arms = [Arm.unmeasured(name, r.trials) for name, r in zip(names, results, strict=True)]

    def judged(measures: Sequence[Measure]) -> tuple[Interval[Any], frozenset[str], SurfaceGaps]:
        surfaces = [measure for measure in measures if isinstance(measure, SurfaceMeasure)]
        pair = SurfacePair(designs, surfaces)
        span, leads, gaps = pair.compare(names, confidence, sequential)
        if quantity == "curve":
            shown = claims(span, margin)
            return span, leads if shown and "equivalent" not in shown else shown, gaps
        at = surfaces[0].fixed(axis.name, None)
        own, span = pair.threshold(axis.name, at, confidence, sequential)
        lines = (own, *(line for line in gaps.thresholds if line != own))
        return span, claims(span, margin), gaps.model_copy(update={"thresholds": lines})

    span, shown, gaps = judged([study.measure for study in studies])
    withheld, had = None, shown
    if errors := sum(len(study.hidden) for study in studies):
        for high in (False, True):  # one side's errors pass and the other's fail
            ends = zip(studies, (high, not high), strict=True)
            extreme, holds, own_gaps = judged(
                [(s.extreme_cases[end] if s.hidden else s).measure for s, end in ends]
            )
            span, gaps = hull((span, gaps), (extreme, own_gaps))
            shown &= holds
        total = sum(len(study.records) for study in studies)
        withheld = why_undecided(errors, total) if had and not shown else None
    if quantity == "threshold":
        own = gaps.thresholds[0]
        arms = [
            arm.model_copy(update={"value": side.threshold, "low": side.low, "high": side.high})
            for arm, side in zip(arms, (own.first, own.second), strict=True)
        ]
    found = conclude(
        span,
        arms,
        quantity=quantity,
        margin=margin,
        confidence=confidence,
        sequential=sequential,
        pairs=0,
        axis=axis,
        withheld=withheld,
        more=None if withheld else gaps.sentence,
        **asked,
    )
    return found, gaps.model_copy(update={"leads": ()}) if withheld else gaps
