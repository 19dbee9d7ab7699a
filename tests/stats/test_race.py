"""A race's stop keeps its error rate, and its runs go where the doubt is."""

import numpy as np
import pytest

from adaptive.kinds.selection.candidate import block_ends
from adaptive.stats.race import Race, repeated_bound


def race(value, error, **more):
    error = np.broadcast_to(error, len(value))
    return Race(np.array(value), error, error, np.full(len(value), 50.0), 500, **more)


@pytest.mark.parametrize("size", [50, 500, 10_000])
@pytest.mark.parametrize("risk", [0.1, 0.05, 0.01])
def test_luck_passes_the_repeated_test_at_the_stated_rate(size, risk):
    looks = block_ends(size)
    information = np.array(looks) / (size - np.array(looks))
    steps = np.random.default_rng(0).normal(size=(20_000, len(looks)))
    leads = np.cumsum(steps * np.sqrt(np.diff(information, prepend=0)), axis=1)
    bound = repeated_bound(risk, looks, size) * np.sqrt(information)
    assert 0.7 < (leads > bound).any(axis=1).mean() / risk < 1.15


def test_the_chance_is_the_normal_tail_of_the_nearest_rival():
    found = race([0.54, 0.51, 0.3], [0.03, 0.04, 0.04], margin=0.02)
    assert found.chances(0.95)[0] == pytest.approx(0.8413, abs=1e-4)
    assert found.rivals(0, 0.95).tolist() == [False, True, False]


def test_a_slight_lead_over_many_is_no_likely_pick():
    found = race([0.6] + [0.5] * 99, 0.1)
    assert found.pick(0.95) == 0 and found.chances(0.95)[0] < 0.05


def test_luck_that_the_rival_shares_is_no_winners_curse():
    def safety(correlation, curse):
        return race([0.54, 0.5], 0.03, correlation=correlation, curse=curse).safety[0, 1]

    assert safety(0.0, 1.5) == pytest.approx(0.04 / np.hypot(0.045, 0.03))
    assert safety(0.9, 1.5) / safety(0.9, 1) == pytest.approx(safety(0.0, 1.5) / safety(0.0, 1))


def test_runs_go_to_the_pick_and_its_nearest_rival_and_allow_for_those_in_flight():
    found, everyone = race([0.6, 0.57, 0.56, 0.3], 0.03), np.ones(4, bool)
    assert found.next(0, everyone, np.array([50, 50, 50, 50])) == 1
    assert found.next(0, everyone, np.array([50, 60, 50, 50])) == 0
    assert found.next(0, everyone, np.array([300, 300, 50, 50])) == 2
    assert found.next(0, everyone, np.array([50, 60, 50, 50]), np.array([4, 1, 1, 1])) == 1


def test_a_near_tie_does_not_starve_a_rival_that_has_hardly_run():
    runs, error = np.array([300.0, 300.0, 5.0]), np.array([0.01, 0.01, 0.15])
    found = Race(np.array([0.6, 0.6, 0.45]), error, error, runs, 500)
    assert found.next(0, np.ones(3, bool), runs) == 2
