import json
import math

from adaptive.core.axis import Axis
from adaptive.core.interval import Interval, ThresholdInterval, reported


def test_an_open_bound_is_infinite_in_python_and_null_in_json():
    found = Interval(1.5, -math.inf, 2.0)
    assert tuple(found) == (1.5, -math.inf, 2.0)
    assert json.loads(found.model_dump_json()) == {"value": 1.5, "low": None, "high": 2.0}
    assert Interval.model_validate_json(found.model_dump_json()) == found
    assert f"{found:.1f}" == "1.5 (−∞ to 2.0)"


def test_a_reported_interval_includes_its_value():
    assert reported(Interval(3.0, 0.0, 2.0)) == Interval(3.0, 0.0, 3.0)


def test_zero_is_an_open_bound_on_a_log_axis():
    axis = Axis(name="digits", low=1, high=64, scale="log")
    found = ThresholdInterval.along(axis, Interval(2.0, 0.0, 3.0))
    assert (found.threshold, found.low) == (2.0, -math.inf)
    assert ThresholdInterval.model_validate_json(found.model_dump_json()) == found
