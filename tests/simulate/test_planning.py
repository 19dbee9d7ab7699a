import json

import pytest
from typer.testing import CliRunner

from adaptive import Axis, InputError, Stop, Study, plan, remaining, score_study
from adaptive.cli.main import build
from adaptive.simulate import planning

MINUTES = [Axis(name="minutes", low=0.25, high=4096, scale="log")]
SPEC = """
[[axes]]
name = "x"
low = 0
high = 10
[stop]
width = 1.5
[subject]
kind = "simulated"
threshold = 2
slope = 2
cost = 0.5
"""


@pytest.mark.slow
def test_trials_for_a_width_lie_a_little_above_the_limit():
    (scenario,) = plan(Study(MINUTES, Stop(width=1)), slope=1, cost=2, repeats=31)
    assert 61 < scenario.trials.median < 2.2 * 61
    assert scenario.cost.median == 2 * scenario.trials.median
    assert scenario.stop_reasons == {"precision": 31}


@pytest.mark.slow
def test_a_budget_gives_a_width_for_each_slope():
    scenarios = plan(Study(MINUTES, Stop(max_cost=30)), cost=0.5, repeats=5)
    assert [scenario.trials.median for scenario in scenarios] == [60] * 3
    assert scenarios[0].width.median > scenarios[2].width.median > 0


@pytest.mark.slow
def test_a_long_study_is_extended_by_the_square_root_law(monkeypatch):
    monkeypatch.setattr(planning, "_MOST_TRIALS", 300)
    (scenario,) = plan(Study(MINUTES, Stop(width=0.1)), slope=1, repeats=3)
    # The Cramér–Rao limit is 6,100, and real studies this narrow take about twice that.
    assert 6100 < scenario.trials.median < 3 * 6100
    assert scenario.width.median == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("stop", "options", "cause"),
    [
        (Stop(), {}, "needs a stop"),
        (Stop(max_cost=5), {}, "give the cost"),
        (Stop(width=1), {"slope": -1}, "slope must be above 0"),
    ],
)
def test_what_cannot_be_planned_says_why(stop, options, cause):
    with pytest.raises(InputError, match=cause):
        plan(Study(MINUTES, stop), **options)


@pytest.mark.slow
def test_the_command_spends_nothing_and_learns_from_a_pilot(tmp_path):
    spec = tmp_path / "study.toml"
    spec.write_text(SPEC)

    def call(*words):
        return CliRunner().invoke(build(), [words[0], str(spec), *words[1:]]).stdout

    assert "each trial at its ceiling" in call("plan", "--repeats", "2")
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]
    call("run", "--set", "stop.width=0.7")
    (planned,) = json.loads(call("plan", "--repeats", "2", "--json"))["plans"]
    (scenario,) = planned["scenarios"]
    assert scenario["threshold"] == pytest.approx(2, abs=0.6)
    assert scenario["cost"]["median"] == pytest.approx(scenario["trials"]["median"] / 2)


@pytest.mark.slow
def test_a_plan_with_guessing_is_near_the_limit():
    study = Study(MINUTES, Stop(width=1), level=0.75, guess=0.5)
    (scenario,) = plan(study, slope=0.8, repeats=7)
    assert scenario.trials.median > (2 * 1.96 / 0.8) ** 2 / (0.75 * 0.25)


def test_a_gate_is_planned_on_an_equal_of_its_baseline():
    history = [{"agent": "old", "task_id": str(n), "score": n % 2} for n in range(60)]
    gate = {"baseline": "old", "margin": 0.3, "deterministic": True}
    (scenario,) = plan(score_study(history, history, **gate), repeats=3)
    assert (scenario.like, scenario.threshold) == ("an equal of old", pytest.approx(0.5))
    assert scenario.stop_reasons == {"decided": 3} and scenario.trials.high < 60


def test_a_guess_at_a_score_moves_the_subjects():
    study = score_study([{"task_id": str(n)} for n in range(300)], stop=Stop(width=0.25))
    (middling,), (low,) = (plan(study, threshold=guess, repeats=3) for guess in (0.5, 0.03))
    assert (middling.threshold, low.threshold) == pytest.approx((0.5, 0.03))
    assert low.trials.median < 0.7 * middling.trials.median


@pytest.mark.parametrize("forecast", [plan, remaining])
def test_a_path_in_place_of_a_study_is_named(forecast):
    with pytest.raises(InputError, match=r"Study.open\(JOURNAL\), not of the type str"):
        forecast("a.db")
