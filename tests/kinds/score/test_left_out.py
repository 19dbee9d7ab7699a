"""Runs that their scorer leaves out of the mean, as Inspect's `Score.unscored` does."""

import numpy as np
import pytest

from adaptive import Outcome, Stop, score_study

UNSCORED = Outcome(error="no verdict", flag="unscored", ignorable=True)


def measured(scores, stop, seed=0, **options):
    """`scores` has a row for each item and a column for each of its runs."""
    items = [{"task_id": str(n), "half": n < 3} for n in range(len(scores))]
    study = score_study(items, stop=stop, seed=seed, runs=scores.shape[1], **options)
    left = [list(row) for row in scores]
    while trial := study.ask():
        score = left[int(trial.item.id)].pop()
        study.tell(trial, UNSCORED if np.isnan(score) else score)
    return study.result()


@pytest.mark.parametrize(("runs", "by"), [(1, None), (2, None), (2, "half")])
def test_a_full_run_is_the_mean_of_the_scored_and_runs_each_once(runs, by):
    scores = np.random.default_rng(0).random((12, runs))
    scores[[0, 5, 6]], scores[[1, 8], 0] = np.nan, np.nan
    result = measured(scores, Stop(width=1e-6), by=by)
    means = np.ma.masked_invalid(scores).mean(axis=1)
    truth = (means[:3].mean() + means[3:].mean()) / 2 if by else means.mean()
    assert (result.low, result.value, result.high) == pytest.approx((truth,) * 3)
    assert (result.trials + result.errors, result.stop_reason) == (scores.size, "precision")


def test_a_width_is_reached_and_a_bar_is_decided_from_part_of_the_items():
    scores = np.resize([1, 1, 1, 0, np.nan, np.nan], (600, 1))
    result = measured(scores, Stop(width=0.25))
    assert result.stop_reason == "precision" and result.trials < 100
    assert result.low < 0.75 < result.high
    assert measured(scores, Stop(above=0.55)).decision == "above"


@pytest.mark.slow
def test_the_model_based_interval_allows_for_sure_failures_that_are_unscored():
    rng = np.random.default_rng(0)
    hardness = rng.normal(0, 4, 200)
    history = [
        {"agent": f"v{agent}", "task_id": str(n), "score": int(rng.normal() > hard)}
        for agent in range(12)
        for n, hard in enumerate(hardness)
    ]
    scores = np.where(hardness > 1, np.nan, rng.normal(size=200) > hardness)[:, None]
    result = measured(scores, Stop(max_trials=40), history=history, interval="model")
    assert result.low < np.nanmean(scores) < result.high
