"""What score studies would have saved on full runs that exist."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np
from scipy.special import ndtri

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Frozen
from adaptive.core.interval import tail_probability
from adaptive.core.pool import Item, Pool
from adaptive.core.stop import Stop
from adaptive.kinds.score.settings import History, IntervalKind
from adaptive.kinds.score.simulation import RecordedScores
from adaptive.kinds.score.tables import Matrix, as_history, tabulate
from adaptive.kinds.score.target import Score
from adaptive.readers import Runs
from adaptive.stats.arrays import Array
from adaptive.stats.pool.model_based import LEAST_AGENTS, complete_agents
from adaptive.study.study import Study

BUDGETS = (0.05, 0.1, 0.2, 0.4)
_MOST_AGENTS = 20
_SUBSETS = 400  # random subsets for each agent, which leave 7% of noise in its squared error


class ScorePoint(Frozen):
    """One method at one budget, which is a share of a full run's cost.

    `error` is the root mean squared error, and `width` the mean interval's. `efficiency` is a
    random subset's mean squared error over this method's. `saving` is what a random subset
    spends for the same error, over the budget. Both are None where there was no error.
    """

    budget: float
    trials: float
    error: float
    bias: float
    coverage: float | None
    width: float
    efficiency: float | None
    saving: float | None


class Method(Frozen):
    """`strategy` is "subset" for a random subset's mean, or else the kind of interval."""

    strategy: str
    points: tuple[ScorePoint, ...]


class ScoreSavings(Frozen):
    """`scores` are the replayed agents' full scores. Budgets are shares of their `cost_unit`."""

    scores: dict[str, float]
    items: int
    cost_unit: str
    repeats: int
    confidence: float
    strategies: tuple[Method, ...]
    notes: tuple[str, ...]


def replay(
    runs: Runs,
    *,
    agents: Sequence[str] = (),
    strategies: Sequence[str] = (),
    budgets: Sequence[float] = BUDGETS,
    repeats: int = 2,
    confidence: float = 0.95,
    seed: int = 0,
    progress: Callable[[str], None] = lambda _: None,
) -> ScoreSavings:
    """Estimate each agent's score from part of its run, with the agents before it as history."""
    kinds, z = get_args(IntervalKind), -float(ndtri(tail_probability(confidence)))
    for name in strategies:
        if name not in kinds:
            raise InputError(f"a score has no strategy {name!r}: {suggest(name, kinds)}")
    if wrong := [budget for budget in budgets if not 0 < budget < 1]:
        raise InputError(f"a budget is a share of a full run, between 0 and 1, not {wrong[0]:g}")
    budgets, notes = sorted(set(budgets)), list(runs.notes)
    families = dict(sorted(zip(runs.task, runs.family, strict=True)))
    matrix = tabulate(runs, list(families), "the runs", notes)
    complete = complete_agents(matrix.runs).tolist()
    rows = _replayed(matrix.agents, complete, agents)
    if not all(name in runs.released for name in matrix.agents):
        notes.append("Not every agent has a date, so each has the weaker ones as its history.")
    if not strategies:
        enough = complete.index(rows[0]) >= LEAST_AGENTS
        strategies = kinds if enough else kinds[:1]
    own = {row: runs.of(matrix.agents[row]) for row in rows}
    priced = all((each.cost > 0).all() for each in own.values())

    found: dict[str, list[Array]] = defaultdict(list)
    scores, rng = {}, np.random.default_rng(seed)
    for row, each in own.items():
        progress(f"replaying {matrix.agents[row]}")
        recording = _recording(each, priced)
        scores[matrix.agents[row]] = recording.score
        found["subset"].append(_subsets(recording, budgets, z, rng))
        ran = np.flatnonzero(matrix.runs[row])
        earlier = Matrix(matrix.agents[:row], *(values[:row, ran] for values in matrix[1:]))
        history = as_history(earlier) if row else History()
        history = history if priced else history.model_copy(update={"costs": None})
        pool = _pool(recording, families)
        for kind in dict.fromkeys(strategies):
            target = Score(interval=kind, history=history)
            for study_seed in rng.integers(2**31, size=repeats).tolist():
                study = Study(
                    [], Stop(confidence=confidence), seed=study_seed, pool=pool, target=target
                )
                found[kind].append(_marks(study, recording, budgets))
    subset = np.mean(found["subset"], axis=0)[:, 1]
    return ScoreSavings(
        scores=scores,
        items=len(families),
        cost_unit=(runs.cost_unit or "cost") if priced else "trials",
        repeats=repeats,
        confidence=confidence,
        strategies=[
            Method(strategy=name, points=_points(np.mean(marks, axis=0), subset, budgets))
            for name, marks in found.items()
        ],
        notes=notes,
    )


def _replayed(names: list[str], complete: list[int], wanted: Sequence[str]) -> list[int]:
    """The agents that were asked for, else the later half of those with nearly full runs."""
    for name in wanted:
        if name not in names:
            raise InputError(f"no agent is called {name!r}: {suggest(name, names)}")
        if names.index(name) not in complete:
            raise InputError(f"{name!r} lacks over a tenth of the items, so its score is unknown")
    if not complete:
        raise InputError("a replay needs an agent that ran nine tenths of the items or more")
    later = complete[len(complete) // 2 :][-_MOST_AGENTS:]
    return sorted({names.index(name) for name in wanted}) or later


def _recording(runs: Runs, priced: bool) -> RecordedScores:
    found = defaultdict(list)
    costs = runs.cost.tolist() if priced else [1.0] * len(runs)
    for task, score, cost in sorted(zip(runs.task, runs.score.tolist(), costs, strict=True)):
        found[task].append((score, cost))
    return RecordedScores(dict(found))


def _pool(recording: RecordedScores, families: dict[str, str]) -> Pool:
    grouped = len(set(families.values())) < len(families)
    return Pool(
        items=[
            Item(task, {}, family=families[task] if grouped else None, max_uses=len(runs))
            for task, runs in recording.runs.items()
        ]
    )


def _marks(study: Study, recording: RecordedScores, budgets: Sequence[float]) -> Array:
    """For each budget: the trials, squared error, error, whether it is covered, and the width."""
    total = sum(cost or 0 for runs in recording.runs.values() for _, cost in runs)
    marks: list[tuple[float, ...]] = []
    truth, spent = recording.score, 0.0
    for trial, score, cost in recording.answers(study):
        spent += cost or 0
        while spent > budgets[len(marks)] * total + 1e-9:
            found = study.measure.estimate(study.stop)
            error = (0.5 if found.value is None else found.value) - truth
            covered = found.low - 1e-9 <= truth <= found.high + 1e-9
            marks.append((trial.id, error**2, error, covered, found.width))
            if len(marks) == len(budgets):
                return np.array(marks)
        study.tell(trial, score, cost)
    raise InputError("a budget must be below a full run's cost")


def _subsets(
    recording: RecordedScores, budgets: Sequence[float], z: float, rng: np.random.Generator
) -> Array:
    """The same figures for the mean of runs taken in a random order, with its true error."""
    table = [(*run, 1 / len(runs)) for runs in recording.runs.values() for run in runs]
    scores, costs, weights = np.array(table, float).T
    errors, counts = np.empty((2, _SUBSETS, len(budgets)))
    limits, truth = np.array(budgets) * costs.sum() + 1e-9, recording.score
    for draw in range(_SUBSETS):
        order = rng.permutation(len(scores))
        means = np.append(0.5, np.cumsum((weights * scores)[order]) / np.cumsum(weights[order]))
        counts[draw] = count = np.searchsorted(np.cumsum(costs[order]), limits, side="right")
        errors[draw] = means[count] - truth
    square = np.mean(errors**2, axis=0)
    unknown = np.full(len(budgets), np.nan)
    return np.column_stack(
        [counts.mean(axis=0), square, errors.mean(axis=0), unknown, 2 * z * np.sqrt(square)]
    )


def _points(marks: Array, subset: Array, budgets: Sequence[float]) -> list[ScorePoint]:
    points = []
    for (trials, square, bias, covered, width), plain, budget in zip(
        marks.tolist(), subset.tolist(), budgets, strict=True
    ):
        efficiency = plain / square if square > 1e-18 else None
        # A random subset's squared error is in proportion to 1 / share − 1.
        saving = efficiency and 1 / (budget + (1 - budget) / efficiency)
        points.append(
            ScorePoint(
                budget=budget,
                trials=trials,
                error=math.sqrt(square),
                bias=bias,
                coverage=None if math.isnan(covered) else covered,
                width=width,
                efficiency=efficiency,
                saving=saving,
            )
        )
    return points
