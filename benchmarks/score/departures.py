"""Subjects that are unlike the history, made from a real agent's scores.

A departure takes the scores of a full run, the `Items` that they are on and a random generator,
and gives the new scores. The functions need only arrays, so any audit of coverage can use them.
"""

from typing import NamedTuple

import numpy as np


class Items(NamedTuple):
    """One entry for each score. `ease` is the earlier agents' mean score."""

    ease: np.ndarray
    cost: np.ndarray
    family: np.ndarray


def lognormal_costs(count, deviation, seed=0):
    return np.random.default_rng(seed).lognormal(0, deviation, count)


def turned(scores, members, score):
    return np.where(members, float(score), scores)


def top(values, share, rng):
    """Marks this share of the entries, those with the highest values. Ties fall at random."""
    order = np.lexsort((rng.random(len(values)), -values))
    return np.isin(np.arange(len(values)), order[: round(share * len(values))])


def unchanged(scores, items, rng):
    return scores


def shuffled(scores, items, rng):
    return rng.permutation(scores)


def at_random(share, score):
    """Any item gets `score` with this chance: 1 for seen answers, 0 for a broken harness."""
    return lambda scores, items, rng: turned(scores, rng.random(len(scores)) < share, score)


def costliest(share, score):
    return lambda scores, items, rng: turned(scores, top(items.cost, share, rng), score)


def easiest_fail(share):
    return lambda scores, items, rng: turned(scores, top(items.ease, share, rng), 0)


def hardest_pass(share):
    return lambda scores, items, rng: turned(scores, top(-items.ease, share, rng), 1)


def one_family(score, least=0.03, most=0.15):
    """A family that holds between these shares of the items gets `score`."""

    def depart(scores, items, rng):
        names, sizes = np.unique(items.family, return_counts=True)
        fitting = names[(least <= sizes / len(scores)) & (sizes / len(scores) <= most)]
        return turned(scores, items.family == rng.choice(fitting), score)

    return depart


def any_group(make):
    """`make(share, score)` for a share from 3% to 15%, and for passes or failures, at random."""
    return lambda scores, items, rng: make(rng.uniform(0.03, 0.15), rng.integers(2))(
        scores, items, rng
    )


def surest(share, score):
    """The items that are the least likely to get `score` get it."""
    return hardest_pass(share) if score else easiest_fail(share)


# Each departure, and the deviation of the log costs that it is run with.
DEPARTURES = {
    "fails the costliest tenth, log costs ± 2": (costliest(0.1, 0), 2),
    "fails the costliest tenth, log costs ± 1": (costliest(0.1, 0), 1),
    "passes the costliest 15%, log costs ± 2": (costliest(0.15, 1), 2),
    "fails the easiest 5%": (easiest_fail(0.05), 0),
    "fails the easiest 15%": (easiest_fail(0.15), 0),
    "passes the hardest 5%": (hardest_pass(0.05), 0),
    "passes the hardest 15%": (hardest_pass(0.15), 0),
    "fails one family": (one_family(0), 0),
    "passes one family": (one_family(1), 0),
    "15% of the answers seen": (at_random(0.15, 1), 0),
    "15% of the runs broken": (at_random(0.15, 0), 0),
    "scores shuffled": (shuffled, 0),
}
# The same, for groups of any size that turn either way.
GROUPS = {
    "the easiest or hardest turn": (any_group(surest), 0),
    "the costliest turn, log costs ± 2": (any_group(costliest), 2),
    "the costliest turn, log costs ± 1": (any_group(costliest), 1),
    "a family turns": (any_group(lambda _, score: one_family(score)), 0),
}
