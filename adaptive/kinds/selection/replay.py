"""What a selection would have saved on full runs that were already paid for."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.core.units import share
from adaptive.kinds.selection.settings import CANDIDATE, MARGIN
from adaptive.kinds.selection.study import selection_study
from adaptive.kinds.selection.summary import SelectionSummary
from adaptive.pools.settings import IntervalKind
from adaptive.readers import Runs
from adaptive.report.view import Table, View
from adaptive.report.wording import count
from adaptive.simulate.replays import INTERVALS, chosen_agents, earlier_runs, places_of
from adaptive.simulate.runner import play
from adaptive.stats.pool.model_based import LEAST_AGENTS
from adaptive.study.copies import copy_of

_FIELD = 8  # the latest agents, where none is named


class Pick(Frozen):
    """One study. `budget` and `spent` are shares of the full runs, and `regret` is in score."""

    interval: str
    budget: float | None
    pick: str
    probability: float
    regret: float
    trials: int
    spent: float


class SelectionReplay(Frozen):
    """`values` are the candidates' scores in their full runs, which cost `full_cost` together."""

    kind: Literal["selection"] = "selection"
    values: dict[str, float]
    margin: float
    picks: tuple[Pick, ...]
    full_cost: float
    cost_unit: str
    notes: tuple[str, ...]


def replay(
    runs: Runs,
    *,
    agents: Sequence[str],
    intervals: Sequence[IntervalKind],
    budgets: Sequence[float],
    repeats: int,
    confidence: float,
    seed: int,
    progress: Callable[[str], object],
    margin: float | None,
) -> tuple[SelectionReplay, View]:
    """Race the agents again, with those before them as history. With no budget, until sure."""
    if not all(0 < budget <= 1 for budget in budgets):
        raise InputError(f"a budget is a share above 0 and up to 1, such as 0.1; got {budgets}")
    notes, margin = list(runs.notes), MARGIN if margin is None else margin
    places = places_of(runs, notes)
    names = chosen_agents(runs, places, agents)
    names = names if agents else names[-_FIELD:]
    if len(names) < 2:
        raise InputError("a selection needs two agents or more: name each with --agent")
    first = min(names, key=lambda name: (name in places, places.get(name, 0)))
    history, rows = earlier_runs(runs, places, first), _shared_rows(runs, names, notes)
    used = np.concatenate([own.ravel() for own in rows.values()])
    priced = bool((runs.cost[used] > 0).mean() >= 0.5)
    costs = np.ones(len(runs))
    if priced:  # a run of unknown cost counts as the median one
        costs = np.where(runs.cost > 0, runs.cost, np.median(runs.cost[used][runs.cost[used] > 0]))
    scores = np.mean([runs.score[own].mean(axis=1) for own in rows.values()], axis=0)
    values, full = dict(zip(names, scores.tolist(), strict=True)), float(costs[used].sum())
    items = {"task_id": list(rows), "runs": [own.shape[1] for own in rows.values()]}
    if len(set(families := [runs.family[own[0, 0]] for own in rows.values()])) < len(rows):
        items["task_family"] = families

    def attempt(interval: IntervalKind, budget: float | None, seed: int) -> Pick:
        progress(f"replaying a {INTERVALS[interval]} selection")
        stop = Stop(
            max_cost=budget * full if budget and priced else None,
            max_trials=max(round(budget * full), 1) if budget and not priced else None,
            confidence=confidence,
        )
        study = copy_of(designs[interval], stop, seed)
        unused = {task: own.tolist() for task, own in rows.items()}

        def answer(trial: Trial) -> Outcome:
            assert trial.item is not None
            row = unused[trial.item.id][names.index(str(trial.context[CANDIDATE]))].pop()
            return Outcome(score=runs.score[row], cost=costs[row] if priced else None)

        result = play(study, answer)
        summary = result.summary
        assert isinstance(summary, SelectionSummary)
        if summary.best is None:
            raise InputError(f"a budget of {budget:g} of the full runs buys no trial")
        return Pick(
            interval=interval,
            budget=budget,
            pick=summary.best,
            probability=summary.probability,
            regret=scores.max() - values[summary.best],
            trials=result.trials,
            spent=(result.cost if priced else result.trials) / full,
        )

    usual: list[IntervalKind] = ["design"]
    if history and len(history.agents) >= LEAST_AGENTS:
        usual.append("model")
    designs = {
        each: selection_study(items, names, history, margin, interval=each).design
        for each in intervals or usual
    }
    shares: Sequence[float | None] = budgets or [None]
    found = SelectionReplay(
        values=values,
        margin=margin,
        picks=[attempt(i, b, seed + n) for i in designs for b in shares for n in range(repeats)],
        full_cost=full,
        cost_unit=(runs.cost_unit or "cost") if priced else "trials",
        notes=notes,
    )
    return found, _view(found)


def _shared_rows(runs: Runs, names: Sequence[str], notes: list[str]) -> dict[str, np.ndarray]:
    """For each item that all the candidates ran, (candidates, runs) rows: as many as all have."""
    by_task: dict[str, dict[str, list[int]]] = defaultdict(lambda: {name: [] for name in names})
    for name in names:
        if runs.of(name).is_selective:
            raise InputError(f"{name} cannot be replayed: a study chose its runs. Give a full run")
        for row in np.flatnonzero(runs.agent == name).tolist():
            by_task[runs.task[row]][name].append(row)
    rows = {
        task: np.array([each[:least] for each in own.values()])
        for task, own in sorted(by_task.items())
        if (least := min(map(len, own.values())))
    }
    if not rows:
        raise InputError(f"no item was run by all of {', '.join(names)}")
    if missing := len(by_task) - len(rows):
        notes.append(f"Left out: {count(missing, 'item')} that some candidate did not run.")
    return rows


def _view(found: SelectionReplay) -> View:
    right = sum(each.regret <= found.margin + 1e-9 for each in found.picks)
    spent = float(np.median([each.spent for each in found.picks]))
    rows = [
        (
            INTERVALS[each.interval],
            each.budget and share(each.budget),
            f"{each.spent:.1%}",
            each.trials,
            each.pick,
            f"{each.probability:.0%}",
            f"{100 * each.regret:.1f}",
        )
        for each in found.picks
    ]
    key = (
        f"Budget and spend are shares of the full runs' {found.cost_unit}, {found.full_cost:,.6g}. "
        "Regret is the points by which the pick's full run falls short of the best one."
    )
    columns = ["method", "budget", "spent", "trials", "pick", "sure", "regret"]
    return View(
        title="What a selection would have saved",
        sentence=f"Among {len(found.values)} candidates, the pick was within "
        f"{100 * found.margin:g} points of the best in {right} of "
        f"{count(len(found.picks), 'replay')}, for a median of {spent:.0%} of the full runs' "
        f"{found.cost_unit}.",
        tables=[Table(columns, rows, key).trimmed()],
        notes=found.notes,
    )
