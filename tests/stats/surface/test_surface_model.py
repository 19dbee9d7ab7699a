import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import multivariate_normal, norm

from adaptive.stats.surface.basis import Basis, Dimension
from adaptive.stats.surface.link import Asymptotes, LinkFunction, mean_expit
from adaptive.stats.surface.monotone import nearest_monotone
from adaptive.stats.surface.posterior import Gaussian, Trials, _TrialSites
from adaptive.stats.surface.prior import SurfacePrior
from strategies.look_ahead import look_ahead

NUMERIC = Dimension("numeric", 0, -1)
PLAIN = LinkFunction(1e-9, 1 - 1e-9)


def trials(features, scores):
    return Trials(features, np.asarray(scores, float), np.ones(len(scores)), np.zeros(len(scores)))


@pytest.mark.parametrize(("mean", "sd"), [(0, 1), (2, 0.1), (-3, 4), (7, 10)])
def test_the_mean_probability_matches_quadrature(mean, sd):
    exact = quad(lambda z: expit(mean + sd * z) * norm.pdf(z), -9, 9, points=[-mean / sd % 9])[0]
    assert mean_expit(np.array([mean]), np.array([sd**2]))[0] == pytest.approx(exact, abs=1e-3)


def test_terms_are_orthonormal_and_their_slopes_are_derivatives():
    basis = Basis([NUMERIC, Dimension("ordered", 4, 0)])
    points = np.array([(u, k) for u in np.linspace(0, 1, 257) for k in range(4)])
    features = basis(points)
    assert features.T @ features / len(points) == pytest.approx(np.eye(len(basis.terms)), abs=1e-6)
    here = np.array([[0.3001, 2], [1.4, 0]])
    change = (basis(here + np.array([1e-6, 0])) - basis(here)) / 1e-6
    assert basis(here, 0) == pytest.approx(change, abs=1e-4)


def test_the_prior_gives_each_step_between_levels_its_own_size():
    basis = Basis([Dimension("ordered", 5, 0)])
    prior = SurfacePrior(basis)
    steps = np.diff(basis(np.arange(5.0)[:, None]), axis=0) * prior.moments(prior.start)[1]
    assert np.linalg.matrix_rank(steps) == 4
    assert np.abs(np.corrcoef(steps) - np.eye(4)).max() < 0.9


def test_expectation_propagation_matches_a_posterior_on_a_grid():
    rng = np.random.default_rng(0)
    features = np.column_stack([np.ones(25), rng.uniform(-1, 1, 25)])
    scores = rng.random(25) < expit(features @ [0.5, -3])
    prior = np.array([0.0, -1.0]), np.array([2.0, 3.0])
    sites = _TrialSites(trials(features, scores))
    sites.refine(prior, PLAIN, 12)
    found = sites.posterior(*prior)
    grid = np.stack(np.meshgrid(*[np.linspace(-14, 10, 241)] * 2), -1).reshape(-1, 2)
    mass = norm.pdf(grid, *prior).prod(1) * expit(grid @ features.T * (2 * scores - 1)).prod(1)
    assert found.mean == pytest.approx(mass @ grid / mass.sum(), abs=0.03)
    assert found.covariance == pytest.approx(np.cov(grid.T, aweights=mass), rel=0.12, abs=0.02)


def test_the_evidence_is_the_density_of_the_sites():
    rng = np.random.default_rng(1)
    features, scores = rng.normal(size=(12, 3)), rng.integers(2, size=12)
    sites = _TrialSites(trials(features, scores))  # each starts with precision 0.15

    def density(mean, sd):
        covariance = features * sd**2 @ features.T + np.eye(12) / 0.15
        return multivariate_normal(features @ mean, covariance).logpdf((scores - 0.5) / 0.15)

    one, other = (np.zeros(3), np.ones(3)), (np.array([1.0, 0, -2]), np.array([3.0, 0.5, 0.2]))
    gap = sites.evidence(*one) - sites.evidence(*other)
    assert gap == pytest.approx(density(*one) - density(*other))


def test_look_ahead_is_the_mean_fall_in_variance_over_both_outcomes():
    rng = np.random.default_rng(2)
    root, candidates, quantity = (rng.normal(size=(n, 4)) for n in (4, 5, 1))
    belief = Gaussian(rng.normal(size=4), root @ root.T / 4)
    moments = belief.at(candidates)
    reach, information = candidates @ belief.covariance, PLAIN.information(*moments)
    gain = look_ahead(reach, information, quantity, np.ones(1), rng)
    falls = []
    for row, p in zip(candidates, PLAIN.moments(*moments)[0], strict=True):
        after = [belief.updated(PLAIN, trials(row[None], [y])).at(quantity)[1][0] for y in (1, 0)]
        falls.append(belief.at(quantity)[1][0] - np.dot([p, 1 - p], after))
        expected = belief.expecting(PLAIN, row[None]).at(quantity)[1][0]
        assert expected == pytest.approx(np.dot([p, 1 - p], after))
    assert gain / gain.sum() == pytest.approx(np.array(falls) / sum(falls))


def test_the_nearest_monotone_surface_matches_a_general_solver():
    rng = np.random.default_rng(3)
    root, slopes = rng.normal(size=(6, 6)), rng.normal(size=(30, 6)) + 1
    belief = Gaussian(rng.normal(size=6), root @ root.T)
    found, distance = nearest_monotone(belief, slopes)
    bound = {"type": "ineq", "fun": lambda x: slopes @ (belief.mean + root @ x)}
    best = minimize(lambda x: x @ x, np.zeros(6), constraints=bound)
    assert (slopes @ belief.mean).min() < 0 <= (slopes @ found).min()
    assert distance == pytest.approx(np.sqrt(best.fun), rel=0.05)


def test_a_ceiling_is_learned_from_failures_where_success_is_certain():
    scores = np.arange(400) % 10 > 0
    prior = Asymptotes.prior(0.5, 0)
    learned = prior.given(np.full(400, prior.link.ceiling), scores * 1.0, np.ones(400))
    assert learned.link.ceiling == pytest.approx(0.9, abs=0.01)


def test_trials_at_the_level_say_nothing_of_the_floor_or_the_ceiling():
    prior = Asymptotes.prior(0.5, 0)
    learned = prior.given(np.full(400, 0.5), np.arange(400.0) % 2, np.ones(400))
    assert learned.weights == pytest.approx(prior.weights)
