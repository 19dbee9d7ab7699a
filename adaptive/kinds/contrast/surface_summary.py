"""What a comparison of two surfaces reports beside its largest gap."""

from pydantic import Field

from adaptive.core.axis import Axis
from adaptive.core.frozen import Context, Frozen, Value
from adaptive.core.interval import Interval, Lower, ThresholdInterval, Upper
from adaptive.core.units import where
from adaptive.stats.surface.slices import Grid


class Lead(Frozen):
    """The `share` of the region in which one arm is shown to succeed more often.

    That part lies `within` these ranges of numbers and lists of levels, and need not fill them.
    The lead is surest `at` one context, where its size is `gap`.
    """

    arm: str
    share: float
    within: dict[str, tuple[Value, ...]]
    at: Context
    gap: Interval[float]


class GapMap(Frozen):
    """The gap and its band over axes `x` and `y`, with the others fixed `at` these values.

    Grids have a row for each of `ys`, and hold None outside the region. With one axis there is no
    `y`, and one row.
    """

    x: Axis
    y: Axis | None
    at: Context
    xs: tuple[Value, ...]
    ys: tuple[Value, ...]
    gap: Grid
    low: Grid
    high: Grid


class ThresholdPair(Frozen):
    """Each arm's threshold along one demand, and the first minus the second.

    The difference is in doublings on a log axis. Each of these intervals holds on its own.
    """

    axis: str
    at: Context
    first: ThresholdInterval
    second: ThresholdInterval
    difference: float | None
    low: Lower
    high: Upper


class SurfaceGaps(Frozen):
    """Where each arm leads. The band, `critical` standard errors wide, holds everywhere at once."""

    critical: float
    leads: tuple[Lead, ...]
    thresholds: tuple[ThresholdPair, ...]
    maps: tuple[GapMap, ...] = Field(repr=False)

    @property
    def sentence(self) -> str:
        if not self.leads:
            return "Neither is shown to succeed more often anywhere in the region."
        return " ".join(
            f"{lead.arm} succeeds more often in at least {lead.share:.0%} of the region, most "
            f"surely at {where(lead.at)}."
            for lead in self.leads
        )
