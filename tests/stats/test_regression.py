import numpy as np
import pytest
from scipy.optimize import minimize

from adaptive.stats.regression import Link, fit_binomial, information

RNG = np.random.default_rng(0)
DESIGN = RNG.normal(size=(40, 3))


@pytest.mark.parametrize(
    "link", [Link(), *map(Link, ["probit", "weibull", "cauchy"]), Link("logistic", 0.25, 0.9)]
)
def test_each_fit_of_a_batch_equals_a_general_optimiser(link):
    rng, precision = np.random.default_rng(1), np.array([0.0, 0.5, 2.0])
    offset, weights = rng.normal(size=40), rng.integers(1, 9, (5, 40))
    scores = rng.binomial(weights, link.parts(offset + DESIGN.sum(axis=1))[0].clip(0, 1)) / weights
    found = fit_binomial(DESIGN, scores, weights, precision, offset=offset, link=link)

    def loss(beta, row):
        p, q, _ = link.parts(offset + DESIGN @ beta)
        logs = scores[row] * np.log(p) + (1 - scores[row]) * np.log(q)
        return precision @ beta**2 / 2 - weights[row] @ logs

    for row, beta in enumerate(found):
        assert beta == pytest.approx(minimize(loss, np.zeros(3), (row,)).x, abs=1e-3)


def test_no_data_leave_the_prior():
    assert fit_binomial(DESIGN[:0], [], [], 1.0, start=2.0) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("fits", [1, 9])
def test_information_is_the_weighted_gram_matrix(fits):
    weights = np.random.default_rng(2).random((fits, 40))
    expected = np.einsum("fn,ni,nj->fij", weights, DESIGN, DESIGN) + np.diag([1, 2, 3])
    assert information(DESIGN, weights, [1, 2, 3]) == pytest.approx(expected)


@pytest.mark.parametrize("steps", [None, 12])
def test_fits_with_their_own_designs_and_links_equal_each_alone(steps):
    rng, floors = np.random.default_rng(3), np.array([[0.0], [0.2], [0.1]])
    designs, scores = rng.normal(size=(3, 40, 2)), rng.random(40) < 0.6
    link = Link("logistic", floors, 1 - floors / 2)
    found = fit_binomial(designs, scores, 1, 1.0, link=link, steps=steps)
    for beta, design, (floor,) in zip(found, designs, floors, strict=True):
        alone = fit_binomial(design, scores, 1, 1.0, link=Link("logistic", floor, 1 - floor / 2))
        assert beta == pytest.approx(alone, abs=1e-3)
