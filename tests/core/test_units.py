import math

import pytest

from adaptive import Axis
from adaptive.core.units import MINUTES, PERCENT, PLAIN, RATIO, along, money, number

TOKENS = along(Axis(name="length", low=1, high=1e6, scale="log", unit="tokens"))


def test_numbers_keep_the_digits_that_an_interval_needs():
    values = 12345.6, math.inf, -0.0, 99.99, 0.0000123
    assert list(map(number, values)) == ["12,346", "∞", "0", "100", "0.0000123"]
    assert PLAIN.span(1000.00121, 1000.00482) == "1,000.001 to 1,000.005"


@pytest.mark.parametrize(
    ("unit", "value", "text"),
    [
        (PERCENT, 0.476, "47.6%"),
        (PERCENT, 0.0003, "0.03%"),
        (PERCENT, 0.9998, "99.98%"),
        (PERCENT.width, 0.05, "5.0 points"),
        (PERCENT.change, -0.032, "−3.2 points"),
        (TOKENS.width, 0.5, "0.5 doublings"),
        (MINUTES, 190, "3 h 10 min"),
        (money("tokens"), 3.1891e6, "3,189,100 tokens"),
        (money("dollars"), 12.5, "$12.50"),
        (money("dollars"), 0.0000421, "$0.0000421"),
        (RATIO, 1.234, "×1.23"),
    ],
)
def test_each_quantity_has_one_format(unit, value, text):
    assert unit(value) == text


@pytest.mark.parametrize(
    ("unit", "low", "high", "text"),
    [
        (PLAIN, 2, math.inf, "2 or more"),
        (PLAIN, -math.inf, 2, "2 or less"),
        (PLAIN, 0, 2, "0 to 2"),
        (TOKENS, 0, 2, "2 or less"),
        (TOKENS, 0, math.inf, "unbounded"),
        (MINUTES, 60, 1e30, "1 h or more"),
    ],
)
def test_an_open_bound_is_said(unit, low, high, text):
    assert unit.span(low, high) == text


def test_a_rough_sum_has_no_cents():
    assert [money("dollars")(value, 2) for value in (380, 4.5)] == ["$380", "$4.50"]


def test_a_limit_keeps_the_digits_that_the_user_gave():
    asked = PERCENT.width.asked
    assert [asked(0.01), asked(0.0325)] == ["1 point", "3.25 points"]
    assert money("tokens").asked(3.1891e6) == "3,189,100 tokens"
