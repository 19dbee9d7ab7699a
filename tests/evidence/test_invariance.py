import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from adaptive import InputError
from adaptive.evidence.invariance import conditional
from adaptive.validity import check_invariance


def runs(shifts, *, abilities=(1.0, -0.5), slopes=(0, 0), repeats=40, interaction=0.0, seed=0):
    rng, items = np.random.default_rng(seed), len(shifts)
    item, who, _ = np.indices((items, len(abilities), repeats)).reshape(3, -1)
    x = np.linspace(-2, 2, items)[item]
    eta = rng.normal(0, 0.7, items)[item] + np.take(abilities, who) + np.take(slopes, who) * x
    eta += (who > 0) * (
        np.take(shifts, item) + rng.normal(0, interaction, (items, who.max() + 1))[item, who]
    )
    score = rng.random(len(eta)) < expit(eta)
    columns = {"subject": who, "item": item, "family": item % 8, "x": x, "score": score}
    return {name: column.tolist() for name, column in columns.items()}


def flagged(entries):
    return {int(entry.name) for entry in entries if entry.flagged}


def test_the_null_is_fishers_noncentral_hypergeometric():
    wins, trials, focal = np.array([9, 4]), np.array([12, 15]), np.array([False, True])
    null = conditional.item_null(wins, trials, expit([0.3, -0.6]), focal)
    want = stats.nchypergeom_fisher(27, 15, 13, np.exp(-0.9))
    assert null.chances == pytest.approx(want.pmf(np.arange(16)))
    assert conditional.p_value(null) == pytest.approx(2 * want.cdf(3) + want.pmf(4))
    low = stats.nchypergeom_fisher(27, 15, 13, np.exp(conditional.effect(null, 0.025).low - 0.9))
    assert low.sf(4) + low.pmf(4) / 2 == pytest.approx(0.025, rel=1e-4)


def test_two_subjects_are_matched_by_the_mantel_haenszel_odds_ratio():
    tables = pytest.importorskip("statsmodels.stats.contingency_tables")
    wins, trials = np.random.default_rng(0).binomial(10, [0.7, 0.4], (50, 2)), np.full((50, 2), 10)
    eta = conditional.abilities(wins, trials, np.ones((50, 1)), np.ones(50, bool))
    pooled = tables.StratifiedTable([np.column_stack([w, 10 - w]) for w in wins]).logodds_pooled
    assert eta[0, 0] - eta[0, 1] == pytest.approx(pooled, abs=1e-3)


def test_planted_items_are_found_and_a_gap_in_ability_is_not():
    shifts = np.zeros(40)
    shifts[[3, 20]] = 3, -3
    found = check_invariance(runs(shifts))
    assert flagged(found.items) == {3, 20}
    for entry in found.items[:2]:
        low, high = entry.effect.low or -np.inf, entry.effect.high or np.inf
        assert low * high > 0 and low < shifts[int(entry.name)] < high
    assert [e.q for e in found.items] == pytest.approx(
        np.minimum.accumulate([e.p * 40 / rank for rank, e in enumerate(found.items, 1)][::-1])[
            ::-1
        ]
    )


def test_a_family_shows_what_its_single_runs_cannot():
    found = check_invariance(runs(3.0 * (np.arange(400) % 8 == 5), repeats=1))
    assert (flagged(found.families), flagged(found.items)) == ({5}, set())


def test_a_flatter_curve_counts_only_if_the_axis_is_left_out():
    table = runs(np.zeros(40), slopes=(0, -1.2))
    assert len(flagged(check_invariance(table).items)) > 5
    assert not flagged(check_invariance(table, axis="x").items)


def test_the_interactions_of_single_models_are_not_taken_for_the_groups():
    table = runs(np.zeros(60), abilities=[0] * 5, slopes=[0] * 5, repeats=30, interaction=1.5)
    found = check_invariance(table, reference="0")
    assert found.likeness["others"] == pytest.approx(0.27, abs=0.06)  # Var(p) / (p (1 − p))
    assert not flagged(found.items)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "name the reference"),
        ({"reference": "9"}, "no subject '9'"),
        ({"reference": ["0", "1", "2"]}, "none to compare"),
        ({"reference": "0", "family": "subject"}, "also in the family"),
        ({"reference": "0", "false_discovery_rate": 5}, "must be in"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        check_invariance(runs(np.zeros(8), abilities=[0] * 3, slopes=[0] * 3), **options)


def test_metrs_models_against_its_human_baseliners(shared_data):
    path = shared_data / "metr" / "all_runs.jsonl"
    found = check_invariance(path, reference="human", axis="human_minutes", scale="log")
    assert (len(found.others), len(found.items) + found.untested) == (10, 83)
    family = found.families[0]  # people, who are stronger overall, fail all of its runs
    assert (family.name, family.reference_runs, family.reference_rate) == ("avoid_shutdown", 7, 0)
    assert family.effect.low > 0 and family.runs == 432
