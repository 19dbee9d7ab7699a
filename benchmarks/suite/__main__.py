"""Horizon studies: saving and coverage on published runs, wrong histories and synthetic suites.

python -m benchmarks.suite [--data FOLDER] [--part NAME ...] [--repeats N] [--quick]

FOLDER holds cyber-horizons/ and metr/. Without it, only the synthetic parts run.
"""

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adaptive import Stop
from adaptive.horizon import replay
from adaptive.horizon.replay_runs import Recording
from adaptive.readers import Runs, read_release_dates, read_runs
from adaptive.readers.runs import encode
from benchmarks.suite.bound import oracle_errors
from benchmarks.suite.histories import WRONG
from benchmarks.suite.synthetic import draw_suite

FILES = {
    "human": ("cyber-horizons/runs_human.csv", "cyber-horizons/published_human.csv"),
    "estimated": ("cyber-horizons/runs_estimated.csv", "cyber-horizons/published_estimated.csv"),
    "metr": ("metr/all_runs.jsonl", "metr/release_dates.yaml"),
}
PREDECESSORS = 3  # with costs, that an agent needs to be measured
SUITES = 10  # synthetic ones, for each repeat


class Case(NamedTuple):
    recording: Recording
    history: Runs | None


def published(folder: Path, name: str, *, any_date: bool = False) -> list[Case]:
    """The agents with enough predecessors; or, with `any_date`, each with all others as history."""
    runs, released = read_runs(folder / FILES[name][0]), read_release_dates(folder / FILES[name][1])
    runs, cases = runs.take(np.isin(runs.agent, list(released))), []
    for agent in runs.agents:
        own, past = runs.of(agent), replay.earlier_runs(runs, released, agent)
        if any_date:
            past = runs.take(runs.agent != agent)
        if past and len(set(past.agent[past.cost > 0])) >= PREDECESSORS and (own.cost > 0).all():
            cases.append(Case(Recording(own), past))
    return cases


def resampled(cases: Sequence[Case], repeats: int) -> Iterator[Case]:
    """Each agent on random two thirds of the tasks."""
    rng = np.random.default_rng(0)
    for recording, history in list(cases) * repeats:
        task, first = encode(recording.runs.task)
        yield Case(Recording(recording.runs.take((rng.random(len(first)) < 2 / 3)[task])), history)


def synthetic(suites: int) -> Iterator[Case]:
    """The last agent of each suite, if its horizon lies among the tasks."""
    for seed in range(suites):
        runs = draw_suite(np.random.default_rng(seed))
        last = runs.agent == runs.agents[-1]
        recording = Recording(runs.take(last))
        if runs.minutes.min() < 2 ** min(recording.horizon, 99) < runs.minutes.max():
            yield Case(recording, runs.take(~last))


def row(label: str, cases: Sequence[Case], budgets: Sequence[float], repeats: int, baseline) -> str:
    points = [
        replay.summarise(
            budget,
            [
                recording.study(budget, seed, history)
                for seed, (recording, history) in enumerate(list(cases) * repeats)
            ],
            baseline,
        )
        for budget in budgets
    ]
    cells = [
        " ".join(format(getattr(point, field), form) for point in points)
        for field, form in (
            ("error", ".2f"),
            ("coverage", ".0%"),
            ("width", ".1f"),
            ("spent", ".1%"),
        )
    ]
    return (
        f"{label}: {len(cases) * repeats} studies a budget | saving {replay.mean_saving(points):.2f}"
        " | error {} | coverage {} | width {} | spent {}".format(*cells)
    )


def compared(cases: Sequence[Case], budgets: Sequence[float], repeats: int, *, alone=True):
    baseline = replay.random_baseline([case.recording for case in cases], 0)
    yield f"budgets {budgets} | random subset's error {np.interp(budgets, *baseline).round(2)}"
    yield row("with history", cases, budgets, repeats, baseline)
    if alone:
        yield row("without", [c._replace(history=None) for c in cases], budgets, repeats, baseline)


def wrong_histories(cases: Sequence[Case], budgets: Sequence[float], repeats: int) -> Iterator[str]:
    baseline, rng = (
        replay.random_baseline([c.recording for c in cases], 0),
        np.random.default_rng(0),
    )
    for spoil in WRONG:
        spoiled = [
            case._replace(history=spoil(case.history, rng)) for case in list(cases) * repeats
        ]
        yield row(spoil.__name__, spoiled, budgets, 1, baseline)


def stopped_on_width(cases: Sequence[Case]) -> Iterator[str]:
    for pending in (1, 16):
        attempts = [
            recording.until(Stop(width=1.5), seed, history, pending=pending)
            for seed, (recording, history) in enumerate(cases)
        ]
        spent, _, covered, width = np.mean(attempts, axis=0)
        yield f"{pending} pending: {len(cases)} studies | spent {spent:.0%} | coverage {covered:.0%} | width {width:.2f}"


def bound(cases: Sequence[Case]) -> Iterator[str]:
    baseline, budgets = (
        replay.random_baseline([c.recording for c in cases], 0),
        replay.SAVING_BUDGETS,
    )
    for label, known in (("with history", True), ("without", False)):
        errors = np.mean(
            [oracle_errors(own.runs, past if known else None, budgets) for own, past in cases],
            axis=0,
        )
        savings = [
            replay.equal_spend(baseline, e) / b for e, b in zip(errors, budgets, strict=True)
        ]
        yield f"{label}: error {errors.round(2)} | saving {math.prod(savings) ** (1 / 3):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--part", nargs="+")
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    data, repeats = options.data, options.repeats
    every, few, suites = replay.BUDGETS, (0.05, 0.1, 0.2, 0.5), SUITES * repeats
    if options.quick:
        every, few, suites, repeats = (0.05,), (0.05,), 2, 1
    parts: dict[str, Callable[[], Iterator[str]]] = {
        "synthetic": lambda: compared(list(synthetic(suites)), few, 1),
        "width": lambda: stopped_on_width(list(synthetic(suites))),
    }
    if data:
        parts |= {
            "human": lambda: compared(published(data, "human"), every, repeats),
            "estimated": lambda: compared(published(data, "estimated"), few, repeats),
            "metr": lambda: compared(published(data, "metr"), few, repeats),
            "resampled": lambda: compared(
                list(resampled(published(data, "human"), repeats)), few, 1
            ),
            "any-date": lambda: compared(
                published(data, "human", any_date=True), few, repeats, alone=False
            ),
            "wrong": lambda: wrong_histories(published(data, "human"), few, repeats),
            "bound": lambda: bound(published(data, "human")),
        }
    if unknown := set(options.part or ()) - set(parts):
        parser.error(f"no part {unknown.pop()!r} here: choose from {', '.join(parts)}")
    Path("out").mkdir(exist_ok=True)
    for name in options.part or parts:
        with Path(f"out/suite_{name}.txt").open("w") as file:
            for line in parts[name]():
                print(f"{name} | {line}", flush=True)
                print(line, file=file)


if __name__ == "__main__":
    main()
