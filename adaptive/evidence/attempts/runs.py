"""Rescores runs at any-of-k or all-of-k, for a fit that takes one score for each run."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_ATTEMPTS
from adaptive.evidence.attempts import estimate
from adaptive.evidence.variance.layout import crossed
from adaptive.readers.run_table import Runs, encode

PASS_MARK = "is neither a pass (1) nor a fail (0): say which grades pass with --pass-mark"


def checked_k(k: object) -> int:
    if not isinstance(k, Integral) or not 1 <= int(k) <= MAX_ATTEMPTS:
        raise InputError(f"k must be a whole number from 1 to {MAX_ATTEMPTS:,}, not {k!r}")
    return int(k)


def over_attempts(runs: Runs, any_of: int | None, all_of: int | None) -> Runs:
    """Give each run its task's unbiased estimate. Tasks with too few runs are left out."""
    if any_of is None and all_of is None:
        return runs
    if any_of is not None and all_of is not None:
        raise InputError("give --any-of or --all-of, not both")
    k = checked_k(all_of if any_of is None else any_of)
    for row in np.flatnonzero(runs.score % 1)[:1]:
        run = f"{runs.agent[row]}'s score of {runs.score[row]:g} on {runs.task[row]}"
        raise InputError(f"{run} {PASS_MARK}")
    agent, named = encode(runs.agent)
    cell = crossed(agent, encode(runs.task)[0])
    attempts = np.bincount(cell)[cell].astype(float)
    events = np.bincount(cell, runs.score if any_of else 1 - runs.score)[cell].astype(float)
    scores, kept = estimate.any_of(events, attempts, k), attempts >= k
    tasks, enough = np.bincount(agent, 1 / attempts), np.bincount(agent, kept / attempts)
    thin = enough < tasks / 2 - 1e-6
    if thin.all():
        raise InputError(
            f"no agent has {k:,} runs of at least half of its tasks. `adaptive attempts --axis` "
            "gives bounds past the attempts that were run"
        )
    notes = [f"success means that {'any' if any_of else 'all'} of {k:,} attempts succeed"]
    if thin.any():
        names = ", ".join(runs.agent[named[thin]])
        notes.append(f"left out for having under {k:,} runs of most tasks: {names}")
    if lost := round(float((tasks - enough)[~thin].sum())):
        notes.append(f"left out {lost:,} pairs of agent and task with under {k:,} runs")
    rescored = replace(runs, score=scores if any_of else 1 - scores, notes=[*runs.notes, *notes])
    return rescored.take(kept & ~thin[agent])
