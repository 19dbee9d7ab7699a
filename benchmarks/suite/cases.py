"""The agents that the benchmark measures, each with its history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adaptive import Stop
from adaptive.readers import Runs, read_release_dates, read_runs
from adaptive.readers.run_table import encode
from adaptive.simulate.recording import Attempt, Recording
from adaptive.simulate.replays import earlier_runs
from benchmarks.suite.synthetic import draw_suite

FILES = {
    "human": ("cyber-horizons/runs_human.csv", "cyber-horizons/published_human.csv"),
    "estimated": ("cyber-horizons/runs_estimated.csv", "cyber-horizons/published_estimated.csv"),
    "metr": ("metr/all_runs.jsonl", "metr/release_dates.yaml"),
}
PREDECESSORS = 3  # with costs, that an agent needs to be measured


class Case(NamedTuple):
    """Cases of one name share an agent's luck, so they count as one in a standard error."""

    name: str
    recording: Recording
    history: Runs | None

    def attempt(self, stop: Stop | float, seed: int, in_flight: int = 1) -> Attempt:
        """One study, up to a stop or a share of the full run's cost."""
        stop = stop if isinstance(stop, Stop) else self.recording.budget(stop)
        design = self.recording.study(self.history).design
        return self.recording.attempt(design, stop, seed, in_flight)


def published(folder: Path, name: str, *, any_date: bool = False) -> list[Case]:
    """The agents with enough predecessors; or, with `any_date`, each with all others as history."""
    runs, released = read_runs(folder / FILES[name][0]), read_release_dates(folder / FILES[name][1])
    runs, cases = runs.take(np.isin(runs.agent, list(released))), []
    for agent in runs.agents:
        own, past = runs.of(agent), earlier_runs(runs, released, agent)
        if any_date:
            past = runs.take(runs.agent != agent)
        if past and len(set(past.agent[past.cost > 0])) >= PREDECESSORS and (own.cost > 0).all():
            cases.append(Case(agent, Recording(own, "horizon"), past))
    return cases


def swe_bench(folder: Path) -> list[Case]:
    """Every agent from the 21st whose horizon lies between half a minute and 17 hours.

    Each run costs 1. The model's constants were checked on the cases with an even name.
    """
    runs = read_runs(folder / "swe-bench/runs.csv.gz", tasks=folder / "swe-bench/tasks.csv")
    released, cases = read_release_dates(folder / "swe-bench/agents.csv"), []
    for number, agent in list(enumerate(sorted(released, key=released.__getitem__)))[20:]:
        own = runs.of(agent)
        recording = Recording(replace(own, cost=np.ones(len(own))), "horizon")
        if -1 < recording.truth < 10:
            cases.append(Case(str(number), recording, earlier_runs(runs, released, agent)))
    return cases


def resampled(cases: Sequence[Case], repeats: int, seed: int = 0) -> Iterator[Case]:
    """Each agent on random two thirds of the tasks."""
    rng = np.random.default_rng(seed)
    for name, recording, history in list(cases) * repeats:
        task, first = encode(recording.runs.task)
        kept = (rng.random(len(first)) < 2 / 3)[task]
        yield Case(name, Recording(recording.runs.take(kept), "horizon"), history)


def synthetic(suites: int, first: int = 0) -> Iterator[Case]:
    """The last agent of each suite, if its horizon lies among the tasks."""
    for seed in range(first, first + suites):
        runs = draw_suite(np.random.default_rng(seed))
        last = runs.agent == runs.agents[-1]
        recording = Recording(runs.take(last), "horizon")
        if runs.minutes.min() < 2 ** min(recording.truth, 99) < runs.minutes.max():
            yield Case(str(seed), recording, runs.take(~last))
