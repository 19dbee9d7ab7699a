from datetime import date
from pathlib import Path

import numpy as np
import pytest

from adaptive import InputError
from adaptive.kinds.horizon.replay.report import describe
from adaptive.kinds.horizon.replay.savings import earlier_runs, equal_spend, replay
from adaptive.readers import read_runs

EXAMPLE = Path(__file__).parents[3] / "examples" / "simulated_runs.csv"


@pytest.fixture(scope="module")
def runs():
    return read_runs(EXAMPLE)


def test_equal_spend_inverts_the_baselines_curve():
    baseline = np.array([[0.1, 0.4], [1.0, 0.5]])
    assert [equal_spend(baseline, e) for e in (2, 1, 0.75, 0.5, 0)] == pytest.approx(
        [0.1, 0.1, 0.2, 0.4, 1]
    )


def test_history_holds_only_agents_released_strictly_earlier(runs):
    released = {"sim-1": date(2020, 1, 1), "sim-2": date(2021, 1, 1), "sim-3": date(2021, 1, 1)}
    assert earlier_runs(runs, released, "sim-3").agents == ["sim-1"]
    assert earlier_runs(runs, released, "sim-1") is None
    assert earlier_runs(runs, released, "sim-6") is None


def test_a_study_beats_a_random_subset_and_a_full_run_has_no_error(runs):
    options = {"agents": ["sim-5"], "strategies": ["history"], "budgets": [0.1, 1], "repeats": 1}
    found = replay(runs, runs.released, **options)
    subset, history = found.strategies
    assert history.points[0].error < subset.points[0].error
    assert describe(found).endswith("×.")
    for strategy in found.strategies:
        assert (strategy.points[1].spent, strategy.points[1].error) == pytest.approx(
            (1, 0), abs=1e-6
        )


def test_no_saving_is_claimed_beside_an_unbounded_interval():
    rows = [
        {
            "agent": "a",
            "task_id": f"t{n}",
            "minutes": 2**n,
            "score": n in (0, 1, 2, 3, 5),
            "cost": 1,
        }
        for n in range(12)
    ]
    found = replay(read_runs(rows), {}, budgets=[0.1], repeats=1)
    assert found.strategies[1].points[0].width == np.inf
    assert "×" not in describe(found).split("study without history", 1)[1]
    assert "Do not quote" in found.notes[-2] and "only 12 runs" in found.notes[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"agents": ["sim-7"]}, "did you mean"),
        ({"budgets": [5]}, "such as 0.1"),
        ({"strategies": ["history"]}, "release-dates"),
        ({"level": 1}, "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(runs, options, cause):
    with pytest.raises(InputError, match=cause):
        replay(runs, {}, **options)
