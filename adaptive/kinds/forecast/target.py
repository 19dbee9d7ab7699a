"""The target that asks for the probability of success where no trial may go."""

from typing import Literal

from pydantic import Field

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Context
from adaptive.kinds.design import Design, Target
from adaptive.kinds.forecast.measure import ForecastMeasure
from adaptive.kinds.forecast.model.law import Law
from adaptive.kinds.protocol import Measure
from adaptive.stats.regression import LinkName


class Forecast(Target):
    """The probability of success `at` a context beyond the axes' ranges, or in a forbidden region.

    The answer follows the declared `law`: the log odds ("logistic"), the normal score ("probit")
    or log(−log p) ("weibull") is linear in the axes, each on its own scale. `interactions` adds
    the product of each pair of axes. The probability runs from the study's `guess` to `ceiling`.
    The interval allows for the law being wrong, by more with distance. `Stop.width` is its width,
    from 0 to 1.
    """

    kind: Literal["forecast"] = "forecast"
    at: Context
    law: LinkName = "logistic"
    interactions: bool = False
    ceiling: float = Field(1.0, gt=0, le=1)

    needs_axis = needs_stop = True

    def build(self, design: Design) -> Measure:
        names = [axis.name for axis in design.axes]
        for name in self.at:
            if name not in names:
                raise InputError(f"the forecast names no axis {name!r}: {suggest(name, names)}")
        if self.ceiling <= design.guess:
            raise InputError(f"ceiling ({self.ceiling:g}) must be above guess ({design.guess:g})")
        if design.model:
            raise InputError("a forecast takes no model: its law is the model")
        for axis in design.axes:
            if axis.error:
                raise InputError(f"axis {axis.name!r} has an error, and a law needs exact values")
        law = Law(self.law, design.guess, self.ceiling)
        return ForecastMeasure(design, design.checked(self.at), law, self.interactions)
