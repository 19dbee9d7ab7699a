import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from adaptive import Axis
from adaptive.core.interval import Interval
from adaptive.curves.thresholds import SCORES, boundary, difference
from adaptive.kinds.contrast import rates
from adaptive.stats.rates import proportion

AXIS = Axis(name="x", low=0, high=20)


def pairs_of(scores):
    pairs = rates.Pairs()
    for first, second in scores:
        pairs.add(first, second)
    return pairs


@pytest.mark.parametrize(
    ("one", "two", "correlation"), [(0.3, 0.4, 0), (1, 0.01, 0), (0.5, 0.3, 0.6)]
)
def test_normal_posteriors_give_the_normal_difference(one, two, correlation):
    found = difference(9 + one * SCORES, 7 + two * SCORES, AXIS, 0.95, correlation=correlation)
    error = math.sqrt(one**2 + two**2 - 2 * correlation * one * two)
    assert tuple(found) == pytest.approx((2, *stats.norm(2, error).interval(0.95)), abs=1e-3)


def test_skewed_posteriors_match_a_numerical_sample():
    first, second = stats.gamma(3, loc=5), stats.gumbel_r(6, 0.5)
    levels = stats.norm.cdf(SCORES)
    found = difference(first.ppf(levels), second.ppf(levels), AXIS, 0.9)
    draws = first.rvs(400_000, random_state=1) - second.rvs(400_000, random_state=2)
    assert (found.low, found.high) == pytest.approx(np.quantile(draws, [0.05, 0.95]), abs=0.03)


def test_a_threshold_beyond_the_range_gives_only_a_bound():
    found = difference(40 + SCORES, 10 + 0.5 * SCORES, AXIS, 0.95)
    assert tuple(found) == pytest.approx((None, 10 - 1.96 * 0.5, math.inf), abs=0.01)
    assert difference(40 + SCORES, 30 + SCORES, AXIS, 0.95) == Interval(None, -math.inf, math.inf)


def test_a_random_walk_rarely_crosses_the_boundary():
    steps = np.arange(1, 2001)
    walks = np.random.default_rng(0).standard_normal((2000, len(steps))).cumsum(1) / steps**0.5
    bars = np.array([boundary(1 / math.sqrt(n), 4.0, 0.05) for n in steps])
    assert 0.01 < (np.abs(walks) > bars).any(1).mean() <= 0.05
    assert (np.abs(walks) > 1.96).any(1).mean() > 0.4


@pytest.mark.slow
def test_the_betting_bound_holds_at_every_count_by_exact_enumeration():
    """Arms that always disagree, fairly: the chance of ever excluding 0 within 60 pairs."""
    alive, crossed = {0: 1.0}, 0.0
    for count in range(1, 61):
        step = dict.fromkeys(range(count + 1), 0.0)
        for wins, chance in alive.items():
            step[wins] += chance / 2
            step[wins + 1] += chance / 2
        alive = {}
        for wins, chance in step.items():
            if chance:
                span = pairs_of([(1, 0)] * wins + [(0, 1)] * (count - wins)).sequential(0.1)
                if span.low > 0 or span.high < 0:
                    crossed += chance
                else:
                    alive[wins] = chance
    assert 0.02 < crossed <= 0.1


@settings(max_examples=20)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=30))
def test_swapping_the_arms_mirrors_the_interval(scores):
    for method in (rates.Pairs.sequential, rates.Pairs.fixed):
        value, low, high = method(pairs_of(scores), 0.05)
        mirror = method(pairs_of([pair[::-1] for pair in scores]), 0.05)
        assert -1 <= low <= value <= high <= 1
        assert tuple(mirror) == pytest.approx((-value, -high, -low), abs=1e-5)


def test_one_look_is_the_paired_t_interval_for_many_pairs():
    scores = np.random.default_rng(0).random((3000, 2)) < [0.6, 0.5]
    theirs = stats.ttest_rel(*scores.T.astype(float)).confidence_interval()
    assert tuple(pairs_of(scores.astype(float)).fixed(0.05))[1:] == pytest.approx(theirs, abs=2e-4)


def test_unmatched_is_agresti_and_caffo():
    library = pytest.importorskip("statsmodels.stats.proportion")
    theirs = library.confint_proportions_2indep(120, 200, 70, 150, method="agresti-caffo")
    ours = rates.unmatched([1] * 120 + [0] * 80, [1] * 70 + [0] * 80, 0.05)
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=5e-4)


@pytest.mark.parametrize("wins", [0, 7, 20])
def test_one_rate_is_clopper_and_pearson(wins):
    theirs = stats.binomtest(wins, 20).proportion_ci(0.9)
    assert tuple(proportion(wins, 20, 0.9))[1:] == pytest.approx(theirs, abs=1e-8)


def test_the_largest_gap_counts_either_sign():
    gaps = [Interval(0.1, -0.1, 0.3), Interval(-0.4, -0.5, -0.3), Interval(0.45, -0.2, 0.9)]
    assert rates.largest(gaps) == Interval(0.4, 0.3, 0.9)


@pytest.mark.parametrize("small", [(0.5, 0.5), (0.95, 0.7), (0.9, 0.1)])
def test_a_mean_of_two_tasks_of_unequal_size_is_covered(small):
    rng, strata = np.random.default_rng(0), ["big"] * 100 + ["small"] * 10
    chances = np.repeat([(0.8, 0.8), small], [100, 10], axis=0)
    weights, truth = np.repeat([0.55, 5.5], [100, 10]), (small[0] - small[1]) / 2
    covered = 0
    for _ in range(400):
        one, two = (rng.random(chances.shape) < chances).T.astype(float)
        span = rates.stratified(one - two, weights, strata, range(110), 0.05)
        covered += span.low <= truth <= span.high
    assert covered >= 0.93 * 400
