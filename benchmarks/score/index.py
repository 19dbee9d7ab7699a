"""A suite's index and benchmarks, at a small share of the cost of each agent's full run.

    python -m benchmarks.score.index design 64
    python -m benchmarks.score.index model 32 helm-lite

The latest agents are measured, each with a history of earlier ones. A run that is absent is a
failure, as in the published totals, and one with no price has its benchmark's mean. HELM
has no prices, so its runs all cost the same.
"""

import sys
from functools import cache
from typing import NamedTuple

import numpy as np

from adaptive import Item, Outcome, Pool, Stop, Study
from adaptive.kinds.score.target import Score
from adaptive.pools.settings import History
from adaptive.pools.tables import as_history, tabulate
from adaptive.readers import load_runs, read_release_dates, read_table
from adaptive.simulate import play
from benchmarks import published

SHARES = {"openhands-index": 0.1, "helm-lite": 0.05}
_MEASURED, _BLOCK = 16, 8  # agents, and those of them that share a history


class Case(NamedTuple):
    pool: Pool
    group: np.ndarray
    scores: np.ndarray
    costs: np.ndarray
    history: History

    @property
    def truths(self):
        """The benchmarks' scores, in the order of their names."""
        return np.bincount(self.group, self.scores) / np.bincount(self.group)

    def study(self, stop, seed, interval, focus="all"):
        target = Score(interval=interval, history=self.history, focus=focus)
        return Study([], stop, seed=seed, pool=self.pool, target=target)

    def answer(self, trial):
        return Outcome(score=self.scores[trial.item.data], cost=self.costs[trial.item.data])

    def random_variance(self, spend):
        """That of the index from as many random items of each benchmark, at this expected spend."""
        sizes = np.bincount(self.group)
        price, grid = np.bincount(self.group, self.costs) / sizes, np.arange(sizes.max() + 1)
        count = np.minimum(np.interp(spend, np.minimum(grid[:, None], sizes) @ price, grid), sizes)
        spread = np.array([self.scores[self.group == g].var(ddof=1) for g in range(len(sizes))])
        return float(spread @ (1 / count - 1 / sizes)) / len(sizes) ** 2


@cache
def cases(suite):
    folder = published.folder(suite)
    tasks, runs = read_table(folder / "tasks.csv"), load_runs(folder / "runs.csv.gz", keep="scored")
    ids, names, families = map(tasks.text, ("task_id", "benchmark", "task_family"))
    group, rows = np.unique(names, return_inverse=True)[1], zip(ids, names, families, strict=True)
    items = [Item(i, {}, family=f, group=g, data=n) for n, (i, g, f) in enumerate(rows)]
    pool, whole = Pool(items=items, max_uses=1), tabulate(runs, ids, "the runs", [])
    dates = read_release_dates(folder / "agents.csv")
    order, found = np.argsort([dates[agent] for agent in whole.agents], kind="stable"), []
    for start in range(len(order) - _MEASURED, len(order), _BLOCK):
        history = as_history(whole.take(order[:start]))
        for row in order[start : start + _BLOCK]:
            own = np.ones(len(ids)) if history.costs is None else whole.costs[row]
            priced, costs = ~np.isnan(own), np.nan_to_num(own)
            if (counts := np.bincount(group, priced)).all():
                costs = np.where(priced, costs, (np.bincount(group, costs) / counts)[group])
                found.append(Case(pool, group, np.nan_to_num(whole.scores[row]), costs, history))
    return found


def main(interval, studies, suite="openhands-index", focus="all"):
    errors, plain, held, trials, widths, spends, known = [], [], [], [], [], [], cases(suite)
    for seed in range(int(studies)):
        case = known[seed % len(known)]
        stop = Stop(max_cost=SHARES[suite] * case.costs.sum())
        result = play(case.study(stop, seed, interval, focus), case.answer)
        found, truths = [result, *result.summary.groups], [case.truths.mean(), *case.truths]
        pairs = list(zip(found, truths, strict=True))
        errors.append([each.value - truth for each, truth in pairs])
        held.append([each.low - 1e-9 <= truth <= each.high + 1e-9 for each, truth in pairs])
        plain.append(case.random_variance(result.cost))
        trials.append([each.trials for each in found])
        widths.append([each.high - each.low for each in found])
        spends.append([result.cost, case.costs.sum()])
    squares = np.mean(np.square(errors), axis=0)
    print(f"{len(known)} agents, {studies} studies: efficiency {np.mean(plain) / squares[0]:.1f}")
    print("spent {:,.0f} of {:,.0f}".format(*np.mean(spends, 0)))
    names = ["index", *(group.name for group in result.summary.groups)]
    columns = np.mean(trials, 0), np.sqrt(squares), np.mean(widths, 0), np.mean(held, 0)
    for row in zip(names, *columns, strict=True):
        print("{:22} trials {:4.0f}  error {:.3f}  width {:.3f}  coverage {:.1%}".format(*row))


if __name__ == "__main__":
    main(*sys.argv[1:])
