import json
import math
import sys

import numpy as np
import pytest

from adaptive import InputError
from adaptive.cli.main import main
from adaptive.horizon import fit_horizons
from adaptive.readers import read_runs

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 10, 300)
NEEDED = 2 ** (X + RNG.normal(0, 2, 300))  # so the p50 doubles with the limit


def runs(name, cap, gives_up=math.inf):
    return [
        {"agent": name, "task": n, "family": n % 10, "minutes": 2**x}
        | {
            "score": int(needed <= min(cap, gives_up)),
            "cost": cap if needed > gives_up else min(needed, cap),
        }
        for n, (x, needed) in enumerate(zip(X, NEEDED, strict=True))
    ]


def test_a_limit_gives_what_a_run_with_that_limit_gave():
    limited = fit_horizons(runs("a", 256), run_limit=32, draws=100)["a"]
    assert limited.horizons == fit_horizons(runs("a", 32), draws=100)["a"].horizons


def test_the_limit_applies_to_each_attempt():
    def twice(cap):
        return runs("a", cap) + runs("a", cap, gives_up=4)

    limited = fit_horizons(twice(256), run_limit=32, any_of=2, draws=0)["a"].p50
    assert limited == fit_horizons(twice(32), any_of=2, draws=0)["a"].p50


def test_the_curve_has_the_true_gain_and_tells_a_plateau():
    fit = fit_horizons(runs("a", 256) + runs("b", 256, gives_up=20), by_limit=True, draws=200)
    rising, flat = fit["a"].p50_by_limit, fit["b"].p50_by_limit
    assert [point.limit for point in rising.points] == [2**n for n in range(9)]
    assert rising.gain_low < 2 < rising.gain_high
    assert np.log2([point.value for point in rising.points]) == pytest.approx(range(9), abs=0.8)
    assert (rising.levelled_off, flat.levelled_off, flat.gain) == (False, True, 1)
    assert rising.points[-1].value == fit["a"].p50.minutes


def test_a_limit_that_was_never_run_is_not_claimed():
    fit = fit_horizons(runs("a", 256), run_limit=1e6, by_limit=True, draws=0)
    assert fit["a"].run_limit == fit["a"].p50_by_limit.points[-1].limit == 256
    assert "hold only up to the agent's costliest run: a (256)" in fit.notes[-1]


def test_unknown_costs_are_not_free():
    unknown = [{**run, "cost": 0} for run in runs("none", 256)]
    some = [{**run, "cost": None} if run["task"] % 5 == 0 else run for run in runs("some", 256)]
    fit = fit_horizons(runs("a", 256) + unknown + some, run_limit=64, by_limit=True, draws=100)
    assert (fit["none"].p50.minutes, fit["none"].p50_by_limit) == (None, None)
    assert fit["none"].p50.reason == "the costs of its runs are unknown"
    assert (
        fit["some"].p50.minutes < fit["a"].p50.minutes < fit["a"].p50.high <= fit["some"].p50.high
    )
    with pytest.raises(InputError, match="needs each run's cost"):
        fit_horizons(unknown, run_limit=64)
    with pytest.raises(InputError, match="above 0"):
        fit_horizons(some, run_limit=math.nan)


def test_a_benchmark_with_no_lengths_gets_the_curve_of_its_score(tmp_path, monkeypatch, capsys):
    rows = "".join(f"a,{run['task']},{run['score']},{run['cost']}\n" for run in runs("a", 256))
    (table := tmp_path / "runs.csv").write_text("agent,task,score,cost\n" + rows)
    monkeypatch.setattr(sys, "argv", ["adaptive", "budget", str(table), "--json"])
    with pytest.raises(SystemExit):
        main()
    points = json.loads(capsys.readouterr().out)["agents"][0]["score_by_limit"]["points"]
    assert [p["value"] for p in points] == pytest.approx(
        [np.mean(p["limit"] >= NEEDED) for p in points]
    )
    middle = points[5]
    wald = 2 * 1.96 * math.sqrt(middle["value"] * (1 - middle["value"]) / 300)
    assert middle["high"] - middle["low"] == pytest.approx(wald, rel=0.15)


def test_published_runs_under_limits(shared_data):
    own = read_runs(shared_data / "cyber-horizons" / "runs_human.csv").of("Opus 4.6")
    found = [fit_horizons(own, run_limit=limit, draws=0).agents[0].p50 for limit in (5e4, 2e5, 1e6)]
    assert [p50.minutes for p50 in found] == pytest.approx([15, 36, 114], abs=0.5)


@pytest.mark.slow
def test_a_gain_that_the_seed_would_decide_is_open(shared_data):
    published = read_runs(shared_data / "cyber-horizons" / "runs_human.csv")
    wild, settled = (
        fit_horizons(published.of(name), by_limit=True).agents[0].p50_by_limit
        for name in ("GPT-5.5", "o3")
    )
    assert 1 < wild.gain_low < wild.gain < wild.gain_high == math.inf
    assert settled.gain_high < 1.5
