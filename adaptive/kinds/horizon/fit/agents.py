"""One agent's runs, merged by task."""

from dataclasses import dataclass

import numpy as np

from adaptive.kinds.horizon.model.logistic import Floats, run_weights
from adaptive.readers.run_table import Indices, Labels, Runs, encode


@dataclass(frozen=True)
class AgentRuns:
    """Arrays are (the agent's tasks,), but for `scores`, which holds the runs task by task.

    `task` indexes the tasks of the whole table, and `x` is log2(minutes). A task that the agent
    ran at two lengths has an entry for each.
    """

    name: str
    task: Indices
    family: Indices
    x: Floats
    runs: Indices
    mean: Floats
    scores: Floats

    def weights(self, weighting: str) -> Floats:
        """Each task's weight: the sum of its runs'."""
        each = run_weights(self.task.repeat(self.runs), self.family.repeat(self.runs), weighting)
        return np.add.reduceat(each, np.cumsum(self.runs) - self.runs)


def _ranks(labels: Labels) -> tuple[Indices, Indices]:
    """Like `encode`, but in alphabetical order, so that the order of rows changes no draw."""
    codes, first = encode(labels)
    order = np.argsort(labels[first])
    return np.argsort(order)[codes], first[order]


def split(runs: Runs) -> tuple[list[AgentRuns], Indices]:
    """The agents in order of appearance, and the family of each task in the table."""
    agent, named = encode(runs.agent)
    task, first = _ranks(runs.task)
    family, _ = _ranks(runs.family[first])
    x = np.log2(runs.minutes)
    order = np.lexsort((runs.score, x, task, agent))
    agents = []
    for name, rows in zip(
        runs.agent[named], np.split(order, np.cumsum(np.bincount(agent))[:-1]), strict=True
    ):
        new = (np.diff(task[rows]) != 0) | (np.diff(x[rows]) != 0)
        starts = np.flatnonzero(np.r_[True, new])
        own, counts = task[rows[starts]], np.diff(starts, append=len(rows))
        scores = runs.score[rows]
        mean = np.add.reduceat(scores, starts) / counts
        agents.append(AgentRuns(name, own, family[own], x[rows[starts]], counts, mean, scores))
    return agents, family


def minutes(log_horizon: Floats | float) -> float:
    with np.errstate(over="ignore"):
        return float(f"{np.exp2(log_horizon):.14g}")  # so that 10 minutes come back as 10
