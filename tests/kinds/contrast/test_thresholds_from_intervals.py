import math

import pytest
from scipy.special import ndtri

from adaptive import Axis
from adaptive.core.result import Estimate
from adaptive.curves.thresholds import difference, from_intervals

AXIS = Axis(name="x", low=0, high=20)


def normal(mean, open_from):
    """A threshold with a standard error of 1, whose bounds are open from that many errors on."""

    def estimate(confidence):
        z = ndtri((1 + confidence) / 2)
        z = z if z < open_from else math.inf
        return Estimate(value=mean, low=mean - z, high=mean + z, width=2 * z)

    return from_intervals(estimate, AXIS)


@pytest.mark.parametrize(("open_from", "tolerance"), [(math.inf, 0.02), (2.9, 0.4)])
def test_bounds_that_open_only_far_out_leave_the_difference_bounded(open_from, tolerance):
    _, low, high = difference(normal(13, open_from), normal(7, open_from), AXIS, 0.95)
    assert [6 - low, high - 6] == pytest.approx([1.96 * math.sqrt(2)] * 2, abs=tolerance)
