import csv
import json
import math
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from adaptive import InputError
from adaptive.core.units import MINUTES
from adaptive.horizon import fit_horizons, fit_trend
from adaptive.kinds.horizon.fit.sensitivity import SHAPES
from adaptive.kinds.horizon.model.logistic import run_weights
from adaptive.readers import read_runs, read_table

EXAMPLE = Path(__file__).parents[3] / "examples" / "simulated_runs.csv"
X = np.arange(11.0)


def runs_of(agent, scores, x=X):
    return [
        {"alias": agent, "task_id": n, "task_family": n, "human_minutes": 2**at, "score": score}
        for n, (at, score) in enumerate(zip(x, np.broadcast_to(scores, len(x)), strict=True))
    ]


def published(folder, name):
    with (folder / "cyber-horizons" / f"published_{name}.csv").open() as file:
        return {row["alias"]: row for row in csv.DictReader(file)}


def test_an_exact_curve_gives_its_horizons():
    runs = runs_of("a", special.expit(-0.6 * (X - 8)))
    fit = fit_horizons(runs, levels=[0.1])["a"]
    assert fit.p50.minutes == pytest.approx(256, rel=1e-3)
    assert fit.p80.minutes == pytest.approx(2 ** (8 - math.log(4) / 0.6), rel=1e-3)
    assert [horizon.extrapolated for horizon in fit.horizons.values()] == [False, False, True]
    assert fit_horizons(runs, regularization=0.1)["a"].p50.minutes == pytest.approx(284, abs=1)


@pytest.mark.parametrize(
    ("name", "length"), [("human", "best_available"), ("estimated", "model_estimate")]
)
@pytest.mark.slow
def test_the_published_horizons_reproduce(shared_data, name, length):
    folder, rows = shared_data / "cyber-horizons", published(shared_data, name)
    fit = fit_horizons(folder / f"runs_{name}.csv")
    joined = fit_horizons(
        folder / "model_runs.parquet",
        tasks=folder / "task_difficulties.parquet",
        columns={"minutes": f"{length}_minutes"},
        skip_incomplete=True,
    )
    assert len(fit.agents) == 12
    stable = 0
    for agent in fit.agents:
        for label, horizon in (("p50", agent.p50), ("p80", agent.p80)):
            row = rows[agent.agent]
            assert horizon.minutes == pytest.approx(float(row[label]), rel=0.01)
            low, high = float(row[f"{label}q0.025"]), float(row[f"{label}q0.975"])
            if high / low < 8:
                stable += 1
                assert np.log2([horizon.low / low, horizon.high / high]) == pytest.approx(
                    0, abs=0.4
                )
        assert joined[agent.agent].p50.minutes == pytest.approx(agent.p50.minutes)
    assert stable >= 12


def test_the_published_doubling_time_reproduces(shared_data):
    trend = fit_trend(shared_data / "cyber-horizons" / "published_human.csv")
    assert trend.doubling_days == pytest.approx(281.7, abs=0.05)


def test_metr_s_file_gives_metr_s_weights(shared_data):
    table = read_table(shared_data / "metr" / "all_runs.jsonl")
    runs = read_runs(table)
    for weighting in ("equal", "invsqrt"):
        theirs = table.numbers(f"{weighting}_task_weight")
        for own in (runs.agent == agent for agent in runs.agents):
            ours = run_weights(runs.task[own], runs.family[own], weighting)
            assert ours == pytest.approx(theirs[own], abs=1e-9)
    fit = fit_horizons(runs, release_dates=shared_data / "metr" / "release_dates.yaml", draws=100)
    assert [agent.agent for agent in fit.agents if agent.p50.reason] == ["davinci-002"]
    assert "the trend leaves out human, which has no release date" in fit.notes
    assert "p50 of gpt-3.5-turbo-instruct (extrapolated)" in fit.notes[-1]


def test_agents_with_no_crossing_get_a_bound_and_a_reason_and_spoil_nothing():
    normal = runs_of("normal", special.expit(4 - X))
    odd = runs_of("all", 1) + runs_of("none", 0) + runs_of("rising", X / 10) + runs_of("flat", 0.7)
    fit = fit_horizons(normal + odd + runs_of("one", 0.5, X[:1]), sensitivity=True)
    # Six passes in a row have a chance under 2.5% at even odds, and five do not.
    assert (fit["all"].p50.low, fit["all"].p50.high) == (2**5, math.inf)
    assert (fit["none"].p50.low, fit["none"].p50.high) == (0, 2**5)
    assert (fit["none"].p80.high, fit["all"].p80.low) == (2**2, 0)
    assert (fit["flat"].p50.high, fit["flat"].p80.low) == (math.inf, 0)
    reasons = {"all": "passes every", "none": "fails every", "rising": "not fall", "one": "same"}
    for name, reason in (reasons | {"flat": "not fall"}).items():
        assert fit[name].p50.minutes is None
        assert reason in fit[name].p50.reason
    assert fit["normal"] == fit_horizons(normal, sensitivity=True)["normal"]


def test_separated_runs_get_a_horizon_between_and_a_warning():
    fit = fit_horizons(runs_of("a", X < 5))
    assert fit["a"].p50.minutes == pytest.approx(2**4.5, rel=0.01)
    assert "too narrow" in fit.notes[0]


def test_the_seed_decides_the_draws_and_the_order_of_rows_does_not():
    rows = read_table(EXAMPLE).records()
    first = fit_horizons(rows, draws=100)
    assert fit_horizons(rows[::-1], draws=100).agents == first.agents[::-1]
    assert fit_horizons(rows, draws=100, seed=1)["sim-3"].p50.low != first["sim-3"].p50.low


def test_the_interval_has_the_width_that_theory_gives():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 1500)
    p = special.expit(-0.8 * (x - 5))
    p50 = fit_horizons(runs_of("a", rng.random(len(x)) < p, x))["a"].p50
    error = 1 / (0.8 * math.sqrt(np.sum(p * (1 - p))))  # of log2 p50, on a symmetric design
    assert math.log2(p50.high / p50.low) == pytest.approx(2 * 1.96 * error, rel=0.15)


@pytest.mark.parametrize(
    ("name", "curve"),
    [
        ("probit", stats.norm.cdf),
        ("Weibull", stats.gumbel_r.cdf),
        ("Cauchy", stats.cauchy.cdf),
        ("ceiling", lambda z: 0.85 * special.expit(z)),
        ("isotonic", lambda z: 0.5 + z / 9),
    ],
)
def test_each_shape_recovers_its_own_curve(name, curve):
    runs = runs_of("a", curve(0.7 * (6 - X)))
    fit = fit_horizons(runs, regularization=0, draws=0, sensitivity=True)["a"]
    for level, horizon in fit.horizons.items():
        assert set(SHAPES) < set(horizon.sensitivity)
        assert curve(0.7 * (6 - math.log2(horizon.sensitivity[name]))) == pytest.approx(level, 1e-4)


def test_other_weightings_equal_fits_made_with_them():
    others = fit_horizons(EXAMPLE, draws=0, sensitivity=True)["sim-4"].p50.sensitivity
    equal = fit_horizons(EXAMPLE, draws=0, weighting="equal")["sim-4"].p50.minutes
    assert others["weighting equal"] == pytest.approx(equal)


def test_the_trend_is_least_squares_through_the_leaders():
    days, p50 = [0, 100, 150, 300, 300, 500], [1, 3, 2, 7, 9, 20]
    dates = [date(2024, 1, 1) + timedelta(day) for day in days]
    trend = fit_trend({"agent": list("abcdef"), "p50": p50, "release_date": dates})
    assert [point.agent for point in trend.points if point.frontier] == list("abef")
    line = stats.linregress([0, 100, 300, 500], np.log2([1, 3, 9, 20]))
    margin = stats.t.ppf(0.975, 2) * line.stderr
    assert [1 / trend.high, 1 / trend.doubling_days, 1 / trend.low] == pytest.approx(
        [line.slope - margin, line.slope, line.slope + margin]
    )
    assert trend.r_squared == pytest.approx(line.rvalue**2)


def test_the_example_s_trend_holds_its_true_doubling_time():
    trend = fit_horizons(EXAMPLE).trend
    assert trend.low <= trend.bootstrap_low < 200 < trend.bootstrap_high <= trend.high < 300
    assert json.loads(trend.model_dump_json())["points"][0]["release_date"] == "2023-03-14"


def test_too_few_dates_give_no_trend_and_say_why():
    fit = fit_horizons(runs_of("model-a", X < 5), release_dates={"model a": "2025-01-01"})
    assert fit.trend is None
    assert "did you mean 'model a'" in fit.notes[-1]


@pytest.mark.parametrize(
    "option",
    [{"levels": [50]}, {"confidence": 95}, {"regularization": math.nan}, {"draws": 10**9}],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option)).rstrip("s")):
        fit_horizons(EXAMPLE, **option)


def test_durations():
    lengths = [0.046, 0.75, 0.999, 6.33, 9.999, 59.6, 190.2, 7200, 1e-9, 1e12]
    assert list(map(MINUTES, lengths)) == [
        *["2.8 s", "45 s", "1 min", "6 min 20 s", "10 min", "1 h", "3 h 10 min", "120 h"],
        *["<0.01 s", "over a million hours"],
    ]
