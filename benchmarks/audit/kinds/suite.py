"""Real agents on five benchmarks, of which one has 16 items. The truth is the full run's."""

from functools import partial

from benchmarks.audit.conditions import COSTS, WIDTH
from benchmarks.audit.rows import Row, claim, judged
from benchmarks.score.index import cases


def agents(interval, focus, of_index, condition, seed):
    """A budget is a tenth of the agent's dollars."""
    case = cases()[seed % len(cases())]
    stop = condition.stop(0.45 if focus == "each" else 0.2, case.budget)
    result = condition.run(case.study(stop, seed, interval, focus), case.answer).result()
    each = list(map(claim, result.summary.groups, case.truths))
    return judged([claim(result, case.truths.mean())] if of_index else each, result.trials)


ROWS = [
    Row(f"{interval}-based: {subject}", condition, partial(agents, interval, focus, of_index))
    for interval in ("design", "model")
    for subject, condition, focus, of_index in (
        ("the index", COSTS, "all", True),
        ("each benchmark", COSTS, "all", False),
        ("the index", WIDTH, "all", True),
        ("each benchmark", WIDTH, "each", False),
    )
]
