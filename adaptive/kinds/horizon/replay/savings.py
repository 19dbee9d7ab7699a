"""What horizon studies would have saved on runs that were already paid for."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Frozen
from adaptive.kinds.horizon.fit.table import check_unchosen
from adaptive.kinds.horizon.model.logistic import Floats
from adaptive.kinds.horizon.replay.runs import Attempt, Recording
from adaptive.readers import Runs

BUDGETS = (0.05, 0.1, 0.2, 0.3, 0.5)
SAVING_BUDGETS = (0.05, 0.1, 0.2)
STRATEGIES = {
    "subset": "random subset, METR's fit",
    "random": "random order, the study's estimate",
    "information": "study without history",
    "history": "study with history",
}
# The random subset's error is found at these budgets, as a mean over this many orders.
_BASELINE = (0.005, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 0.9)
_ORDERS = 100
_FEW_RUNS = 50  # a tenth of fewer is under five runs, which often hold no pass or no failure
_INTERVALS = 5  # random subsets are cheap: this many get an interval for each repeat of a study


class HorizonPoint(Frozen):
    """One strategy at one budget, over agents and repeats.

    `budget` and the mean `spent` are shares of a full run's cost. `error` is the mean and `width`
    the median, in doublings. `saving` is what a random subset spends for that error, over `spent`.
    """

    budget: float
    spent: float
    error: float
    coverage: float
    width: float
    saving: float


class StrategyReplay(Frozen):
    """`saving` is the geometric mean over budgets of 5%, 10% and 20%; with none of those, all."""

    strategy: str
    saving: float
    points: tuple[HorizonPoint, ...]
    errors_by_agent: dict[str, tuple[float, ...]]

    @property
    def bounded(self) -> bool:
        """Whether most intervals had both bounds, at each budget that `saving` rests on."""
        return all(np.isfinite(point.width) for point in _counted(self.points))


class Savings(Frozen):
    """`horizons` holds each replayed agent's minutes from its full run."""

    horizons: dict[str, float]
    strategies: tuple[StrategyReplay, ...]
    level: float
    confidence: float
    repeats: int
    seed: int
    cost_unit: str
    notes: tuple[str, ...]


def equal_spend(baseline: Floats, error: float) -> float:
    """The share of a full run at which the baseline's error falls to `error`.

    `baseline` is (2, points): spends that rise, and their errors. A full run has no error.
    """
    spend, errors = np.append(baseline[0], 1.0), np.append(baseline[1], 0.0)
    falling = np.minimum.accumulate(errors)
    return float(np.exp(np.interp(error, falling[::-1], np.log(spend[::-1]))))


def random_baseline(recordings: Sequence[Recording], seed: int) -> Floats:
    """A random subset's spend and error (2, points), as a mean over the recordings."""
    return np.mean([own.random_errors(_BASELINE, _ORDERS, seed) for own in recordings], axis=0)


def summarise(budget: float, attempts: Sequence[Attempt], baseline: Floats) -> HorizonPoint:
    spent, error, covered, width = np.array(attempts).T
    return HorizonPoint(
        budget=budget,
        spent=spent.mean(),
        error=error.mean(),
        coverage=covered.mean(),
        width=np.sort(width)[len(width) // 2],
        saving=equal_spend(baseline, error.mean()) / max(spent.mean(), 1e-12),
    )


def _counted(points: Sequence[HorizonPoint]) -> Sequence[HorizonPoint]:
    return [point for point in points if point.budget in SAVING_BUDGETS] or points


def mean_saving(points: Sequence[HorizonPoint]) -> float:
    return float(np.exp(np.mean(np.log([point.saving for point in _counted(points)]))))


def earlier_runs(runs: Runs, released: Mapping[str, date], agent: str) -> Runs | None:
    """The runs of agents released before this one, if there are any."""
    day = released.get(agent, date.min)
    rows = np.array([released.get(name, date.max) < day for name in runs.agent])
    return runs.take(rows) if rows.any() else None


def replay(
    runs: Runs,
    released: Mapping[str, date],
    *,
    agents: Sequence[str] = (),
    strategies: Sequence[str] = (),
    budgets: Sequence[float] = BUDGETS,
    repeats: int = 2,
    level: float = 0.5,
    confidence: float = 0.95,
    seed: int = 0,
    progress: Callable[[str], object] = lambda _: None,
) -> Savings:
    """Measure each agent again under each strategy and budget, from its recorded runs."""
    check_unchosen(runs)
    _check(runs, agents, strategies, budgets, repeats, level, confidence)
    budgets, notes = sorted(set(budgets)), list(runs.notes)
    recordings = dict(_recordings(runs, agents, level, confidence, notes))
    if not recordings:
        raise InputError(f"no agent can be replayed. {' '.join(notes[-3:])}")
    histories = {agent: earlier_runs(runs, released, agent) for agent in recordings}
    names = list(dict.fromkeys(["subset", *(strategies or ("information", "history"))]))
    if "history" in names and (first := [a for a, past in histories.items() if past is None]):
        if len(first) < len(histories):
            notes.append(f"No agent is dated before {', '.join(first)}, which had no history.")
        elif strategies:
            raise InputError("history needs agents released earlier: give --release-dates")
        else:
            names.remove("history")
            notes.append("No agent has an earlier one. For history, give --release-dates.")
    attempts: dict[tuple[str, float, str], list[Attempt]] = {}
    for number, (agent, own) in enumerate(recordings.items(), 1):
        progress(f"replaying {agent} ({number} of {len(recordings)})")
        seeds = np.random.SeedSequence([seed, zlib.crc32(agent.encode())])
        numbers = seeds.generate_state(repeats * _INTERVALS).tolist()
        for name in names:
            for budget in budgets:
                attempts[name, budget, agent] = _play(own, name, budget, histories[agent], numbers)
    baseline = random_baseline(list(recordings.values()), seed)
    found = tuple(_strategy(name, budgets, list(recordings), attempts, baseline) for name in names)
    notes.extend(_cautions(found, max(len(own.runs) for own in recordings.values())))
    return Savings(
        horizons={agent: 2**own.horizon for agent, own in recordings.items()},
        strategies=found,
        level=level,
        confidence=confidence,
        repeats=repeats,
        seed=seed,
        cost_unit=runs.cost_unit,
        notes=tuple(notes),
    )


def _cautions(found: Sequence[StrategyReplay], runs: int) -> Iterator[str]:
    for result in found:
        if result.strategy != "subset" and not result.bounded:
            yield (
                f"Do not quote the saving for {STRATEGIES[result.strategy]!r}: at some budget its "
                "median interval is unbounded, so its estimate is little more than its prior. "
                "Try a larger --budget."
            )
    if runs < _FEW_RUNS:
        yield (
            f"A full run has only {runs} runs, so a small budget buys too few for METR's fit. The "
            "savings then owe much to the study's prior and to luck."
        )


def _play(
    own: Recording, name: str, budget: float, history: Runs | None, seeds: list[int]
) -> list[Attempt]:
    if name == "subset":
        # The few subsets that get an interval would give a noisy mean error.
        spent, error = own.random_errors([budget], _ORDERS, seeds[0])[:, 0]
        return [own.random_subset(budget, s)._replace(spent=spent, error=error) for s in seeds]
    past, strategy = (history, "information") if name == "history" else (None, name)
    return [own.study(budget, seed, past, strategy) for seed in seeds[::_INTERVALS]]


def _strategy(
    name: str,
    budgets: Sequence[float],
    agents: Sequence[str],
    attempts: Mapping[tuple[str, float, str], list[Attempt]],
    baseline: Floats,
) -> StrategyReplay:
    points = [
        summarise(budget, [a for agent in agents for a in attempts[name, budget, agent]], baseline)
        for budget in budgets
    ]
    if name == "subset":
        points = [point.model_copy(update={"saving": 1.0}) for point in points]
    errors = {
        agent: tuple(float(np.mean([a.error for a in attempts[name, b, agent]])) for b in budgets)
        for agent in agents
    }
    return StrategyReplay(
        strategy=name, saving=mean_saving(points), points=tuple(points), errors_by_agent=errors
    )


def _recordings(
    runs: Runs, agents: Sequence[str], level: float, confidence: float, notes: list[str]
) -> Iterator[tuple[str, Recording]]:
    """The agents that can be replayed. `notes` gains a line for each that cannot."""
    for agent in dict.fromkeys(agents or runs.agents):
        own = runs.of(agent)
        if (unknown := np.isnan(own.cost)).mean() > 0.5:
            notes.append(f"{agent} is not replayed: its runs' costs are unknown.")
            continue
        if unknown.any():
            notes.append(f"{agent}: {unknown.sum():,} runs of unknown cost count as its median.")
            own = replace(own, cost=np.where(unknown, np.nanmedian(own.cost), own.cost))
        recording, lengths = Recording(own, level, confidence), np.log2(own.minutes)
        if abs(recording.horizon) > 100 or np.ptp(lengths) == 0:
            notes.append(f"{agent} is not replayed: its full run gives no horizon.")
        elif not agents and not lengths.min() <= recording.horizon <= lengths.max():
            notes.append(f"{agent} is replayed only if named: its horizon is extrapolated.")
        else:
            yield agent, recording


def _check(
    runs: Runs,
    agents: Sequence[str],
    strategies: Sequence[str],
    budgets: Sequence[float],
    repeats: int,
    level: float,
    confidence: float,
) -> None:
    for kind, names, known in (
        ("agent", agents, runs.agents),
        ("strategy", strategies, STRATEGIES),
    ):
        for name in names:
            if name not in known:
                raise InputError(f"no {kind} {name!r}: {suggest(name, known)}")
    if not budgets or not all(0 < budget <= 1 for budget in budgets):
        raise InputError(f"a budget is a share above 0 and up to 1, such as 0.1; got {budgets}")
    if repeats < 1:
        raise InputError(f"repeats must be at least 1, not {repeats}")
    for name, value in (("level", level), ("confidence", confidence)):
        if not 0 < value < 1:
            raise InputError(f"{name} must lie between 0 and 1, not {value}")
    if np.isnan(runs.cost).all():
        raise InputError(
            "a replay needs each run's cost: a column total_tokens, generation_cost or cost, or "
            "started_at and completed_at. Name another with --column cost=NAME"
        )
