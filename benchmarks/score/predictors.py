"""Score studies with no history, whose items have a judge's verdicts or other predictors."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptive import Stop, Study, score_study
from adaptive.simulate import play
from adaptive.study.copies import copy_of
from benchmarks import published
from benchmarks.score.accuracy import header, row, subset_variance
from benchmarks.score.peers import driven


class Case(NamedTuple):
    """One agent's `scores` by item, the `columns` that predict them, and a study of it."""

    scores: pd.Series
    columns: pd.DataFrame
    first: Study

    @classmethod
    def of(cls, scores, columns, history=None, families=None):
        items = columns.assign(task_id=scores.index)
        if families is not None:
            items["task_family"] = families
        return cls(scores, columns, score_study(items, history, predictors=list(columns)))

    def study(self, stop, seed):
        return copy_of(self.first.design, stop, seed)

    def answer(self, trial):
        return self.scores[trial.item.id]


def runs_of(folder):
    return pd.read_csv(published.folder(folder) / "runs.csv.gz", index_col="task_id")


def judged(runs):
    return [Case.of(own.score, own.filter(like="judge_")) for _, own in runs.groupby("agent")]


@cache
def evouna():
    runs = runs_of("evouna")
    return judged(runs[runs.index.str.startswith("nq-")])


@cache
def msts():
    return judged(runs_of("msts"))


def swe_bench():
    """The scores of every fourth of the latest 64 submissions, whose names begin with a date."""
    return [own.score for _, own in runs_of("swe-bench").groupby("agent")][-64::4]


@cache
def task_features():
    features = pd.read_csv(published.folder("task-features") / "swe-bench.csv", index_col=0)
    return [Case.of(scores, features.loc[scores.index]) for scores in swe_bench()]


def noise(index, rng):
    """Fifty columns, of which half look like verdicts."""
    values = np.hstack([rng.normal(size=(len(index), 25)), rng.random((len(index), 25)) < 0.5])
    return pd.DataFrame(values, index).add_prefix("noise_")


@cache
def useless():
    rng = np.random.default_rng(0)
    return [Case.of(scores, noise(scores.index, rng)) for scores in swe_bench()]


@cache
def among_useless():
    rng = np.random.default_rng(0)
    return [Case.of(c.scores, c.columns.join(noise(c.scores.index, rng))) for c in evouna()]


@cache
def fooled():
    """The judge passes every right answer, and 40% of the wrong ones."""
    rng = np.random.default_rng(0)
    return [
        Case.of(scores, (scores + (rng.random(len(scores)) < 0.4)).clip(0, 1).to_frame("judge"))
        for scores in swe_bench()
    ]


SETTINGS = {
    "EVOUNA, two string matches": (evouna, 150),
    "EVOUNA, the same among fifty useless": (among_useless, 150),
    "MSTS, eight judges": (msts, 80),
    "SWE-bench, 28 task features": (task_features, 100),
    "SWE-bench, fifty useless predictors": (useless, 100),
    "SWE-bench, a judge that passes 40% of the failures": (fooled, 100),
}
COLUMNS = "Studies", "Error", "Bias", "Efficiency", "By width", "Coverage"


def figures(found, cases, trials):
    """The cells of `COLUMNS`, from each study's value and bounds. The cases take turns."""
    truths = np.resize([case.scores.mean() for case in cases], len(found))
    subset = np.resize([subset_variance(case.scores, trials) for case in cases], len(found))
    error, low, high = np.array(found, float).T - truths
    return (
        len(found),
        f"{100 * np.sqrt(np.mean(error**2)):.2f}",
        f"{100 * error.mean():+.2f}",
        f"{subset.mean() / np.mean(error**2):.2f}×",
        f"{(2 * 1.96 * np.sqrt(subset).mean() / np.mean(high - low)) ** 2:.2f}×",
        f"{np.mean((low <= 1e-9) & (high >= -1e-9)):.1%}",
    )


def measure(name, studies):
    (make, trials), found = SETTINGS[name], []
    for seed in range(studies):
        case = make()[seed % len(make())]
        result = play(case.study(Stop(max_trials=trials), seed), case.answer)
        found.append((result.value, result.low, result.high))
    row(name, trials, *figures(found, make(), trials))


def predictors(scale):
    header("Predictors", "Labels", *COLUMNS)
    for name in SETTINGS:
        measure(name, round(400 * scale))


def judge_peers(python, scale):
    """Where the predictors are real verdicts, the peers are given their mean."""
    header("Predictors", "Method", *COLUMNS)
    for name, (make, trials) in SETTINGS.items():
        if make in (evouna, msts):
            arrays = {
                "scores": np.array([case.scores for case in make()], float),
                "guesses": np.array([case.columns.mean(axis=1) for case in make()]),
                "size": trials,
                "studies": round(400 * scale),
            }
            for method, found in driven(python, "judge_driver.py", arrays).items():
                row(name, method, *figures(found, make(), trials))
