"""How well two attempts at each task forecast what five show, on Terminal-Bench."""

from functools import cache

import numpy as np

from adaptive.evidence.attempts.estimate import Counts, any_of
from adaptive.readers import Runs, load_runs, read_table
from benchmarks import published

TAIL = 0.025


@cache
def _terminal_bench() -> tuple[Runs, dict[str, str]]:
    folder = published.folder("terminal-bench")
    tasks = read_table(folder / "tasks.csv")
    families = dict(zip(tasks.text("task_id"), tasks.text("task_family"), strict=True))
    return load_runs(folder / "runs.csv.gz", keep="scored"), families


def terminal_bench(seed: int) -> dict[str, float]:
    """One agent's first two runs of each task, against what all five show."""
    runs, families = _terminal_bench()
    own = runs.of(runs.agents[seed % len(runs.agents)])
    scores = {task: own.score[own.task == task][:5] for task in dict.fromkeys(own.task)}
    scores = {task: row for task, row in scores.items() if len(row) == 5}
    if len(scores) < 44:
        return {}
    grid = np.array(list(scores.values()))
    family = np.unique([families[task] for task in scores], return_inverse=True)[1]
    first = Counts(grid[:, :2].sum(1), np.full(len(grid), 2.0), family)
    some, every = first.any_of(5, TAIL), first.all_of(5, TAIL)
    solved, always = grid.any(1).mean(), grid.all(1).mean()
    later = grid[:, 2:]
    unsolved = later[first.successes == 0]
    return {
        "agents": 1,
        "any 2 against later runs": first.any_of(2, TAIL).value
        - any_of(later.sum(1), np.full(len(grid), 3.0), 2).mean(),
        "any 5 error": some.value - solved,
        "any 5 absolute error": abs(some.value - solved),
        "any 5 width": some.high - some.low,
        "any 5 error of the mean rate": 1 - (1 - grid[:, :2].mean()) ** 5 - solved,
        "all 5 error": every.value - always,
        "all 5 absolute error": abs(every.value - always),
        "all 5 width": every.high - every.low,
        "all 5 error of the mean rate": grid[:, :2].mean() ** 5 - always,
        "unsolved in 2, solved later": unsolved.any(1).mean(),
    }


RECORDED = {"from 2 attempts to 5": terminal_bench}
