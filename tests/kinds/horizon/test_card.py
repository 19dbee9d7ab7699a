"""What a page for a model card shows: open bounds, the recent trend, studies and labels."""

import math
from datetime import date, timedelta
from itertools import combinations

import numpy as np
import pytest
from matplotlib.path import Path
from scipy import stats

from adaptive import Identity, InputError, Stop, horizon_study
from adaptive.horizon import fit_horizons, fit_trend
from adaptive.kinds.horizon.fit.view.horizons import horizons_view, ordered
from adaptive.kinds.horizon.fit.view.trend import trend_view
from adaptive.kinds.horizon.model.bounds import interval
from adaptive.readers import read_runs
from adaptive.report.drawing import draw
from adaptive.report.plotting import drawing
from adaptive.report.text import as_text
from tests.kinds.horizon.test_study import HISTORY, NEW, TASKS, play

START = date(2020, 1, 1)


def table(days, doublings):
    return [
        {"agent": f"model number {n}", "release_date": START + timedelta(int(day)), "p50": 2.0**y}
        for n, (day, y) in enumerate(zip(days, doublings, strict=True))
    ]


def test_only_an_unsettled_bound_beyond_the_tasks_is_open():
    rng, lengths = np.random.default_rng(0), np.array([0.0, 10.0])
    assert interval(rng.normal(12, 1, 1000), lengths, 0.95)[2] is None
    low, high, reason = interval(8 + rng.pareto(2, 1000), lengths, 0.95)
    assert (math.isfinite(low), high, "another seed" in reason) == (True, math.inf, True)
    assert math.isfinite(interval(8 + rng.pareto(2, 100_000), lengths, 0.95)[1])


def test_a_published_bound_that_moves_with_the_seed_is_always_open(shared_data):
    runs = read_runs(shared_data / "cyber-horizons" / "runs_human.csv")
    runs = runs.take(np.isin(runs.agent, ["GPT-5.5", "GPT-5.3 Codex"]))
    for seed in range(6):
        fit = fit_horizons(runs, seed=seed)
        assert (fit["GPT-5.5"].p50.high, fit["GPT-5.3 Codex"].p50.open_reason) == (math.inf, None)


def test_since_limits_the_trend_and_the_slopes_are_compared():
    days = 100.0 * np.arange(10)
    y = np.where(days < 500, days / 200, days / 50 - 7) + np.tile([0.1, -0.1], 5)
    trend = fit_trend(table(days, y), since=START + timedelta(500))
    before, after = stats.linregress(days[:5], y[:5]), stats.linregress(days[5:], y[5:])
    t = (after.slope - before.slope) / math.hypot(before.stderr, after.stderr)
    assert (len(trend.points), trend.doubling_days) == (5, pytest.approx(1 / after.slope))
    assert trend.change.p_value == pytest.approx(2 * stats.t.sf(t, 6))
    assert "differs from the 200 days before" in trend_view(trend).sentence
    assert not fit_trend(table(days, days / 200)).change.differs


def test_a_study_joins_the_table_and_the_trend_as_an_estimate(tmp_path):
    path, identity = tmp_path / "run.db", Identity(name="new")
    with horizon_study(
        TASKS, HISTORY, Stop(max_trials=25), journal=path, identity=identity
    ) as study:
        play(study)
        result = study.result()
    dates = {
        name: START + timedelta(99 * n) for n, name in enumerate(["old0", "old1", "old2", "new"])
    }
    fit = fit_horizons(HISTORY, release_dates=dates, studies=[path], draws=100)
    p50 = fit["new"].p50
    assert (p50.minutes, p50.low) == pytest.approx((result.value, result.summary.similar_tasks_low))
    assert [point.estimated for point in fit.trend.points] == [False, False, False, True]
    assert "new †" in as_text(horizons_view(fit, list))
    assert ordered(fit, "horizon").agents[0].agent == "new"
    with pytest.raises(InputError, match="same --weighting"):
        fit_horizons(HISTORY, studies=[path], weighting="none", draws=0)
    with pytest.raises(InputError, match="another suite"):
        fit_horizons(NEW[:20], studies=[path], draws=0)


@pytest.mark.parametrize("count", [20, 60])
def test_every_point_has_a_label_that_nothing_touches(count):
    rng = np.random.default_rng(1)
    days = np.r_[0, np.sort(rng.uniform(1000, 1500, count - 1))]
    trend = fit_trend(table(days, days / 200 + rng.normal(0, 0.7, count)))
    plot = draw(trend_view(trend).figure.made())
    (ax,) = plot.axes
    with drawing(plot):
        boxes = [label.get_window_extent() for label in ax.texts]
    lines = [Path(ax.transData.transform(line.get_xydata())) for line in ax.lines]
    marks = ax.transData.transform(np.vstack([marks.get_offsets() for marks in ax.collections]))
    assert len(boxes) == count
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert not any(line.intersects_bbox(box, filled=False) for line in lines for box in boxes)
    assert not any(box.count_contains(marks) for box in boxes)
