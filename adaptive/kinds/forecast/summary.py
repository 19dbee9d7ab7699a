"""What only a forecast reports."""

from typing import Literal

from adaptive.core.frozen import Context, Frozen
from adaptive.core.interval import Interval
from adaptive.core.result import Summary
from adaptive.stats.regression import LinkName


class BackTest(Frozen):
    """The success rate of the `trials` at the edge of the tested range, and its prediction.

    `predicted` comes from the other trials alone. `edge` has the lowest and the highest held-out
    value of each numeric axis. A test that would have passed most outcomes is not `conclusive`.
    """

    passed: bool
    conclusive: bool
    p_value: float
    trials: int
    edge: dict[str, tuple[float, float]]
    predicted: Interval[float]
    observed: Interval[float]

    @property
    def verdict(self) -> Literal["passed", "cannot tell", "failed"]:
        return "failed" if not self.passed else "passed" if self.conclusive else "cannot tell"


class ForecastSummary(Summary):
    """A forecast is `withdrawn` when its back-test fails, and the result then has no value.

    `back_test` is None if the trials cannot test the law. `laws` has the forecast under each law
    that does not fail its own back-test. Those narrow intervals hold only if their law does, while
    the result's own allows for a wrong law.
    """

    kind: Literal["forecast"] = "forecast"
    at: Context
    law: LinkName
    withdrawn: bool
    back_test: BackTest | None
    laws: dict[LinkName, Interval[float]]
