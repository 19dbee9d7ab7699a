"""What a score study is likely to need, found by running it on earlier agents' outcomes."""

from collections.abc import Iterator

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.pool import Pool
from adaptive.core.result import Result
from adaptive.core.trial import Trial
from adaptive.kinds.design import Design
from adaptive.kinds.score.prior import prior_of
from adaptive.kinds.score.settings import History
from adaptive.kinds.score.simulation import RecordedScores
from adaptive.kinds.score.summary import ScoreSummary
from adaptive.kinds.score.target import Score
from adaptive.stats.arrays import Array
from adaptive.stats.pool.model_based import complete_agents
from adaptive.study.planning import PILOT_TRIALS, Cost, Scenario, check_plan, scenario
from adaptive.study.study import Study

_AGENTS = 3
# The share of its items on which an equal checkpoint differs from the baseline, if runs are
# deterministic and if they are not.
_CHANGED = {True: 0.06, False: 0.17}
_FEWEST_REPEATS, _TRIALS_IN_ALL = 3, 2000  # long studies vary little, so fewer are run


def plan(
    study: Study,
    *,
    threshold: float | None,
    slope: float | None,
    cost: float | Cost | None,
    repeats: int,
) -> list[Scenario]:
    """The subjects are the latest earlier agents, or those nearest to the score `threshold`."""
    design, target, result = study.design, study.design.aim, study.result()
    assert isinstance(target, Score) and isinstance(result.summary, ScoreSummary) and design.pool
    check_plan(study, repeats=repeats)
    if slope is not None:
        raise InputError("a score has no slope; guess the score itself, as the threshold")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"the guess at a score is from 0 to 1, not {threshold:g}")
    if threshold is None and result.trials >= PILOT_TRIALS:
        threshold = result.summary.score.value
    prices = _prices(study, target, design.pool, cost)
    if study.stop.max_cost is not None and None in prices:
        raise InputError("to plan for a budget, give the cost of a trial")

    found = []
    for name, means, graded, history in _subjects(target, design, threshold):
        own, results = target.model_copy(update={"history": history}), list[Result]()
        while len(results) < repeats and (
            len(results) < _FEWEST_REPEATS or sum(r.trials for r in results) < _TRIALS_IN_ALL
        ):
            seed = len(results)
            simulated = Study(stop=study.stop, **design.arguments() | {"seed": seed, "target": own})
            recording = _recording(design.pool, means, graded, prices, seed)
            results.append(recording.play(simulated).result())
        score = float(means @ prior_of(target.history, design.pool).weights)
        found.append(scenario(score, 0.0, results).model_copy(update={"like": name}))
    return found


def _prices(
    study: Study, target: Score, pool: Pool, cost: float | Cost | None
) -> list[float | None]:
    if callable(cost):
        trials = (Trial(id=0, context={}, seed=0, item=item) for item in pool.items)
        return [cost(trial) for trial in trials]
    if cost is not None:
        return [cost] * len(pool.items)
    costs = prior_of(target.history, pool).costs()
    index = {item.id: number for number, item in enumerate(pool.items)}
    for trial, outcome, _ in study.records:
        if trial.item and outcome.score is not None and outcome.cost is not None:
            costs.update(index[trial.item.id], outcome.cost)
    known = [costs.expected(item) for item in index.values()]
    return list(target.history.costs) if None in known and target.history.costs else known


def _subjects(
    target: Score, design: Design, guess: float | None
) -> Iterator[tuple[str, Array, bool, History]]:
    """Each subject's name and mean scores, whether they are single runs', and its history."""
    assert design.pool is not None
    history, baseline = target.history, design.gate and design.gate.baseline
    items = len(ids := [item.id for item in design.pool.items])
    scores, runs = history.unpack(items)
    costs = np.array(history.costs) if history.costs else None
    if design.gate and baseline and guess is None:
        known = {
            i: s for i, s in zip(baseline.items, baseline.scores, strict=True) if s is not None
        }
        means, rng = np.array([known.get(i, baseline.value) for i in ids]), np.random.default_rng(0)
        differ = 2 * means.var()  # the share of the items that shuffling would change
        moved = np.flatnonzero(rng.random(items) * differ < _CHANGED[design.gate.deterministic])
        means[moved] = rng.permutation(means[moved])
        yield f"an equal of {baseline.name}", means, True, history
    rows = [
        row
        for row in complete_agents(runs).tolist()[::-1]
        if not baseline or history.agents[row] != baseline.name
    ]
    if guess is not None:
        rows.sort(key=lambda row: abs(np.nanmean(scores[row]) - guess))
    for row in rows[:_AGENTS]:
        others = np.arange(len(scores)) != row
        names = [name for name, kept in zip(history.agents, others, strict=True) if kept]
        rest = History.pack(names, scores[others], runs[others], costs)
        means = np.nan_to_num(scores[row], nan=np.nanmean(scores[row]))
        yield history.agents[row], means, bool(runs[row].max() == 1), rest
    if not rows and not (baseline and guess is None):
        means = np.full(items, 0.5 if guess is None else guess)
        yield "a subject that passes at random", means, False, history


def _recording(
    pool: Pool, means: Array, graded: bool, prices: list[float | None], seed: int
) -> RecordedScores:
    rng, runs = np.random.default_rng([seed, 1]), {}
    for item, mean, price in zip(pool.items, means.tolist(), prices, strict=True):
        luck = rng.random(item.max_uses or pool.max_uses or 1).tolist()
        runs[item.id] = [(mean if graded else float(draw < mean), price) for draw in luck]
    return RecordedScores(runs)
