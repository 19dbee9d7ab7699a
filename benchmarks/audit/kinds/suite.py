"""Real agents on five benchmarks, of which one has 16 items. The truth is the full run's."""

from functools import partial

from benchmarks.audit.conditions import COSTS, WIDTH
from benchmarks.audit.rows import Row, claim, judged
from benchmarks.score.index import SHARES, cases

SUITE = "openhands-index"


def agents(focus, condition, seed):
    """A budget is a tenth of the agent's dollars. The index and each benchmark make a claim."""
    case = cases(SUITE)[seed % len(cases(SUITE))]
    stop = condition.stop(0.45, SHARES[SUITE] * case.costs.sum())
    result = condition.run(case.study(stop, seed, "design", focus), case.answer).result()
    each = map(claim, result.summary.groups, case.truths)
    return judged([claim(result, case.truths.mean()), *each], result.trials)


ROWS = [
    Row("the OpenHands Index and its benchmarks", COSTS, partial(agents, "all")),
    Row("the same, with a width for each", WIDTH, partial(agents, "each")),
]
