"""Groups of tasks that, for all the runs show, the agent might pass or fail throughout.

No prior can speak for a group that has not been run. So the interval holds what such a turn would
do to the horizon until a run contradicts it, and the study looks for that run.
"""

from typing import NamedTuple

import numpy as np

from adaptive.kinds.horizon.model.layout import Layout
from adaptive.stats.arrays import Array, Floats, Mask
from adaptive.stats.pool.prior import members, tails
from adaptive.stats.pool.sample import Outlook

_SHARES = (0.025, 0.05, 0.075, 0.1, 0.125, 0.15)  # of the tasks, at each end of length and of cost
_LARGEST = 0.2  # ties in a ranking, or a family, may make a larger group, which is left out
_ENDS = np.array([[0.0], [1.0]])  # a group turns to failures, or to passes


class Turn(NamedTuple):
    """The `tasks` (n,) of a group, and each task's mean score (n,) if its other runs turned."""

    tasks: Mask
    scores: Floats


def groups_of(layout: Layout, costs: Array | None) -> Mask:
    """(groups, tasks): the families, and the ends of the rankings by length and by cost."""
    ends = [tails(values, _SHARES) for values in (layout.x, costs) if values is not None]
    groups = np.vstack([members(layout.family), *ends])
    return np.asarray(groups[groups.mean(axis=1) <= _LARGEST])


def _open(groups: Mask, outlook: Outlook, influence: Floats) -> tuple[Floats, Floats]:
    """The turned scores (2, n), and each turn's move (2, groups): 0 if a run contradicts it."""
    counts, sums = outlook.scored
    scores = (sums + (outlook.runs - counts) * _ENDS) / outlook.runs
    contradicted = (np.abs(sums - counts * _ENDS) > counts / 2) @ groups.T
    return scores, np.where(contradicted, 0, influence * (scores - outlook.expected) @ groups.T)


def worst_turns(groups: Mask, outlook: Outlook, influence: Floats) -> list[Turn]:
    """The open turns that would lower the horizon most, and raise it most."""
    scores, moves = _open(groups, outlook, influence)
    if not moves.any():
        return []
    ends, rows = np.unravel_index([moves.argmin(), moves.argmax()], moves.shape)
    return [
        Turn(groups[g], scores[end]) for end, g in zip(ends, rows, strict=True) if moves[end, g]
    ]


def information(groups: Mask, outlook: Outlook, influence: Floats) -> Floats:
    """What each task's next run (n,) is expected to rule out, as a variance of the horizon.

    A move counts as two standard deviations, shared among the nested groups. A group with a run in
    flight waits for it.
    """
    moves = _open(groups, outlook, influence)[1]
    moves[:, groups[:, outlook.sample.item[outlook.sample.pending]].any(axis=1)] = 0
    contradicts = np.abs(outlook.mean - _ENDS)
    return np.asarray((contradicts * ((moves / 2) ** 2 @ groups)).sum(axis=0) / len(_SHARES), float)
