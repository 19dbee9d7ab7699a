"""What a study of several axes can aim at."""

from typing import ClassVar, Literal

from adaptive.core.frozen import Context
from adaptive.curves.surface.measure import SurfaceMeasure
from adaptive.kinds.design import Design, Target
from adaptive.kinds.protocol import Measure
from adaptive.stats.surface.objectives import (
    ContourObjective,
    Objective,
    SurfaceObjective,
)
from adaptive.stats.surface.peaks import PeakObjective


class _OnSurface(Target):
    axis: str | None = None
    at: Context = {}

    needs_axis = any_level = any_order = has_threshold = True
    _objective: ClassVar[type[Objective]]

    def build(self, design: Design) -> Measure:
        return SurfaceMeasure(design, self._objective, self.axis, self.at)


class Contour(_OnSurface):
    """Every context at which the probability equals the study's level.

    `Stop.width` is the mean length of the contour's band along `axis`, by default the first
    demand axis. `at` fixes axes, so that only a slice is sought.
    """

    kind: Literal["contour"] = "contour"
    needs_stop = True
    _objective = ContourObjective


class Surface(_OnSurface):
    """The probability in every permitted context, or in the slice that `at` fixes.

    `Stop.width` is the mean width of the probability's interval, from 0 to 1.
    """

    kind: Literal["surface"] = "surface"
    _objective = SurfaceObjective


class Peak(_OnSurface):
    """The permitted context with the highest probability, or the highest with `at` fixed.

    The result's threshold is the peak's place along `axis`, by default the first incentive axis,
    and `Stop.width` is the width of that place's interval.
    """

    kind: Literal["peak"] = "peak"
    _objective = PeakObjective
