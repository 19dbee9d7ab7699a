"""Coverage of a threshold that is corrected for its judge, and of the judge's error rates."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from adaptive import Axis, Item, Pool, Stop, Study
from adaptive.kinds.judge.measure import TRUTH
from adaptive.kinds.judge.target import JudgeErrors
from adaptive.validity import check_judge
from benchmarks.validity.cells import Cell, covers, drive, table


def judge(false_pass: Callable[[Any], Any], false_fail: float, replies: int) -> Cell:
    def judged(rng: np.random.Generator, x: Any) -> tuple[Any, Any]:
        truth = rng.random(np.shape(x)) < expit(10 - x)
        return truth, rng.random(np.shape(x)) < np.where(truth, 1 - false_fail, false_pass(x))

    def run(seed: int) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        axis, stop = Axis(name="x", low=0, high=20), Stop(width=1.0, max_trials=600)
        study = drive(
            Study([axis], stop, seed=seed), lambda t: bool(judged(rng, float(t.context["x"]))[1])
        )
        x = rng.uniform(6, 14, replies)
        truth, verdict = judged(rng, x)
        found = check_judge(table(x=x, truth=truth, verdict=verdict), study=study)
        seen = {"as judged": covers(found.judged, 10), "corrected": covers(found.corrected, 10)}
        seen["false-fail rate"] = covers(found.false_fail.rate, false_fail)
        if (bounds := found.corrected) and math.isfinite(bounds.high - bounds.low):
            seen["width, if closed"] = bounds.high - bounds.low
        return seen | {"closed": "width, if closed" in seen}

    return run


def stopped(false_pass: float, false_fail: float, width: float) -> Cell:
    """A live check of a judge, which stops at a width."""
    pool = Pool(items=[Item(str(n), {"truth": n % 2}) for n in range(600)], max_uses=1)

    def run(seed: int) -> dict[str, float]:
        rng, passes = np.random.default_rng(seed), (false_pass, 1 - false_fail)
        study = Study([TRUTH], Stop(width=width), seed=seed, pool=pool, target=JudgeErrors())
        found = check_judge(drive(study, lambda t: rng.random() < passes[t.context["truth"]]))
        return {
            "false-pass rate": covers(found.false_pass.rate, false_pass),
            "false-fail rate": covers(found.false_fail.rate, false_fail),
            "verdicts": len(study.records),
        }

    return run


def shared_errors(repeats: int, log_odds: float) -> Cell:
    """A lenient judge of 400 replies, whose errors are `log_odds` likelier on the hard items."""

    def run(seed: int) -> dict[str, float]:
        rng, item = np.random.default_rng(seed), np.arange(400) // repeats
        hard = (rng.random(400) < 0.5)[item]
        truth = rng.random(400) < np.where(hard, 0.15, 0.7)
        wrong = rng.random(400) < expit(np.where(truth, -3.5, -1.5) + log_odds * hard)
        found = check_judge(table(item=item, truth=truth, verdict=truth ^ wrong))
        check = next(check for check in found.checks if check.name == "judge_shared_errors")
        return {"flagged": not check.ok, "not checked": not check.conclusive}

    return run


SHARED = {
    "lenient, 1 reply an item": shared_errors(1, 0.0),
    "lenient, 5 replies an item": shared_errors(5, 0.0),
    "shared, 5 replies an item": shared_errors(5, 1.5),
}
CELLS = {
    "passes 25%, fails 3%, 200 replies": judge(lambda x: 0.25, 0.03, 200),
    "passes 5%, fails 5%, 60 replies": judge(lambda x: 0.05, 0.05, 60),
    "passes more of the harder, 300 replies": judge(lambda x: 0.4 * ndtr((x - 11) / 3), 0.03, 300),
    "live, passes 15%, fails 5%, width 0.15": stopped(0.15, 0.05, 0.15),
}
