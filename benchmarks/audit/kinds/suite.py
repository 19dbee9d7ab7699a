"""Real agents on suites of benchmarks, one of 16 items. The truth is the full run's."""

from functools import partial

from benchmarks.audit.conditions import BUDGET, COSTS, WIDTH
from benchmarks.audit.rows import Row, claim, judged
from benchmarks.score.index import SHARES, cases


def agents(focus, condition, seed, interval="design", suite="openhands-index"):
    """A budget is a share of a full run's cost. The index and each benchmark make a claim."""
    case = cases(suite)[seed % len(cases(suite))]
    stop = condition.stop(0.45, SHARES[suite] * case.costs.sum())
    result = condition.run(case.study(stop, seed, interval, focus), case.answer).result()
    each = map(claim, result.summary.groups, case.truths)
    return judged([claim(result, case.truths.mean()), *each], result.trials)


HELM = partial(agents, "all", suite="helm-lite")
ROWS = [
    Row("the OpenHands Index and its benchmarks", COSTS, partial(agents, "all")),
    Row("the same, with a width for each", WIDTH, partial(agents, "each")),
    Row("model-based: the OpenHands Index", COSTS, partial(agents, "all", interval="model")),
    Row("HELM Lite and its benchmarks", BUDGET, HELM),
    Row("model-based: HELM Lite", BUDGET, partial(HELM, interval="model")),
]
