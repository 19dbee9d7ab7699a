"""The target that asks where the probability of success crosses the level."""

from typing import Literal

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context
from adaptive.curves.threshold.measure import ThresholdMeasure
from adaptive.kinds.design import Design, Target
from adaptive.kinds.protocol import Measure


class Threshold(Target):
    """The threshold along `axis`, with any other axes fixed `at` given values."""

    kind: Literal["threshold"] = "threshold"
    axis: str | None = None
    at: Context = {}

    needs_axis = needs_stop = any_level = any_order = has_threshold = True

    def build(self, design: Design) -> Measure:
        names = [axis.name for axis in design.axes]
        for name in [*self.at, *([self.axis] if self.axis else [])]:
            if name not in names:
                raise InputError(f"the target names no axis {name!r}: {suggest(name, names)}")
        axis, *others = design.axes
        plain = axis.numeric and axis.role == "demand" and not axis.error
        if plain and not (others or design.model or design.constraints or design.forbidden):
            return ThresholdMeasure(design)
        from adaptive.curves.surface.measure import SurfaceMeasure
        from adaptive.stats.surface.objectives import ThresholdObjective

        return SurfaceMeasure(design, ThresholdObjective, self.axis, self.at)
