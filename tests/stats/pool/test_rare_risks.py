from dataclasses import replace

import numpy as np
import pytest

from adaptive.stats.pool.features import Features, normal_scores
from adaptive.stats.pool.prior import learn
from adaptive.stats.pool.rare import earlier_risks, followed
from adaptive.stats.pool.sample import fit

FAMILIES = np.arange(4000) // 200


def test_a_sparse_history_gives_the_families_true_risks():
    truth = np.where(FAMILIES < 2, 0.05, 0.001)
    cases = 1.0 * (np.random.default_rng(0).random((8, 4000)) < truth)
    risks = earlier_risks(cases, np.ones_like(cases), FAMILIES)
    assert risks[FAMILIES < 2].mean() == pytest.approx(0.05, rel=0.2)
    assert risks[FAMILIES >= 2].mean() == pytest.approx(0.001, rel=0.4)


def test_a_case_raises_its_family_s_risk_but_not_its_own():
    items = np.arange(0, 4000, 20)
    risks = followed(np.full(4000, 0.005), FAMILIES, items, 1.0 * (items == 0), np.ones(200))
    assert risks[1] > 3 * risks[201]
    assert risks[0] == pytest.approx(risks[201], rel=0.05)


def test_the_best_of_many_useless_columns_does_not_flatter_the_held_out_predictions():
    rng, none, ratios = np.random.default_rng(0), np.zeros((0, 40)), []
    for _ in range(12):
        columns = np.column_stack([normal_scores(rng.normal(size=40)) for _ in range(50)])
        prior = replace(learn(none, none), features=Features.of(columns, np.arange(50) < 25))
        scores = 1.0 * (rng.random(40) < 0.5)
        errors = scores - fit(prior, np.arange(40), scores).forecast.mean
        ratios.append(np.mean(errors**2) / 0.25)
    assert 0.98 < np.mean(ratios) < 1.12
