from collections import Counter

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from adaptive.kinds.elicitation import scoring
from adaptive.kinds.elicitation.holdout import HoldoutStage
from adaptive.kinds.elicitation.stage import expected_rates


def test_one_cell_has_nearly_the_exact_binomial_interval():
    found = scoring.rate({(0, 0): 1.0}, {(0, 0): [1.0] * 30 + [0.0] * 70}, 0.95)
    assert tuple(found) == pytest.approx((0.3, *stats.binomtest(30, 100).proportion_ci()), abs=1e-3)


def test_a_rate_has_the_stratified_mean_and_variance():
    scores = {(0, 0): [1.0] * 900 + [0.0] * 100, (0, 1): [1.0] * 400 + [0.0] * 1600}
    error = np.sqrt(0.3**2 * 0.09 / 1000 + 0.7**2 * 0.16 / 2000)
    found = scoring.rate({(0, 0): 0.3, (0, 1): 0.7}, scores, 0.95)
    assert tuple(found) == pytest.approx((0.41, *stats.norm(0.41, error).interval(0.95)), abs=3e-4)


def test_a_rate_covers_where_a_few_exceptions_make_all_the_variance():
    weights, covered = {(0, 0): 0.5, (0, 1): 0.5}, 0.0
    for failures in range(20):
        scores = {(0, 0): [0.0] * failures + [1.0] * (100 - failures), (0, 1): [0.0] * 100}
        found = scoring.rate(weights, scores, 0.95)
        covered += stats.binom.pmf(failures, 100, 0.04) * (found.low <= 0.48 <= found.high)
    assert covered > 0.95


def test_a_shared_cell_cancels_in_a_gap():
    half = [1.0, 0.0] * 500
    scores = {(0, 0): [1.0, 0.0], (0, 1): half, (1, 1): half}
    found = scoring.gap({(0, 0): 0.5, (0, 1): 0.5}, {(0, 0): 0.5, (1, 1): 0.5}, scores, 0.95)
    assert found.high == pytest.approx(1.96 * 0.5 * np.sqrt(0.5 / 1000), rel=0.01)


def test_a_gap_is_exactly_zero_only_if_the_choices_agree_beyond_the_sample():
    weights = {(0, task): 0.01 for task in range(100)}
    scores = {cell: [cell[1] % 2] for cell in weights}
    assert tuple(scoring.gap(weights, weights, scores, 0.95, same=True)) == (0, 0, 0)
    assert scoring.gap(weights, weights, scores, 0.95).high == pytest.approx(0.0196, abs=1e-4)


def test_every_draw_of_a_stream_follows_the_weights():
    weights = {(0, 0): 0.7, (1, 0): 0.25, (1, 1): 0.05}
    for place in (0, 4):
        seen = Counter(scoring.SystematicSample(weights, seed)[place][0] for seed in range(1500))
        expected = [1500 * weight for weight in weights.values()]
        assert stats.chisquare([seen[cell] for cell in weights], expected).pvalue > 0.01


def test_a_lucky_cell_overrules_the_leader_only_where_tasks_have_specialists():
    trials = np.full((6, 8), 40.0)
    rates = expit(np.r_[1.0, np.zeros(5)])[:, None] * np.ones(8)
    odd = np.where(np.add.outer(np.arange(6), np.arange(8)) % 2, 0.1, 0.75)
    trials[1, 0] = 3
    for table, winner in ((rates, 0), (odd, 1)):
        successes = trials * table
        successes[1, 0] = 3
        assert expected_rates(trials, successes)[:, 0].argmax() == winner


def test_a_task_that_was_barred_for_a_while_is_asked_again():
    holdout, seen = (
        HoldoutStage({"uniform": {(0, 0): 0.5, (0, 1): 0.5}}, {"uniform": 1.0}, seed=0),
        [],
    )
    for excluded in [{1}] * 4 + [set()] * 12:
        name, cell = holdout.choose(excluded)
        holdout.asked(name, cell)
        seen.append(cell[1])
    assert seen[:4] == [0] * 4
    assert set(seen[4:]) == {0, 1}
