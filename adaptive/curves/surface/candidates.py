"""The contexts that the next trial may take, what each would cost, and the pick among them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from adaptive.core.errors import InputError
from adaptive.core.frozen import Context
from adaptive.core.pool import Item
from adaptive.core.trial import Trial
from adaptive.kinds.design import Design
from adaptive.kinds.protocol import Choice, Request
from adaptive.kinds.strategy import make_strategy
from adaptive.stats.arrays import Array
from adaptive.stats.cost import CostModel
from adaptive.stats.surface.sample import Sample
from adaptive.stats.surface.space import distinct, quasi_random
from strategies import Constant, Information, Random

_CANDIDATES = 128  # for each axis, scored for each trial and drawn anew each time
_ITEMS = 1024  # the same for a pool
_GRID_POINTS = 20_000  # a larger grid is thinned evenly
# No trial is taken as cheaper than this share of the most informative one. Without a floor,
# nearly free trials far from the target win, and the answer rests on the surface's assumed shape.
# The value is the one that the one-axis strategy uses.
_COST_FLOOR = 0.25


class Candidates:
    """`own` holds permitted values that are offered for every trial, beside an even spread.

    `walks` says whether the caller can follow a strategy that moves along one axis.
    """

    def __init__(self, design: Design, sample: Sample, own: Array, *, walks: bool) -> None:
        self._design, self._sample, self._space, self._own = design, sample, sample.space, own
        self.strategy = make_strategy(design)
        self._costs = CostModel(len(self._cost_columns(self._space.spread[:1])[0]))
        self._asked = 0
        if not (walks or isinstance(self.strategy, Information | Random | Constant | None)):
            raise InputError(
                f"the strategy {design.strategy.removeprefix('own:')!r} moves along one numeric "
                "axis. For this study choose information, random or constant."
            )

    def asked(self) -> None:
        self._asked += 1

    def billed(self, values: Array, cost: float) -> None:
        self._costs.update(self._cost_columns(self._space.encode(values[None]))[0], cost)

    def choose(
        self,
        request: Request,
        gain_at: Callable[[Array], Array],
        walk: Callable[[Array], int] | None = None,
    ) -> Choice | None:
        """Both functions take the candidates' points: for what each teaches, or for a pick."""
        values, items = self._candidates(request)
        if not len(values):
            return None
        points = self._space.encode(values)
        cost = self._cost(values, points, items)
        if cost is not None and (fits := cost <= request.allowance).any():
            values, points, cost = values[fits], points[fits], cost[fits]
            items = None if items is None else items[fits]
        if isinstance(self.strategy, Information):
            gain = gain_at(points) * self._worth(items, request.pending)
            if cost is not None and self._design.cost_aware and cost.max() > 0:
                gain /= cost + _COST_FLOOR * (cost[np.argmax(gain)] or cost.mean())
            best = int(np.argmax(gain))
        elif isinstance(self.strategy, Random):
            best = int(request.rng.integers(len(values)))
        elif isinstance(self.strategy, Constant):
            goal = self._space.encode(self._grid[None, self._asked % len(self._grid)])
            best = int(np.abs(points - goal).sum(axis=1).argmin())
        elif walk and self.strategy:
            best = walk(points)
        else:
            raise InputError("this study ran with your own strategy: pass it to Study again")
        expected = None if cost is None else float(cost[best])
        if items is None:
            return Choice(self._space.context(values[best]), cost=expected)
        return Choice(self._items[items[best]].context, int(items[best]), expected)

    @property
    def _items(self) -> Sequence[Item]:
        return self._design.pool.items if self._design.pool else ()

    def _candidates(self, request: Request) -> tuple[Array, NDArray[np.intp] | None]:
        """Permitted values to choose among, and with a pool the index of each one's item."""
        space, rng = self._space, request.rng
        if request.available is not None and space.item_values is not None:
            items = np.flatnonzero(request.available & space.permitted_items)
            items = rng.choice(items, min(len(items), _ITEMS), replace=False)
            return space.item_values[items], items
        if isinstance(self.strategy, Constant):
            return self._grid[None, self._asked % len(self._grid)], None
        if isinstance(self.strategy, Random):
            fresh = space.allowed(rng.random((_CANDIDATES, len(space.axes))))
            return fresh if len(fresh) else space.candidates, None
        values, count = space.candidates, _CANDIDATES * len(space.axes)
        if isinstance(self.strategy, Information) and len(values) > count:
            values = values[rng.integers(len(values), size=count)]
        return np.concatenate([self._own, values]), None

    @cached_property
    def _grid(self) -> Array:
        """The permitted points of an even grid, in an order that spreads any run of them."""
        assert isinstance(self.strategy, Constant)
        space, count = self._space, self.strategy.points
        sides = [scale.allowed(count) for scale in space.scales]
        if math.prod(map(len, sides)) <= _GRID_POINTS:
            grid = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, len(sides))
        else:
            shares = quasi_random(_GRID_POINTS, len(sides)).T
            picks = [
                side[(u * len(side)).astype(int)] for side, u in zip(sides, shares, strict=True)
            ]
            grid = distinct(np.array(picks).T)
        if not len(grid := grid[space.permitted(grid)]):
            raise InputError("no point of the constant grid is permitted: give it more points")
        return np.random.default_rng(self._design.seed).permutation(grid)

    def _cost_columns(self, points: Array) -> Array:
        pairs = zip(self._space.scales, points.T, strict=True)
        return np.hstack([scale.columns(coordinates) for scale, coordinates in pairs])

    def _cost(self, values: Array, points: Array, items: NDArray[np.intp] | None) -> Array | None:
        """An item's own cost, else the declared one, else the learned one."""
        cost: Array | None
        if declared := self._design.cost:
            contexts = (
                map(self._space.context, values)
                if items is None
                else (self._items[index].context for index in items)
            )
            cost = np.array([_declared(declared, context) for context in contexts])
        else:
            cost = self._costs.expected(self._cost_columns(points))
        if items is not None:
            own = np.array([self._items[index].cost for index in items], float)
            if not np.isnan(own).all():
                return np.where(np.isnan(own), np.nanmean(own) if cost is None else cost, own)
        return cost

    def _worth(self, items: NDArray[np.intp] | None, pending: Sequence[Trial]) -> Array:
        """1 for a fresh item, less for one whose cluster has been asked."""
        if items is None:
            return np.ones(1)
        running = Counter(self._sample.cluster_of(trial.item) for trial in pending if trial.item)
        clusters = [self._sample.cluster_of(self._items[index]) for index in items]
        repeats = [self._sample.uses[cluster] + running[cluster] for cluster in clusters]
        return self._sample.worth(np.array(repeats))


def _declared(cost: Callable[[Context], float], context: Context) -> float:
    amount = cost(context)
    if not isinstance(amount, Real) or not 0 <= amount < math.inf:
        raise InputError(f"the cost at {context} is {amount!r}; it must be a number from 0 up")
    return float(amount)
