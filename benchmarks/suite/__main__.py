"""Horizon studies: saving and width on published runs, wrong histories and synthetic suites.

python -m benchmarks.suite [--data FOLDER] [--part NAME ...] [--repeats N]
    [--budget SHARE ...] [--departure NAME ...] [--quick]

FOLDER holds cyber-horizons/, metr/ and swe-bench/. Without it, only the synthetic parts run.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from adaptive import Stop
from adaptive.simulate import savings as replay
from adaptive.simulate.recording import Attempt, Recording
from benchmarks.suite.cases import Case, published, resampled, swe_bench, synthetic
from benchmarks.suite.departures import DEPARTURES
from benchmarks.suite.histories import WRONG

SUITES = 15  # synthetic ones, for each repeat
UNTUNED = 100  # the first seed of synthetic suites that no tuning has seen
WIDTH = 2.0


@cache
def own_baseline(recording: Recording) -> np.ndarray:
    return replay.subset_curve(recording, 0)


def baseline(cases: Sequence[Case]) -> np.ndarray:
    return np.mean([own_baseline(case.recording) for case in cases], axis=0)


def alone(cases: Sequence[Case]) -> list[Case]:
    return [case._replace(history=None) for case in cases]


def listed(values: Sequence[float], form: str) -> str:
    return " ".join(format(value, form) for value in values)


def row(label: str, cases: Sequence[Case], budgets: Sequence[float]) -> str:
    """One study of each case at each budget. The standard error is a jackknife over names."""
    attempts = {
        budget: [case.attempt(budget, seed) for seed, case in enumerate(cases)]
        for budget in budgets
    }

    def points(without: str | None = None) -> list[replay.Point]:
        kept = [number for number, case in enumerate(cases) if case.name != without]
        curve = baseline([cases[number] for number in kept])
        return [replay.summarise(b, [attempts[b][n] for n in kept], curve) for b in budgets]

    found, names = points(), {case.name for case in cases}
    savings = [replay.mean_saving(points(name)) for name in names]
    spent = np.array([[attempt.spent / b for attempt in attempts[b]] for b in budgets])
    cells = [
        f"{label}: {len(cases)} studies a budget, of {len(names)} agents",
        f"saving {replay.mean_saving(found):.2f} ± {np.std(savings) * np.sqrt(len(names) - 1):.2f}",
        *(
            f"{field} {listed([getattr(point, field) for point in found], form)}"
            for field, form in (("error", ".2f"), ("width", ".2f"))
        ),
        f"of the budget {listed(spent.mean(axis=1), '.0%')}",
        f"its percentiles 0, 5, 95, 100: {listed(np.percentile(spent, [0, 5, 95, 100]), '.0%')}",
    ]
    return " | ".join(cells)


def compared(cases: Sequence[Case], budgets: Sequence[float], *, both=True) -> Iterator[str]:
    errors = np.interp(budgets, *baseline(cases))
    yield f"budgets {budgets} | a random subset's error {listed(errors, '.2f')}"
    yield row("with history", cases, budgets)
    if both:
        yield row("without", alone(cases), budgets)


def swe_half(data: Path, repeats: int, *, held_out: bool) -> Iterator[str]:
    """50 of the 500 tasks, for the agents that tuning never saw, or for those that it did."""
    cases = [case for case in swe_bench(data) if int(case.name) % 2 == held_out]
    yield row("with history", cases * repeats, [0.1])


def wrong_histories(cases: Sequence[Case], budgets: Sequence[float]) -> Iterator[str]:
    rng = np.random.default_rng(0)
    for spoil in WRONG:
        spoiled = [case._replace(history=spoil(case.history, rng)) for case in cases]
        yield row(spoil.__name__, spoiled, budgets)


def stopped_on_width(cases: Sequence[Case]) -> Iterator[str]:
    for label, chosen, pending in (
        ("with history", cases, 1),
        ("with history, 16 at once", cases, 16),
        ("without", alone(cases), 1),
    ):
        attempts = [
            case.attempt(Stop(width=WIDTH), seed, pending) for seed, case in enumerate(chosen)
        ]
        mean = Attempt(*np.mean(attempts, axis=0))
        yield (f"{label}: {len(chosen)} studies | spent {mean.spent:.0%} | width {mean.width:.2f}")


def departing(cases: Sequence[Case], budget: float, names: Sequence[str]) -> Iterator[str]:
    """Each agent with one group of its tasks turned, where it then still has a horizon."""
    for name in names:
        rng, attempts = np.random.default_rng(0), []
        for seed, (_, recording, history) in enumerate(cases):
            turned = Recording(DEPARTURES[name](recording.runs, rng), "horizon")
            if np.isfinite(turned.truth):
                attempts.append(Case(name, turned, history).attempt(budget, seed))
        _, _, error, _, width = np.transpose(attempts)
        yield (
            f"{name}: {len(attempts)} studies | error {np.abs(error).mean():.2f} | "
            f"width {np.median(width):.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--part", nargs="+")
    parser.add_argument("--repeats", type=int, default=4)
    parser.add_argument("--budget", type=float, nargs="+")
    parser.add_argument("--departure", nargs="+", choices=DEPARTURES, default=list(DEPARTURES))
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    data, repeats = options.data, options.repeats
    few = tuple(options.budget or replay.SAVING_BUDGETS)
    suites = SUITES * repeats
    if options.quick:
        few = (0.05,)
        suites, repeats = 2, 1
    parts: dict[str, Callable[[], Iterator[str]]] = {
        "synthetic": lambda: compared(list(synthetic(suites, UNTUNED)), few),
        "synthetic-width": lambda: stopped_on_width(list(synthetic(suites, UNTUNED))),
    }
    if data:
        human = published(data, "human")
        parts |= {
            "human": lambda: compared(human * repeats, few, both=False),
            "alone": lambda: iter([row("without", alone(human * repeats), few)]),
            "any-date": lambda: compared(
                published(data, "human", any_date=True) * repeats, few, both=False
            ),
            "resampled": lambda: compared(list(resampled(human, repeats)), few),
            "estimated": lambda: compared(published(data, "estimated") * repeats, few),
            "metr": lambda: compared(published(data, "metr") * repeats, few),
            "swe": lambda: swe_half(data, repeats, held_out=True),
            "swe-tuned": lambda: swe_half(data, repeats, held_out=False),
            "wrong": lambda: wrong_histories(human * repeats, few),
            "width": lambda: stopped_on_width(human * repeats),
            "departures": lambda: departing(human * repeats, few[0], options.departure),
            "swe-departures": lambda: departing(swe_bench(data)[::7], 0.1, options.departure),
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
