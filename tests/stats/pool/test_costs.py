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
