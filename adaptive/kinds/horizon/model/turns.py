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
_LARGEST = 0.2  # ties in a ranking, or a family, may make a larger group: it is left out
# Past a cliff, an agent fails every task. These larger groups, of the longest tasks and of the
# costliest, may turn only to failures. They hold the tasks that a study runs anyway.
_CLIFF_SHARES = (0.4, 0.5, 0.6)
_ENDS = np.array([[0.0], [1.0]])  # a group turns to failures, or to passes


class Turn(NamedTuple):
    """The `tasks` (n,) of a group, and each task's mean score (n,) if its other runs turned."""

    tasks: Mask
    scores: Floats


def groups_of(layout: Layout, costs: Array | None) -> Mask:
    """(groups, tasks): the families, the ends of the rankings by length and cost, and cliffs."""
    rankings = [values for values in (layout.x, costs) if values is not None]
    groups = np.vstack([members(layout.family), *(tails(values, _SHARES) for values in rankings)])
    cliffs = [
        values > np.quantile(values, 1 - share) for values in rankings for share in _CLIFF_SHARES
    ]
    return np.vstack([groups[_small(groups)], *cliffs])


def _small(groups: Mask) -> Mask:
    return np.asarray(groups.mean(axis=1) <= _LARGEST)


def turned_scores(outlook: Outlook) -> Floats:
    """Each task's mean score (2, n) if its other runs failed, and if they passed."""
    counts, sums = outlook.scored
    return np.asarray((sums + (outlook.runs - counts) * _ENDS) / outlook.runs, float)


def still_open(groups: Mask, outlook: Outlook) -> Mask:
    """(2, groups): whether no task's runs contradict the turn."""
    counts, sums = outlook.scored
    possible = (_ENDS == 0) | _small(groups)
    return np.asarray(possible & ~((np.abs(sums - counts * _ENDS) > counts / 2) @ groups.T))


def _open(groups: Mask, outlook: Outlook, influence: Floats) -> tuple[Floats, Floats]:
    """The turned scores (2, n), and each open turn's move (2, groups), to first order."""
    scores = turned_scores(outlook)
    moves = influence * (scores - outlook.expected) @ groups.T
    return scores, np.where(still_open(groups, outlook), moves, 0)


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

    A move counts as two standard deviations, shared among the nested groups.
    """
    variances = _to_rule_out(groups, outlook, _open(groups, outlook, influence)[1])
    contradicts = np.abs(outlook.mean - _ENDS)
    return np.asarray((contradicts * (variances @ groups)).sum(axis=0) / len(_SHARES), float)


def worst_case_information(groups: Mask, outlook: Outlook, moves: Floats) -> Floats:
    """The same, if a task is worth the whole of the largest of the `moves` that it could rule out.

    With no history nothing else leads a study to the long tasks, whose turn sets the upper bound.
    """
    variances = _to_rule_out(groups, outlook, moves * still_open(groups, outlook))
    largest = (variances[..., None] * groups).max(axis=1, initial=0)
    return np.asarray((np.abs(outlook.mean - _ENDS) * largest).sum(axis=0), float)


def _to_rule_out(groups: Mask, outlook: Outlook, moves: Floats) -> Floats:
    """The moves as variances. A group with a run in flight waits for it."""
    waiting = groups[:, outlook.sample.item[outlook.sample.pending]].any(axis=1)
    return np.asarray((moves / 2) ** 2 * (_small(groups) & ~waiting), float)
