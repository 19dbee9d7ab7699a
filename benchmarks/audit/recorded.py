"""Tables of runs, for the tools that analyse one."""

import numpy as np

from benchmarks.audit.conditions import Condition


def table(scores, condition: Condition, rng, **columns) -> dict[str, list]:
    """The columns with the scores. Under the condition, some failures are errors with no score."""
    found = {name: np.asarray(column).tolist() for name, column in columns.items()}
    scores = np.asarray(scores, float)
    if not condition.crashes:
        return found | {"score": scores.tolist()}
    crashed = (scores == 0) & (rng.random(len(scores)) < condition.crashes)
    return found | {
        "score": np.where(crashed, None, scores).tolist(),
        "error": np.where(crashed, "the agent crashed", None).tolist(),
    }
