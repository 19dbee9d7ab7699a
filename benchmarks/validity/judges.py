"""False alarms and power of the check for a judge that shares the subject's errors."""

import numpy as np
from scipy.special import expit

from adaptive.validity import check_judge
from benchmarks.validity.cells import Cell, table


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
