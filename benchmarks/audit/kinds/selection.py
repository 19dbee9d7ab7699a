"""Eight real agents in a race. The claims are the pick's interval, and that a sure pick is right.

Those rows are conservative: the pick's interval is one of eight that hold at once. Other rows judge
the eight together.
"""

from functools import partial

import numpy as np

from adaptive import Stop
from benchmarks.audit.conditions import BUDGET, DECISION, DECISION_IN_FLIGHT, ERRORS
from benchmarks.audit.rows import Claim, Row, claim, judged
from benchmarks.selection import FIELDS, MARGIN, NAMES, submissions


def played(interval, name, condition, seed):
    field = FIELDS[name](submissions(seed), np.random.default_rng(seed))
    stop = Stop(max_trials=200) if condition in (BUDGET, ERRORS) else None
    return field, condition.run(field.study(stop, seed, interval), field.answer).result()


def race(interval, name, condition, seed):
    field, result = played(interval, name, condition, seed)
    pick = NAMES.index(result.summary.best)
    if condition in (BUDGET, ERRORS):
        return judged([claim(result, field.scores[pick].mean())], result.trials)
    return judged([Claim((None, 0, MARGIN), field.regret(pick))], result.trials)


def leaderboard(interval, condition, seed):
    """A study counts as its worst interval."""
    field, result = played(interval, "as they are", condition, seed)
    truths = dict(zip(NAMES, field.scores.mean(axis=1), strict=True))
    claims = [claim(each, truths[each.name]) for each in result.summary.candidates]
    return min(judged([each], result.trials) for each in claims)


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
    row("design", "one is 2.2 points above seven equals", DECISION),
    row("model", "as they are", BUDGET),
    row("model", "as they are", DECISION),
    *(
        Row(f"{each}-based: all eight intervals at once", DECISION, partial(leaderboard, each))
        for each in ("design", "model")
    ),
]
