from datetime import date
from pathlib import Path

import numpy as np
import pytest

from adaptive import InputError
from adaptive.readers import load_runs, read_runs
from adaptive.report.text import as_text
from adaptive.simulate.replays import earlier_runs, replay
from adaptive.simulate.savings import equal_spend
from adaptive.simulate.views import replay_view

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated_runs.csv"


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


@pytest.mark.slow
def test_a_study_beats_a_random_subset_and_a_full_run_has_no_error(runs):
    options = {"agents": ["sim-5"], "strategies": ["history"], "budgets": [0.1, 1], "repeats": 1}
    found = replay(runs, "horizon", **options)
    subset, history = found.methods
    assert history.points[0].error < subset.points[0].error
    assert replay_view(found).sentence.endswith("×.")
    for method in found.methods:
        assert (method.points[1].spent, method.points[1].error) == pytest.approx((1, 0), abs=1e-6)


def test_a_scores_random_subset_has_the_textbook_error():
    scores = np.arange(120) % 3 == 0
    rows = [{"agent": "a", "task_id": str(n), "score": int(s)} for n, s in enumerate(scores)]
    found = replay(load_runs(rows), "score", budgets=[0.25], repeats=1)
    deviation = np.sqrt(scores.var(ddof=1) / 30 * 0.75)
    subset = found.methods[0].points[0]
    assert subset.error == pytest.approx(deviation * np.sqrt(2 / np.pi), rel=0.15)
    assert {method.points[0].trials for method in found.methods} == {30}
    assert (found.values, found.cost_unit) == ({"a": pytest.approx(1 / 3)}, "trials")


@pytest.mark.slow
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
    found = replay(read_runs(rows), "horizon", budgets=[0.1], repeats=1)
    assert found.methods[1].points[0].width == np.inf
    assert not any(
        "×" in line for line in as_text(replay_view(found)).splitlines() if "without" in line
    )
    assert "Do not quote" in found.notes[-2] and "only 12 runs" in found.notes[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"agents": ["sim-7"]}, "did you mean"),
        ({"budgets": [5]}, "such as 0.1"),
        ({"strategies": ["histry"]}, "did you mean"),
        ({"intervals": ["model"]}, "one interval"),
    ],
)
def test_bad_input_names_its_cause(runs, options, cause):
    with pytest.raises(InputError, match=cause):
        replay(runs, "horizon", **options)
