"""The engine against brute force and closed forms."""

from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import binom, binomtest, norm

from adaptive.stats.pool import design_based, model_based, sampler
from adaptive.stats.pool.prior import learn
from adaptive.stats.pool.sample import ItemSample, Outlook, fit

Z = norm.ppf(0.975)
TRUTH = np.array([1.0, 0.0, 0.3, 1.0, 0.0])
WEIGHTS = np.array([0.1, 0.4, 0.2, 0.25, 0.05])
COSTS = np.array([1.0, 9, 2, 5, 1])
WRONG = np.array([[0.0, 1, 1, 0, 0], [0, 1, 0, 1, 1], [0, 1, 1, 0, 1]])
PRIOR = learn(WRONG, np.ones_like(WRONG))
NOTHING = np.empty(0, int), np.empty(0)


def outlook(items, chances, fitted):
    items, ones = np.array(items, int), np.ones(len(items))
    sample = ItemSample(items, TRUTH[items], ones < 0, np.array(chances), ones, ones)
    return Outlook(np.ones(5), sample, fitted)


def paths(length, refit):
    """Each order of draws, with its chances and its last terms."""
    start = fit(PRIOR, *NOTHING)
    for items in permutations(range(5), length):
        chances = []
        for step, item in enumerate(items):
            seen = np.array(items[:step], int)
            before = outlook(seen, chances, fit(PRIOR, seen, TRUTH[seen]) if refit else start)
            draw = sampler.draw(before, WEIGHTS, COSTS, np.random.default_rng(0))
            chances.append(draw.chances[item])
        terms = design_based.terms(before, WEIGHTS, draw._replace(item=item))
        yield outlook(items, chances, start), terms


@pytest.mark.parametrize("weights", [WEIGHTS, np.array([1.0, -2, 0, 0.5, 3])])
def test_every_step_is_unbiased_for_any_sum_under_a_wrong_history(weights):
    mean = sum(
        np.prod(each.sample.chance) * design_based.steps(each, weights, each.sample.score)
        for each, _ in paths(3, refit=False)
    )
    assert mean == pytest.approx([weights @ TRUTH] * 3)


def test_the_recorded_terms_are_unbiased_and_within_their_extremes():
    mean = 0
    for each, (base, reach, least, most) in paths(2, refit=True):
        (first, _), (earned, score) = each.sample.item, each.sample.score
        mean += np.prod(each.sample.chance) * (WEIGHTS[first] * earned + base + reach * score)
        assert least - 1e-12 <= base + reach * score <= most + 1e-12
    assert mean == pytest.approx(WEIGHTS @ TRUTH)


def test_items_are_drawn_with_the_chances_that_are_recorded():
    start, rng = outlook([], [], fit(PRIOR, *NOTHING)), np.random.default_rng(0)
    draws = [sampler.draw(start, WEIGHTS, COSTS, rng) for _ in range(3000)]
    shares = np.bincount([draw.item for draw in draws]) / len(draws)
    assert shares == pytest.approx(draws[0].chances, abs=0.025)
    assert draws[0].reach == pytest.approx(max(WEIGHTS / draws[0].chances))


@pytest.mark.parametrize("extreme", [0.0, 3.0])
def test_the_bound_is_the_best_reweighting_within_the_likelihood_limit(extreme):
    errors = np.array([-1.0, 1] * 15)  # Bartlett's factor is 1 + 1 / (2 × 30)
    support = np.array([-1, 1, max(extreme, 1)])
    limits = [
        {"type": "eq", "fun": lambda p: p.sum() - 1},
        {"type": "ineq", "fun": lambda p: 15 * np.log(2 * p[:2]).sum() + Z**2 * (1 + 1 / 60) / 2},
    ]
    best = minimize(
        lambda p: -p @ support, [0.5, 0.5, 0], bounds=[(1e-9, 1)] * 3, constraints=limits
    )
    assert design_based._excess(errors, extreme, Z, False) == pytest.approx(-best.fun, rel=1e-3)


def subset(passes, count, items=20_000):
    """The interval from a random subset, with no history."""
    item, score = np.arange(count), np.zeros(count)
    score[np.random.default_rng(0).permutation(count)[:passes]] = 1
    left, blank = items - item, np.empty((0, items))
    sample = ItemSample(item, score, item < 0, 1 / left, 1 / (left * (left - 1.0)), left / items)
    found = Outlook(np.ones(items), sample, fit(learn(blank, blank), item, score))
    return design_based.estimate(found, np.full(items, 1 / items), Z)


@pytest.mark.parametrize("count", [10, 50, 1000])
def test_with_no_history_the_interval_is_about_the_exact_one(count):
    for passes in {0, 1, 2, 5, count // 2, count - 1, count}:
        value, low, high = subset(passes, count)
        exact = binomtest(passes, count).proportion_ci()
        assert value == pytest.approx(passes / count, abs=0.1 / count)
        assert 0.85 < (high - low) / (exact.high - exact.low) < 1.1


def test_with_no_history_every_rate_is_covered():
    _, low, high = np.array([tuple(subset(passes, 60, 5000)) for passes in range(61)]).T
    rates = np.linspace(0, 1, 501)[:, None]
    coverage = (binom.pmf(np.arange(61), 60, rates) * (low <= rates) * (rates <= high)).sum(axis=1)
    assert coverage.min() > 0.94


def test_posterior_draws_have_the_stated_mean_and_variance():
    rng = np.random.default_rng(0)
    scores = 1.0 * (rng.logistic(size=(21, 200)) < rng.normal(0, 2, 200) + rng.normal(size=(21, 1)))
    prior, item = learn(scores[:-1], np.ones((20, 200)), np.arange(200) % 4), np.arange(60) % 40
    score, weights = scores[-1, item], rng.normal(1, 1, 200)
    found = Outlook(np.full(200, 3.0), ItemSample.chosen(item, score), fit(prior, item, score))
    totals = found.draws(2000, rng) @ weights
    assert totals.mean() == pytest.approx(weights @ found.expected, abs=0.2 * totals.std())
    assert totals.var() == pytest.approx(found.variance(weights), rel=0.25)


def test_a_history_of_chosen_items_does_not_mistake_who_ran_them_for_their_difficulty():
    rng = np.random.default_rng(0)
    ability, difficulty = np.linspace(-3, 3, 60)[:, None], np.linspace(-3, 3, 200)
    scores = 1.0 * (rng.logistic(size=(60, 200)) < ability - difficulty)
    runs = 1.0 * (abs(ability - difficulty) < 1.5)  # every item is passed about half the time
    offset = learn(np.where(runs > 0, scores, np.nan), runs).offset
    slope = np.polyfit(difficulty, offset, 1)[0]
    assert -1.3 < slope < -0.6


def test_the_surest_pass_is_tried_when_the_surest_failure_has_passed():
    rng, chances = np.random.default_rng(0), np.r_[0.1, np.linspace(0.3, 0.7, 18), 0.9]
    history = (rng.random((200, 20)) < chances).astype(float)
    items, scores = np.array([0, 8, 9, 10, 11]), np.array([1.0, 0, 1, 0, 1])
    fitted = fit(learn(history, np.ones_like(history)), items, scores)
    seen = Outlook(np.ones(20), ItemSample.chosen(items, scores), fitted)
    assert fitted.forecast.mean.argmin() == 0 and not fitted.forecast.refuted
    costs = np.where(chances > 0.8, 1e3, 1.0)
    chosen = model_based.next_item(seen, np.full(20, 0.05), costs, rng)
    assert chosen == fitted.forecast.mean.argmax()


def test_an_error_does_not_bear_out_the_surest_failures():
    rng, chances = np.random.default_rng(0), np.r_[0.1, 0.1, np.linspace(0.3, 0.7, 38)]
    history = (rng.random((200, 40)) < chances).astype(float)
    items, scores = np.array([0, 18, 19, 20, 21]), np.array([np.nan, 0, 1, 0, 1])
    fitted = fit(learn(history, np.ones_like(history)), items[1:], scores[1:])
    sample = ItemSample.chosen(items, scores)._replace(pending=np.zeros(5, bool))
    seen = Outlook(np.ones(40), sample, fitted)
    assert model_based.next_item(seen, np.full(40, 0.025), None, rng) == 1
