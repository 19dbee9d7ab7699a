import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from scipy.stats import norm

from adaptive.stats import clusters
from adaptive.stats.betting import Bet
from adaptive.stats.cost import CostModel
from adaptive.stats.threshold import curve_grid
from adaptive.stats.threshold.curve import CurvePosterior
from adaptive.stats.threshold.shapes import BRANCHES, components, rows, shapes


def branches(level, guess, points, threshold=0.0, slope=1.0):
    """Each branch's chance of success at each point, on whichever side the point lies."""
    row = rows(np.asarray(points, float), np.array([threshold]), np.array([slope]))[:, 0]
    return shapes(level, guess).success[row].reshape(-1, 2, BRANCHES).sum(axis=1, dtype=float)


@pytest.mark.parametrize(("level", "guess"), [(0.5, 0), (0.8, 0), (0.6, 0.5), (0.05, 0)])
def test_every_branch_has_the_level_and_slope_at_its_threshold(level, guess):
    p = branches(level, guess, [2.998, 3.0, 3.002], 3.0, 1.7)
    assert p[1] == pytest.approx(level, abs=1e-4)
    assert (logit(p[0]) - logit(p[2])) / 0.004 == pytest.approx(1.7, rel=0.03)


@pytest.mark.parametrize(("level", "guess"), [(0.5, 0), (0.95, 0), (0.6, 0.5), (0.05, 0)])
def test_every_branch_falls_and_stays_between_the_guess_and_one(level, guess):
    p = branches(level, guess, np.linspace(-600, 600, 9999))
    assert np.diff(p, axis=0).max() < 1e-6
    assert guess < p.min() < p.max() < 1


def test_the_plain_branch_is_a_logistic():
    z = np.linspace(-8, 8, 81)
    assert branches(0.5, 0, z)[:, 0] == pytest.approx(1 / (1 + np.exp(z)), abs=0.003)


def test_summing_each_side_alone_equals_summing_over_pairs_of_branches():
    curve = CurvePosterior(0, 10)
    x, passed, failed = np.array([[1.0, 4.0, 5.0, 9.0], [9, 6, 4, 0], [3, 4, 5, 7]])
    curve.refit(x, passed, failed)
    grid, weights = curve.grid, shapes(0.5, 0).weights
    p = np.asarray(curve.branch_success(x), float)
    pairs = p[:, :BRANCHES, None] + p[:, None, BRANCHES:]
    likelihood = np.exp(
        np.tensordot(passed, np.log(pairs), 1) + np.tensordot(failed, np.log1p(-pairs), 1)
    )
    share = np.tile(components(10 * grid.slopes), len(grid.thresholds))
    mass = np.einsum("ce,ch,cn->ehn", *weights, share) * likelihood * np.exp(grid.log_prior).ravel()
    mass /= mass.sum()
    assert curve.masses.plane.ravel() == pytest.approx(mass.sum(axis=(0, 1)), abs=1e-5)
    assert curve.mean(x) == pytest.approx((pairs * mass).sum(axis=(1, 2, 3)), abs=1e-4)


def test_quantiles_of_a_normal_are_exact_on_coarse_cells():
    edges = np.arange(-6, 6.1, 0.5)
    scores = curve_grid.normal_scores(norm.pdf(edges[1:] - 0.25, 0.1))
    assert np.interp([-1.96, 0, 1.96], scores, edges) == pytest.approx([-1.86, 0.1, 2.06], abs=2e-3)


@pytest.mark.parametrize("trials", [15, 400])
def test_the_zooming_grid_agrees_with_brute_force(trials, monkeypatch):
    rng, curve = np.random.default_rng(trials), CurvePosterior(0, 10)
    x = rng.uniform(2, 7, trials).round(1)
    passed = rng.random(trials) < 1 / (1 + np.exp(1.5 * (x - 4)))
    for position, score in zip(x, passed, strict=True):
        curve.update(position, float(score), float(not score))
    monkeypatch.setattr(curve_grid, "_THRESHOLDS", 900)
    monkeypatch.setattr(curve_grid, "_SLOPES", 60)
    grid, family = curve_grid.Grid.widest(0, 10), shapes(0.5, 0)
    log_likelihood = 0.0
    for position in np.unique(x):
        row, here = (
            rows(np.array([position]), grid.thresholds, grid.slopes)[0],
            passed[x == position],
        )
        log_likelihood += here.sum() * family.log_pass[row] + (~here).sum() * family.log_fail[row]
    easy, hard = np.exp(log_likelihood.astype(float)).reshape(900, 60, 2, -1).transpose(2, 0, 1, 3)
    by_component = (easy @ family.weights[0].T) * (hard @ family.weights[1].T)
    mass = (by_component * components(10 * grid.slopes).T).sum(axis=2) * np.exp(grid.log_prior)
    below = mass.sum(axis=1).cumsum()
    exact = np.interp([0.025, 0.5, 0.975], below / below[-1], grid.edges[1:])
    assert curve.threshold([0.025, 0.5, 0.975]) == pytest.approx(exact, abs=0.02 * np.ptp(exact))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.floats(0, 10), st.sampled_from([0.0, 0.3, 1.0])), max_size=25),
    st.floats(0.02, 0.98),
)
def test_any_evidence_gives_a_finite_nested_interval(rows, level):
    curve = CurvePosterior(0, 10, level)
    for position, score in rows:
        curve.update(position, score, 1 - score)
    (low, middle, high), wide = curve.interval(0.8), curve.interval(0.99)
    assert -math.inf < wide[0] <= low <= middle <= high <= wide[2] < math.inf


@pytest.mark.parametrize("mean", [0.5, 0.8])
def test_a_fair_bet_has_an_expected_wealth_of_one(mean):
    expected = 0.0
    for scores in product((0, 1), repeat=7):
        bet = Bet(mean)
        for score in scores:
            bet.update(score)
        expected += math.exp(bet.log_evidence) * math.prod(mean if s else 1 - mean for s in scores)
    assert expected == pytest.approx(1)


def test_costs_are_learned_as_a_log_normal_mean():
    rng, model = np.random.default_rng(0), CostModel(1)
    at = np.array([[0.1], [0.9]])
    assert model.expected(at) is None
    for x in rng.random(4000):
        model.update(np.array([x]), (rng.random() < 0.75) * rng.lognormal(5 * x, 0.8))
    assert model.expected(at) == pytest.approx(0.75 * np.exp(5 * at[:, 0] + 0.32), rel=0.08)


@pytest.mark.parametrize("rho", [0.05, 0.5])
def test_the_correlation_of_normal_clusters_is_recovered(rho):
    rng, cluster = np.random.default_rng(0), np.repeat(np.arange(600), 8)
    residual = rng.normal(0, rho**0.5, 600)[cluster] + rng.normal(0, (1 - rho) ** 0.5, 4800)
    ones = np.ones(4800)
    assert clusters.correlation(cluster, ones, residual, ones, 0.3) == pytest.approx(rho, abs=0.06)
