"""The target that asks whether two arms differ."""

from typing import Any, Literal

from adaptive.arms.levels import Arms
from adaptive.core.errors import InputError
from adaptive.kinds.contrast.by_rate import ByRate
from adaptive.kinds.contrast.by_threshold import ByThreshold
from adaptive.kinds.contrast.settings import ContrastSettings
from adaptive.kinds.contrast.summary import Quantity
from adaptive.kinds.design import Design, Target
from adaptive.kinds.protocol import Measure


class Contrast(ContrastSettings, Target):
    """The first level of axis `by` against its second, on the same items.

    The study stops when they are shown to differ, or to lie within `margin`. With `Stop.width`
    it goes on to that width instead. A curve is compared in `bands` parts of each range.
    """

    kind: Literal["contrast"] = "contrast"

    def build(self, design: Design) -> Measure:
        arms = Arms(design, self.by)
        if len(arms.levels) != 2:
            raise InputError(f"axis {self.by!r} must have two levels, not {len(arms.levels)}")
        check_margin(self.margin, self.quantity)
        return (ByThreshold if self.quantity == "threshold" else ByRate)(design, self, arms)

    def definition(self) -> dict[str, Any]:
        # The interval does not depend on the margin, so a resume may choose another.
        return self.model_dump(mode="json", exclude={"margin", "question"})


def check_margin(margin: float | None, quantity: Quantity) -> None:
    if margin is not None and not 0 < margin < (float("inf") if quantity == "threshold" else 1):
        hint = "" if quantity == "threshold" else " and below 1, such as 0.05 for five points"
        raise InputError(f"the margin of a {quantity} must be above 0{hint}, not {margin:g}")
