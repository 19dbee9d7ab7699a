"""The decision study (Brennan 2001, Generalizability Theory): the cheapest design for a target.

A design has a number of levels of each facet, counted within one level of the facets that it nests
in, and a number of samples of each cell. A term's variance is divided by the numbers of the facets
that it holds. Given all numbers but one, the least last number has a closed form, so only the
others are searched, on a grid that closes in on the cheapest.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from adaptive.core.errors import InputError, suggest
from adaptive.core.frozen import Frozen
from adaptive.core.interval import Interval, reported
from adaptive.evidence.variance.layout import RESIDUAL, SAMPLE, FacetLayout
from adaptive.stats.arrays import Floats, Mask

TARGETS = ("standard_error", "generalizability", "dependability")
_MOST = 1e7  # levels of one facet
_GRID = 2000  # designs in each round of the search
_DRAWS = 1000  # of the components, for the design that allows for their uncertainty


class Sizes(Frozen):
    """A design: `levels` of each facet, within any that it nests in, and of "sample".

    `expected` is what the target's figure would be, and `chance` how likely it is to reach the
    target, given how well the components are known.
    """

    levels: dict[str, int]
    trials: int
    cost: float
    expected: Interval[float]
    chance: float


class Decision(Frozen):
    """The designs that reach a target. Each is None if no design does.

    `cheapest` takes the components to be as estimated. `assured` is the cheapest that reaches the
    target with the study's confidence.
    """

    figure: str
    target: float
    cheapest: Sizes | None
    assured: Sizes | None


def checked_target(target: Mapping[str, float]) -> tuple[str, float]:
    if len(target) != 1:
        raise InputError(f"give one target, of {', '.join(TARGETS)}")
    ((figure, value),) = target.items()
    if figure not in TARGETS:
        raise InputError(f"{figure!r} is not a target: {suggest(figure, TARGETS)}")
    if not 0 < value < (1e100 if figure == "standard_error" else 1):
        below = "" if figure == "standard_error" else " and below 1"
        raise InputError(f"the target for {figure} must be above 0{below}, not {value}")
    return figure, value


@dataclass(frozen=True)
class _Problem:
    """Designs are (designs, free facets), and components (draws, terms)."""

    divides: Mask  # (terms, free facets)
    counted: Floats  # (terms,) 1 for those that are error
    paid: Mask  # (purchases, free facets) the numbers whose product is how many are bought
    prices: Floats  # (purchases,)

    def cost(self, designs: Floats) -> Floats:
        return np.exp(np.log(designs) @ self.paid.T) @ self.prices

    def weights(self, designs: Floats) -> Floats:
        return np.exp(-np.log(designs) @ self.divides.T) * self.counted

    def cheapest(self, components: Floats, allowed: Floats, share: float) -> Floats | None:
        """The cheapest design whose error is at most `allowed` in this share of the draws."""
        found = np.array(
            [self._search(k, components, allowed, share) for k in range(self.divides.shape[1])]
        )
        found = found[(found <= _MOST).all(1)]
        return found[self.cost(found).argmin()] if len(found) else None

    def _search(self, last: int, components: Floats, allowed: Floats, share: float) -> Floats:
        size, holds = self.divides.shape[1], self.divides[:, last]
        points = round(_GRID ** (1 / max(size - 1, 1)))
        low, high = np.ones(size), np.where(np.arange(size) == last, 1, _MOST)
        best, reach = np.full(size, math.inf), _MOST
        while reach > 1.01:
            sides = [
                np.unique(np.geomspace(*e, points).round()) for e in zip(low, high, strict=True)
            ]
            designs = np.stack(np.meshgrid(*sides), -1).reshape(-1, size)
            weights = self.weights(designs)
            room = allowed - (weights * ~holds) @ components.T
            spread = (weights * holds) @ components.T
            needed = np.where(room > 0, spread / np.maximum(room, 1e-150), math.inf)
            least = np.quantile(needed, share, axis=1, method="higher")
            designs[:, last] = np.maximum(np.ceil(least - 1e-9), 1)
            designs = np.vstack([designs, best])
            if not len(designs := designs[(designs <= _MOST).all(1)]):
                break
            best = designs[self.cost(designs).argmin()]
            reach **= min(max(4 / points, 0.2), 0.8)
            low, high = np.maximum(best / reach - 1, 1), np.minimum(best * reach + 1, _MOST)
            low[last] = high[last] = 1
        return best


def decide(
    layout: FacetLayout,
    target: tuple[str, float],
    scored: frozenset[str],
    counted: Mask,
    prices: Mapping[str, float],
    best: Floats,
    draws: Floats,
    confidence: float,
) -> Decision:
    """The facets in `scored` keep the table's numbers. The terms in `counted` are error."""
    figure, value = target
    terms = [{SAMPLE if name == RESIDUAL else name for name in t.facets} for t in layout.terms]
    homes = {name: layout.homes[name] for name in layout.homes if name in terms[-1]}
    # Facets that group the rows alike are one, under the first name.
    names = [name for name in homes if name == next(n for n in homes if homes[n] == homes[name])]
    free = [name for name in dict.fromkeys([*names, SAMPLE]) if name not in scored]

    def kept(facets: set[str]) -> int:
        """The table's number of combinations of those of these facets that are scored."""
        return max((layout.terms[homes[name]].size for name in facets & scored), default=1)

    bought = [(terms[place], prices.get(n, 0.0)) for n, place in homes.items() if n != SAMPLE]
    bought.append((terms[-1] | {SAMPLE}, prices[SAMPLE]))
    problem = _Problem(
        divides=np.array([[name in term for name in free] for term in terms]),
        counted=counted.astype(float),
        paid=np.array([[name in facets for name in free] for facets, _ in bought]),
        prices=np.array([price * kept(facets) for facets, price in bought]),
    )
    universe = np.array([term <= scored for term in terms], float)

    def allowed(components: Floats) -> Floats:
        if figure == "standard_error":
            return np.full(len(components), value**2)
        return components @ universe * (1 / value - 1)

    def sizes(components: Floats) -> Sizes | None:
        if (design := problem.cheapest(components, allowed(components), confidence)) is None:
            return None
        every = np.vstack([best, draws])
        error, signal = every @ problem.weights(design), every @ universe
        reached = np.sqrt(error)
        if figure != "standard_error":
            reached = signal / np.maximum(signal + error, np.finfo(float).tiny)
        low, high = np.quantile(reached[1:], [0.5 - confidence / 2, 0.5 + confidence / 2])
        return Sizes(
            levels=dict(zip(free, map(int, design), strict=True)),
            trials=math.prod(map(int, design)) * kept(terms[-1]),
            cost=float(f"{problem.cost(design):.12g}"),
            expected=reported(Interval(reached[0], low, high)),
            chance=float((error <= allowed(every))[1:].mean()),
        )

    return Decision(
        figure=figure, target=value, cheapest=sizes(best[None]), assured=sizes(draws[:_DRAWS])
    )
