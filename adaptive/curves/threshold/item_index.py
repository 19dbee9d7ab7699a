"""Finds a pool's best item near each position, without looking at every item."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.core.pool import Item, Pool
from adaptive.stats.arrays import Array
from adaptive.stats.clusters import effective

_SHORTLIST = 32  # items looked at near each point


class CandidateItems(NamedTuple):
    """The best item near each of those points that have any."""

    kept: NDArray[np.intp]  # which points
    item: NDArray[np.intp]
    worth: Array
    cost: Array  # the mean declared cost near the point; NaN where there is none


class ItemIndex:
    """A pool in order of position, with how often each item and family has been asked."""

    def __init__(self, pool: Pool, positions: Array) -> None:
        self._index = {item.id: index for index, item in enumerate(pool.items)}
        self._order = np.argsort(positions, kind="stable")
        self._sorted = positions[self._order]
        numbers: dict[object, int] = {}
        self._family = np.array(
            [
                numbers.setdefault(index if item.family is None else item.family, len(numbers))
                for index, item in enumerate(pool.items)
            ]
        )
        self._cost = np.array([np.nan if item.cost is None else item.cost for item in pool.items])
        self._uses = np.zeros(len(positions))
        self._family_items = np.zeros(len(numbers))

    def count(self, item: Item, change: int) -> None:
        index = self._index[item.id]
        was_used = self._uses[index] > 0
        self._uses[index] += change
        self._family_items[self._family[index]] += int(self._uses[index] > 0) - int(was_used)

    def candidates(
        self,
        points: Array,
        available: NDArray[np.bool_],
        correlations: tuple[float, float],
        rng: np.random.Generator,
    ) -> CandidateItems:
        """Each item belongs to its nearest point. `correlations` are of items and of families."""
        open_places = np.flatnonzero(available[self._order])
        cuts = np.searchsorted(self._sorted, (points[:-1] + points[1:]) / 2)
        ends = np.concatenate([[0], np.searchsorted(open_places, cuts), [len(open_places)]])
        sizes = np.diff(ends)
        kept = np.flatnonzero(sizes)
        # An even comb with a random offset: every item of a small group, a sample of a large one.
        comb = (np.arange(_SHORTLIST) + rng.random((len(kept), 1))) / _SHORTLIST
        places = ends[kept, None] + (comb * sizes[kept, None]).astype(np.intp)
        items = self._order[open_places[places]]
        uses = self._uses[items]
        relatives = self._family_items[self._family[items]] - (uses > 0)
        worth = effective(uses + 1, correlations[0]) - effective(uses, correlations[0])
        worth /= 1 + correlations[1] * relatives
        # Ties fall to chance, never to cost: cheap items may be the easy ones of their length.
        best = np.arange(len(kept)), (worth * (1 + 1e-6 * rng.random(worth.shape))).argmax(axis=1)
        return CandidateItems(kept, items[best], worth[best], self._cost[items].mean(axis=1))

    def unused(
        self, position: float, harder: bool, available: NDArray[np.bool_], rng: np.random.Generator
    ) -> int | None:
        """An item never asked, at a position or as near as possible on one side of it."""
        past = (self._sorted - position) * (1 if harder else -1)
        fit = (past >= 0) & (available & (self._uses == 0))[self._order]
        return int(rng.choice(self._order[fit & (past == past[fit].min())])) if fit.any() else None
