import numpy as np
import pytest

from adaptive.stats.pool.costs import Costs

UNKNOWN, EARLIER = np.full(40, np.nan), np.geomspace(1, 1000, 40)


def test_earlier_costs_are_scaled_to_the_told_ones():
    costs = Costs(UNKNOWN, EARLIER)
    assert costs.expected(39) is None
    costs.update(0, 3.0)
    assert costs.expected(39) == pytest.approx(3000)


def test_terms_learn_a_slope_that_the_earlier_costs_lack():
    costs = Costs(UNKNOWN, EARLIER, np.log(EARLIER)[:, None])
    for item in range(20):
        costs.update(item, EARLIER[item] ** 0.5)
    assert costs.learned() == pytest.approx(EARLIER**0.5, rel=0.15)


def test_one_odd_bill_among_the_first_does_not_price_its_group_out_of_the_budget():
    earlier, groups = np.array([0.05, 1.5, 0.2, 0.6]), np.eye(3)[[0, 0, 1, 2]]
    costs = Costs(np.full(4, np.nan), earlier, groups)
    for item, bill in (0, 9.0), (2, 0.5), (3, 0.8):
        costs.update(item, bill)
    assert costs.expected(1) > 100 and costs.supported(1) == 27


def test_an_item_that_was_always_costly_is_forecast_so_from_the_first_bills():
    costs = Costs(np.full(3, np.nan), np.array([1.0, 1.0, 100.0]))
    costs.update(0, 2.0)
    costs.update(1, 2.0)
    assert costs.supported(2) == pytest.approx(200)
