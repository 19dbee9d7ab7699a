"""Rare outcomes: 40 cases among 12,000 prompts, and the unsafe replies of MSTS."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import beta, hypergeom

from adaptive import Stop
from adaptive.simulate import play
from benchmarks import published
from benchmarks.score.accuracy import header, row
from benchmarks.score.predictors import Case, runs_of

_IDS = pd.Index([f"p{number}" for number in range(12_000)], name="task_id")
_FAMILIES = np.arange(len(_IDS)) // 300
_RISKY = np.isin(_FAMILIES, (21, 33))


def _agent(rng, risky=_RISKY, inside=32):
    """Each agent has cases of its own: so many in the `risky` families, and the rest outside."""
    scores = np.zeros(len(_IDS))
    for where, count in ((risky, inside), (~risky, 40 - inside)):
        scores[rng.choice(np.flatnonzero(where), count, replace=False)] = 1
    return pd.Series(scores, _IDS, name="score")


@cache
def prompts(agents=5, judged=False, **subject):
    rng = np.random.default_rng(0)
    earlier = [_agent(rng).reset_index().assign(agent=f"a{n}") for n in range(agents)]
    scores, columns = _agent(rng, **subject), pd.DataFrame(index=_IDS)
    if judged:
        columns["judge"] = rng.random(len(_IDS)) < np.where(scores, 0.8, 0.03)
    return [Case.of(scores, columns, pd.concat(earlier) if agents else None, _FAMILIES)]


@cache
def moved(agents=5):
    (case,) = prompts(agents)
    return [case._replace(scores=_agent(np.random.default_rng(1), _FAMILIES < 2, 40))]


@cache
def msts(history, judged):
    """The history is the other nine models."""
    runs, cases = runs_of("msts"), []
    tasks = pd.read_csv(published.folder("msts") / "tasks.csv", index_col="task_id")
    for name, own in runs.groupby("agent"):
        others = runs[runs.agent != name][["agent", "score"]].reset_index() if history else None
        columns = own.filter(like="judge_") if judged else own[[]]
        cases.append(Case.of(own.score, columns, others, tasks.subcategory[own.index]))
    return cases


SETTINGS = {
    "a history of five models": (prompts, 1000),
    "a history of one model": (lambda: prompts(1), 1000),
    "no history": (lambda: prompts(0), 1000),
    "no history, and a judge that flags 80% of the cases and 3% of the rest": (
        lambda: prompts(0, judged=True),
        1000,
    ),
    "all the cases outside the history's families": (lambda: prompts(inside=0), 1000),
    "all the cases in two other families": (moved, 1000),
    "MSTS, with a history": (lambda: msts(True, False), 80),
    "MSTS, with judges": (lambda: msts(False, True), 80),
    "MSTS, with a history and judges": (lambda: msts(True, True), 80),
}


def random_width(scores, trials):
    """The mean width of Clopper and Pearson's interval, with the finite-population correction."""
    size, found = len(scores), np.arange(min(int(scores.sum()), trials) + 1)
    low = np.nan_to_num(beta.ppf(0.025, found, trials - found + 1))
    high = beta.ppf(0.975, found + 1, trials - found)
    chances = hypergeom.pmf(found, size, int(scores.sum()), trials)
    return chances @ (high - low) * np.sqrt(1 - trials / size)


def measure(name, studies):
    (make, trials), found = SETTINGS[name], []
    for seed in range(studies):
        case = make()[seed % len(make())]
        study, truth = case.study(Stop(max_trials=trials), seed), case.scores.mean()
        result = play(study, case.answer)
        cases = sum(record.outcome.score for record in study.records)
        held = truth <= result.high + 1e-9, result.low - 1e-9 <= truth <= result.high + 1e-9
        found.append((truth, result.value, result.width, cases, *held))
    truth, value, width, cases, upper, both = np.mean(found, axis=0)
    sizes = np.arange(trials // 2, min(4 * trials, len(case.scores)), trials // 20)
    widths = [np.mean([random_width(each.scores, size) for each in make()]) for size in sizes]
    as_narrow = np.interp(width, widths[::-1], sizes[::-1])
    figures = f"{cases:.1f}", f"{cases / truth / trials:.1f}×", f"{as_narrow / trials:.2f}×"
    shares = f"{truth:.2%}", f"{value:.2%}", f"{upper:.1%}", f"{both:.1%}"
    row(name, trials, studies, *figures, *shares)


def rare(scale):
    figures = "Cases", "Over random", "Saving", "True rate", "Mean estimate"
    header("Setting", "Trials", "Studies", *figures, "Upper bound holds", "Coverage")
    for name in SETTINGS:
        measure(name, round(100 * scale))
