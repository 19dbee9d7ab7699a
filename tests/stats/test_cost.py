import numpy as np
import pytest

from adaptive.stats.cost import CostModel, regress


def test_the_regression_is_least_squares_with_the_prior_as_extra_rows():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(8, 3)), rng.normal(size=8)
    expected = np.linalg.lstsq(np.vstack([x, 2 * np.eye(3)]), np.r_[y, 0, 0, 0])[0]
    assert regress(x.T @ x, x.T @ y, ridge=4)[0] == pytest.approx(expected)


def test_the_expected_cost_is_a_lognormal_s_mean_and_not_its_median():
    model, rng = CostModel(1), np.random.default_rng(0)
    for x in rng.random(2000):
        model.update([x], rng.lognormal(x, 0.7))
    assert model.expected(np.array([[0.5]])) == pytest.approx(np.exp(0.5 + 0.49 / 2), rel=0.05)
