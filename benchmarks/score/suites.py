"""Published benchmarks, split into the agents to measure and the earlier ones that they may use."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from adaptive import Item, Outcome, Pool, Study
from adaptive.kinds.score.target import Score
from adaptive.pools.settings import History
from adaptive.pools.tables import as_history, tabulate
from adaptive.readers import load_runs, read_release_dates, read_table
from adaptive.simulate import play
from benchmarks import published

# The folder, how many of its last agents are measured, and how many of them share one history.
SUITES = {
    "SWE-bench Verified": ("swe-bench", 64, 4),
    "Terminal-Bench": ("terminal-bench", 40, 8),
    "ARC, at random": ("arc-challenge", 40, 20),
    "ARC, strongest": ("arc-challenge", 40, 20),
    "MMLU-Pro": ("mmlu-pro", 12, 6),
    "Pythia": ("pythia", 21, 7),
}


@dataclass(frozen=True)
class RecordedScores:
    """One agent's full run: for each item's id, the score and cost of each of its runs."""

    runs: dict

    @property
    def score(self):
        return float(np.mean([np.mean([run[0] for run in runs]) for runs in self.runs.values()]))

    def play(self, study, in_flight=1):
        """The study's result. A failure takes twice as long as a pass."""
        left = {task: deque(runs) for task, runs in self.runs.items()}
        rng = np.random.default_rng(study.design.seed)

        def answer(trial):
            runs = left[trial.item.id]
            runs.rotate(int(rng.integers(len(runs))))
            score, cost = runs.pop()
            return Outcome(score=score, cost=cost)

        return play(
            study, answer, in_flight=in_flight, duration=lambda run: rng.exponential(2 - run.score)
        )


@dataclass(frozen=True)
class Case:
    """One agent's full run, and a history of earlier agents, which has no dates."""

    recording: RecordedScores
    families: dict
    history: History

    def study(self, stop, seed, interval="design", **gate):
        items = [
            Item(task, {}, family=self.families.get(task), max_uses=len(runs))
            for task, runs in self.recording.runs.items()
        ]
        target = Score(interval=interval, history=self.history)
        return Study([], stop, seed=seed, pool=Pool(items=items), target=target, **gate)

    @property
    def scores(self):
        return np.array([score for runs in self.recording.runs.values() for score, _ in runs])

    def scoring(self, scores):
        """The same case with other outcomes, in the order of `scores`."""
        new = iter(np.asarray(scores, float).tolist())
        runs = {task: [(next(new), c) for _, c in old] for task, old in self.recording.runs.items()}
        return replace(self, recording=RecordedScores(runs))


def _order(name, folder, runs):
    agents = sorted(runs.agents)
    if name == "Pythia":
        return sorted(agents, key=lambda agent: int(agent.split("@")[1]))
    if (folder / "agents.csv").exists():
        return sorted(agents, key=read_release_dates(folder / "agents.csv").get)
    if "strongest" in name:
        return sorted(agents, key=lambda agent: runs.of(agent).score.mean())
    return np.random.default_rng(0).permutation(agents).tolist()


@cache
def cases(name):
    folder, measured, block = published.folder(SUITES[name][0]), *SUITES[name][1:]
    runs, families = load_runs(folder / "runs.csv.gz", keep="scored"), {}
    if (folder / "tasks.csv").exists():
        tasks = read_table(folder / "tasks.csv")
        families = dict(zip(tasks.text("task_id"), tasks.text("task_family"), strict=True))
    ids, order, found = sorted(set(runs.task)), _order(name, folder, runs), []
    for start in range(len(order) - measured, len(order), block):
        earlier = set(order[:start])
        past = runs.take(np.array([agent in earlier for agent in runs.agent]))
        history = as_history(tabulate(past, ids, name, []))
        for agent in order[start : start + block]:
            own, recorded = runs.of(agent), {task: [] for task in ids}
            for task, score in zip(own.task, own.score.tolist(), strict=True):
                recorded[task].append((score, None))
            if all(recorded.values()):
                found.append(Case(RecordedScores(recorded), families, history))
    return found
