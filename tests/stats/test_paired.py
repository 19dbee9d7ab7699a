from collections import defaultdict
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


@pytest.mark.parametrize(
    ("size", "margin", "gains"),
    [(10, 0.2, 0), (14, 0.15, 0.015), (30, 0.08, 0), (40, 0.06, 0), (51, 0.05, 0), (40, 0.1, 0.05)],
)
def test_the_exact_rate_of_false_passes_at_the_margin_is_at_most_alpha(size, margin, gains):
    """Sums over every path of pairs that gain, lose or agree, with a look after each pair."""
    chances, paths, passed = (gains, gains + margin, 1 - 2 * gains - margin), {(0, 0): 1.0}, 0.0
    for count in range(1, size + 1):
        reached = defaultdict(float)
        for (up, down), chance in paths.items():
            for step, each in zip(
                ((up + 1, down), (up, down + 1), (up, down)), chances, strict=True
            ):
                reached[step] += chance * each
        paths = {}
        for (up, down), chance in reached.items():
            counts = np.array([up, down, count - up - down], float)
            pairs = Pairs(np.array([1.0, -1, 0]), np.ones(3), 1.0, size, counts, count == size)
            if chance < 1e-6 or pairs.evidence(-margin, 1) >= np.log(20):
                passed += chance
            else:
                paths[up, down] = chance
    assert passed <= 0.05
