"""Eight real agents in a race. The claims are the pick's interval, and that a sure pick is right.

The rows are conservative: the pick's interval is one of eight that hold at once.
"""

from functools import partial

import numpy as np

from adaptive import Stop
from benchmarks.audit.conditions import BUDGET, DECISION, DECISION_IN_FLIGHT, ERRORS
from benchmarks.audit.rows import Claim, Row, claim, judged
from benchmarks.selection import FIELDS, MARGIN, NAMES, submissions


def race(interval, name, condition, seed):
    field = FIELDS[name](submissions(seed), np.random.default_rng(seed))
    stop = Stop(max_trials=200) if condition in (BUDGET, ERRORS) else None
    result = condition.run(field.study(stop, seed, interval), field.answer).result()
    pick = NAMES.index(result.summary.best)
    if stop:
        return judged([claim(result, field.scores[pick].mean())], result.trials)
    return judged([Claim((None, 0, MARGIN), field.regret(pick))], result.trials)


def row(interval, name, condition, quick=0):
    subject = f"{interval}-based: eight SWE-bench agents, {name}"
    return Row(subject, condition, partial(race, interval, name), quick, conservative=True)


ROWS = [
    row("design", "as they are", BUDGET, quick=4),
    row("design", "as they are", ERRORS),
    row("design", "as they are", DECISION_IN_FLIGHT),
    row("design", "all equal", BUDGET),
    row("design", "no history", DECISION),
    row("design", "the best passes the hardest items", DECISION),
    row("model", "as they are", BUDGET),
    row("model", "as they are", DECISION),
]
