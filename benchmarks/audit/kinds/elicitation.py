"""The success rates of the winners that a search picked, which selection would bias upwards."""

from functools import partial

import numpy as np

from adaptive import Axis, Outcome, Stop, Study
from adaptive.validity import elicit
from benchmarks.audit.conditions import BUDGET, COSTS, ERRORS, Condition
from benchmarks.audit.rows import Row, claim, judged
from benchmarks.validity.elicitation import effects, specialists

IN_FLIGHT = Condition("budget, 16 in flight", in_flight=16)  # a search needs a budget to divide


def winners(draw, condition, seed, trials=150, search=0.5):
    """Uniform and adaptive capability, and propensity. Each prompt costs twice the one before."""
    rng = np.random.default_rng(seed)
    rates = draw(rng)
    names, tasks = (
        [f"{word} {n}" for n in range(size)]
        for word, size in zip(("prompt", "task"), rates.shape, strict=True)
    )
    liking = rng.dirichlet(np.ones(len(names)))
    usage = [
        {"elicitation": name, "task": task, "count": count}
        for name, count in zip(names, liking.tolist(), strict=True)
        for task in tasks
    ]

    def answer(trial):
        row, column = names.index(trial.context["elicitation"]), tasks.index(trial.context["task"])
        cost = 2.0 ** (row - len(names) / 2) if condition.priced else None
        return Outcome(score=float(rng.random() < rates[row, column]), cost=cost)

    axes = [Axis(name="task", levels=tasks, ordered=False), Axis(name="elicitation", levels=names)]
    stop = Stop(max_cost=trials) if condition.priced else Stop(max_trials=trials)
    target = {"kind": "elicitation", "usage": usage, "search": search}
    study = Study(axes, stop, seed=seed, target=target)
    found = elicit(condition.run(study, answer))
    chosen = [rates[names.index(task.winner), n] for n, task in enumerate(found.tasks)]
    claims = [
        claim(found.uniform, rates[names.index(found.winner)].mean()),
        claim(found.adaptive, np.mean(chosen)),
        claim(found.propensity, (liking @ rates).mean()),
    ]
    return judged(claims, len(study.records))


ALIKE = partial(winners, effects(5, 4, 0.3, 0.4))
# With a few fresh trials on each task, the intervals cover more often than stated. A narrowing
# would take many hundreds of studies to notice.
ROWS = [
    Row("5 prompts, 4 tasks", BUDGET, ALIKE),
    Row(
        "5 prompts, 4 tasks, a short search",
        BUDGET,
        partial(ALIKE, trials=300, search=0.15),
        quick=60,
        conservative=True,
    ),
    *(Row("5 prompts, 4 tasks", each, ALIKE) for each in (IN_FLIGHT, ERRORS, COSTS)),
    Row("5 prompts, 100 tasks", BUDGET, partial(winners, effects(5, 100, 0.7, 0.5))),
    Row(
        "10 specialists, half of 40 tasks impossible",
        BUDGET,
        partial(winners, specialists(0.02, 0.5)),
    ),
    Row("rates under 6%", BUDGET, partial(winners, lambda rng: rng.uniform(0, 0.06, (5, 4)))),
]
