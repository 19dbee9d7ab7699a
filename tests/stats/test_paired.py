from dataclasses import replace

import numpy as np
import pytest

from adaptive.stats.betting import Steps
from adaptive.stats.paired import Pairs, smallest_margin


@pytest.mark.slow
@pytest.mark.parametrize("chances", [(0.12, 0.8, 0.08), (0.04, 0.96, 0.0)])
def test_a_true_mean_is_rarely_refuted_however_often_it_is_looked_at(chances):
    rng, mean = np.random.default_rng(0), chances[2] - chances[0]

    def ever_above(differences):
        looks = (Pairs.of(differences[:n], np.ones(n), size=200) for n in range(10, 201, 10))
        return any(pairs.decision(mean, 0.1) == "above" for pairs in looks)

    assert np.mean([ever_above(rng.choice([-1.0, 0, 1], 200, p=chances)) for _ in range(300)]) < 0.1


def test_an_equal_subject_passes_the_smallest_margin_half_of_the_time():
    rng, weights = np.random.default_rng(1), np.ones(300)
    margin = smallest_margin(weights, 0.2, 0.05)
    runs = rng.choice([-1.0, 0, 1], (400, 300), p=[0.1, 0.8, 0.1])
    passed = [
        replace(Pairs.of(run, weights), last=True).decision(-margin, 0.05) == "above"
        for run in runs
    ]
    assert np.mean(passed) == pytest.approx(0.5, abs=0.08)


def test_copies_in_one_cluster_add_no_evidence():
    differences = np.random.default_rng(2).choice([-1.0, 0, 1], 40)
    copies = Pairs.of(np.repeat(differences, 5), np.ones(200), np.repeat(np.arange(40), 5))
    assert copies.bounds(0.05) == pytest.approx(Pairs.of(differences, np.ones(40)).bounds(0.05))


def test_the_bounds_are_where_the_decision_changes():
    scores = 1.0 * (np.random.default_rng(3).random(200) < 0.7)
    steps = Steps(scores, np.zeros(200), np.ones(200), 200)
    low, high = steps.bounds(0.05)
    bars = low - 1e-4, low + 1e-4, high - 1e-4, high + 1e-4
    assert [steps.decision(bar, 0.05) for bar in bars] == [
        "above",
        "undecided",
        "undecided",
        "below",
    ]
