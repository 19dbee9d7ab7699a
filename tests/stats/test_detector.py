from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from adaptive.core.interval import Interval
from adaptive.stats.detector import Detector, StratifiedDetector, expected_from
from adaptive.stats.difference import difference


@pytest.mark.parametrize("rate", [0.5, 0.9])
def test_with_no_change_the_evidence_after_n_trials_has_mean_n(rate):
    paths = np.array(list(product([0.0, 1.0], repeat=8)))
    detector = Detector((len(paths),))
    for scores in paths.T:
        evidence = detector.update(scores, Interval(rate, rate, rate))
    chances = np.where(paths, rate, 1 - rate).prod(1)
    assert chances @ evidence == pytest.approx(8)


def test_a_baseline_that_was_lucky_raises_no_alarm_unless_it_is_taken_for_exact():
    scores = np.random.default_rng(0).random(1500) < 0.5
    lucky = expected_from(60, 100)

    def highest(expected):
        detector = Detector()
        return max(detector.update(score * 1.0, expected) for score in scores)

    assert highest(lucky) < 20_000 < highest(Interval(0.6, 0.6, 0.6))


def test_a_move_to_harder_trials_is_no_fall_though_the_slope_was_misjudged():
    easy, hard = Interval(0.7, 0.5, 0.85), Interval(0.3, 0.15, 0.5)
    trials = [(s, easy) for s in [1, 1, 0, 1, 1] * 100] + [(s, hard) for s in [0, 0, 1, 0, 0] * 100]
    shared, banded = Detector(), StratifiedDetector()
    for number, trial in enumerate(trials):
        banded.update(number, *trial)
    assert banded.evidence < 20_000 < max(shared.update(*trial) for trial in trials)


def test_the_start_of_a_change_is_found():
    detector, expected = Detector(), expected_from(80, 100)
    seen = [(score, expected) for score in [1, 1, 0, 1, 1] * 20 + [0] * 12]
    for entry in seen:
        detector.update(*entry)
    chances = detector.change_times(seen)
    assert chances.argmax() == 100
    assert chances.sum() == pytest.approx(1)


def test_the_difference_of_two_normal_intervals_is_the_normal_interval():
    new, old = Interval(5, *norm.interval(0.95, 5, 3)), Interval(1, *norm.interval(0.95, 1, 4))
    assert tuple(difference(new, old)) == pytest.approx((4, *norm.interval(0.95, 4, 5)))
    assert difference(Interval(None, 9, np.inf), Interval(1, 0, 2)) == Interval(None, 7, np.inf)
