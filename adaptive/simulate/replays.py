"""What studies would have saved on full runs that were already paid for."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Frozen
from adaptive.kinds.design import Design
from adaptive.readers import Runs
from adaptive.simulate.recording import Recording
from adaptive.simulate.savings import Point, counted, mean_saving, subset_curve, summarise
from adaptive.stats.pool.model_based import LEAST_AGENTS

BUDGETS = (0.05, 0.1, 0.2, 0.4)
SUBSET = "subset"
# What a horizon study may use to choose its runs, and what a score's interval may rest on.
STRATEGIES = {
    "random": "random order, the study's estimate",
    "information": "study without history",
    "history": "study with history",
}
INTERVALS = {"design": "design-based", "model": "model-based"}
LABELS = {SUBSET: "random subset", **STRATEGIES, **INTERVALS}
_MOST_AGENTS = 20
_COMPLETE = 0.9  # of the items of the fullest run, that an agent needs unless it is named
_FEW_RUNS = 50  # a tenth of fewer is under five runs, which often hold no pass or no failure


class Method(Frozen):
    """The random subset, a strategy or an interval, by `name`.

    `saving` is the geometric mean over budgets of 5%, 10% and 20%; with none of those, over all.
    """

    name: str
    saving: float
    points: tuple[Point, ...]

    @property
    def bounded(self) -> bool:
        """Whether most intervals had both bounds, at each budget that `saving` rests on."""
        return all(math.isfinite(point.width) for point in counted(self.points))


class Replay(Frozen):
    """`values` are the agents' own from their full runs. Budgets are shares of `cost_unit`."""

    kind: str
    values: dict[str, float]
    methods: tuple[Method, ...]
    in_doublings: bool
    cost_unit: str
    confidence: float
    repeats: int
    seed: int
    notes: tuple[str, ...]


def replay(
    runs: Runs,
    kind: str,
    *,
    agents: Sequence[str] = (),
    intervals: Sequence[str] = (),
    strategies: Sequence[str] = (),
    budgets: Sequence[float] = BUDGETS,
    repeats: int = 2,
    confidence: float = 0.95,
    seed: int = 0,
    progress: Callable[[str], object] = lambda _: None,
    **options: Any,
) -> Replay:
    """Measure agents again from parts of their runs, each with the agents before it as history.

    `intervals` are for a score, and `strategies` for a horizon. `options` are the kind's own.
    """
    methods = _named_methods(kind, intervals, strategies)
    if not budgets or not all(0 < budget <= 1 for budget in budgets):
        raise InputError(f"a budget is a share above 0 and up to 1, such as 0.1; got {budgets}")
    budgets, notes = sorted(set(budgets)), list(runs.notes)
    places = places_of(runs, notes)
    chosen = chosen_agents(runs, places, agents)
    if not (priced := 2 * sum(_has_costs(runs.of(agent)) for agent in chosen) > len(chosen)):
        runs = replace(runs, cost=np.full(len(runs), np.nan))
    recordings = dict(_recordings(runs, chosen, kind, options, priced, bool(agents), notes))
    if not recordings:
        raise InputError(f"no agent can be replayed. {' '.join(notes[-3:])}")
    histories = {agent: earlier_runs(runs, places, agent) for agent in recordings}
    if first := [agent for agent, past in histories.items() if past is None]:
        notes.append(f"No agent comes before {', '.join(first)}, which had no history.")
    methods = list(dict.fromkeys(methods or _usual_methods(kind, histories)))

    attempts: dict[str, list[np.ndarray]] = defaultdict(list)  # each agent's, by method
    for number, (agent, own) in enumerate(recordings.items(), 1):
        progress(f"replaying {agent} ({number} of {len(recordings)})")
        seeds = np.random.SeedSequence([seed, zlib.crc32(agent.encode())]).generate_state(repeats)
        attempts[SUBSET].append(own.subsets(budgets, seed, confidence))
        for name in methods:
            design = _design(own, name, histories[agent])
            stops = (own.budget(budget, confidence) for budget in budgets)
            played = [[own.attempt(design, stop, s) for s in seeds.tolist()] for stop in stops]
            attempts[name].append(np.array(played))
    curve = np.mean([subset_curve(own, seed) for own in recordings.values()], axis=0)
    found = [_method(name, budgets, by_agent, curve) for name, by_agent in attempts.items()]
    in_doublings = own.axis is not None
    return Replay(
        kind=kind,
        values={a: 2**own.truth if in_doublings else own.truth for a, own in recordings.items()},
        methods=found,
        in_doublings=in_doublings,
        cost_unit=(runs.cost_unit or "cost") if priced else "trials",
        confidence=confidence,
        repeats=repeats,
        seed=seed,
        notes=(*notes, *_cautions(found, max(len(own.runs) for own in recordings.values()))),
    )


def earlier_runs(runs: Runs, places: Mapping[str, Any], agent: str) -> Runs | None:
    """The runs of the agents whose place, such as a date, is before this one's, if any is."""
    earlier = {name for name in places if agent in places and places[name] < places[agent]}
    rows = np.array([name in earlier for name in runs.agent])
    return runs.take(rows) if rows.any() else None


def places_of(runs: Runs, notes: list[str]) -> dict[str, Any]:
    """The agents' dates if most have one, and otherwise their mean scores."""
    dates = {agent: runs.released[agent] for agent in runs.agents if agent in runs.released}
    if 2 * len(dates) > len(runs.agents):
        return dates
    notes.append("Without release dates, each agent has the weaker ones as its history.")
    names, codes = np.unique(runs.agent, return_inverse=True)
    return dict(zip(names, np.bincount(codes, runs.score) / np.bincount(codes), strict=True))


def chosen_agents(runs: Runs, places: Mapping[str, Any], named: Sequence[str]) -> list[str]:
    """The agents that were named, else the later half of those with nearly full runs."""
    for name in named:
        if name not in runs.agents:
            raise InputError(f"no agent is called {name!r}: {suggest(name, runs.agents)}")
    if named:
        return list(dict.fromkeys(named))
    items = {agent: len(set(runs.task[runs.agent == agent])) for agent in places}
    complete = [agent for agent, count in items.items() if count >= _COMPLETE * max(items.values())]
    complete.sort(key=lambda agent: (places[agent], agent))
    return complete[len(complete) // 2 :][-_MOST_AGENTS:]


def _has_costs(runs: Runs) -> bool:
    return bool(np.mean(runs.cost > 0) >= 0.5)


def _recordings(
    runs: Runs,
    agents: Sequence[str],
    kind: str,
    options: Mapping[str, Any],
    priced: bool,
    named: bool,
    notes: list[str],
) -> Iterator[tuple[str, Recording]]:
    """The agents that can be replayed. `notes` gains a line for each that cannot."""
    for agent in agents:
        own = runs.of(agent)
        if own.is_selective:
            notes.append(f"{agent} is not replayed: a study chose its runs, so give a full run.")
            continue
        if priced and not _has_costs(own):
            notes.append(f"{agent} is not replayed: its runs' costs are unknown.")
            continue
        if priced and (unknown := ~(own.cost > 0)).any():
            notes.append(f"{agent}: {unknown.sum():,} runs of unknown cost count as its median.")
            own = replace(own, cost=np.where(unknown, np.median(own.cost[~unknown]), own.cost))
        if missing := len(set(runs.task) - set(own.task)):
            notes.append(f"{agent} lacks {missing:,} of the items, and is measured on the rest.")
        recording = Recording(own, kind, **options)
        low, high = np.log2(recording.axis.bounds) if recording.axis else (0, 1)
        if not abs(recording.truth) < 100:
            notes.append(f"{agent} is not replayed: its full run gives no {kind}.")
        elif not named and not low - 1e-9 <= recording.truth <= high + 1e-9:
            notes.append(f"{agent} is replayed only if named: its {kind} is extrapolated.")
        else:
            yield agent, recording


def _named_methods(kind: str, intervals: Sequence[str], strategies: Sequence[str]) -> list[str]:
    if kind == "horizon" and intervals:
        raise InputError("a horizon has one interval: leave out --interval")
    if kind != "horizon" and strategies:
        raise InputError(f"a {kind} has no strategies: give --interval design or --interval model")
    noun, known = ("strategy", STRATEGIES) if strategies else ("interval", INTERVALS)
    for name in (*intervals, *strategies):
        if name not in known:
            raise InputError(f"there is no {noun} {name!r}: {suggest(name, known)}")
    return [*intervals, *strategies]


def _usual_methods(kind: str, histories: Mapping[str, Runs | None]) -> list[str]:
    earlier = [len(past.agents) if past else 0 for past in histories.values()]
    if kind == "horizon":
        return ["information", "history"] if any(earlier) else ["information"]
    return list(INTERVALS) if min(earlier) >= LEAST_AGENTS else ["design"]


def _design(recording: Recording, method: str, history: Runs | None) -> Design:
    if method in INTERVALS:
        return recording.study(history, interval=method).design
    design = recording.study(history if method == "history" else None).design
    return design.model_copy(update={"strategy": "random"}) if method == "random" else design


def _method(
    name: str, budgets: Sequence[float], attempts: Sequence[np.ndarray], curve: np.ndarray
) -> Method:
    """`attempts` has each agent's (budgets, repeats, fields of `Attempt`)."""
    pooled = np.concatenate(attempts, axis=1)
    points = [summarise(b, each, curve) for b, each in zip(budgets, pooled, strict=True)]
    if name == SUBSET:
        points = [point.model_copy(update={"saving": 1.0}) for point in points]
    return Method(name=name, saving=mean_saving(points), points=points)


def _cautions(methods: Sequence[Method], runs: int) -> Iterator[str]:
    for method in methods:
        if method.name != SUBSET and not method.bounded:
            yield (
                f"Do not quote the saving for {LABELS[method.name]!r}: at some budget its median "
                "interval is unbounded, so its estimate is little more than its prior. Try a "
                "larger --budget."
            )
    if runs < _FEW_RUNS:
        yield (
            f"A full run has only {runs} runs, so a small budget buys very few. The savings then "
            "owe much to the study's prior and to luck."
        )
