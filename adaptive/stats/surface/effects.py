"""What each axis does to the probability, and how axes change each other's effect."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from adaptive.core.frozen import Frozen, Value
from adaptive.core.interval import Interval, reported
from adaptive.stats.arrays import Array
from adaptive.stats.surface.predictive import EvaluationGrid, PosteriorSurface
from adaptive.stats.surface.space import Space, distinct

_LINES, _PLACES = 48, 9  # an effect is averaged over this many lines, each with this many places
# An axis has no effect worth the name if it moves the probability by less than this.
NEGLIGIBLE = 0.1


class Effect(Frozen):
    """One axis's effect on the probability, averaged over the permitted values of the others.

    `swing` is the highest minus the lowest probability along the axis. `most` bounds it where
    the other axes make it largest. `change` is from the first value to the last, if they have an
    order. `levels` gives the mean probability at each text level, over the contexts that have it.
    """

    axis: str
    hypothesis: str
    swing: Interval[float]
    most: float
    change: Interval[float] | None
    levels: dict[Value, Interval[float]]


class Interaction(Frozen):
    """How two axes change each other's effect, in log odds.

    `size` is the root mean square of what the pair adds to their separate effects. `change` is how
    much the trend over one axis's range differs between the ends of the other; negative means that
    high values of both do more harm together than apart. `clear` says that the data show one.
    """

    axes: tuple[str, str]
    size: Interval[float]
    change: Interval[float] | None
    clear: bool


def _summarise(surface: PosteriorSurface, draws: Array) -> Interval[float]:
    return reported(surface.interval(draws))


def _swing(surface: PosteriorSurface, lines: list[Array]) -> Interval[float]:
    """From each line's probabilities, (draws, places).

    Every draw wiggles, so the draws' own swings overstate a small one and give only the high end.
    The rest comes from the gap between the two places where the estimate is highest and lowest.
    """
    middles = [np.median(line, axis=0) for line in lines]
    gaps = [p[:, m.argmax()] - p[:, m.argmin()] for p, m in zip(lines, middles, strict=True)]
    gap = surface.interval(np.mean(gaps, axis=0))
    high = surface.interval(np.mean([np.ptp(line, axis=1) for line in lines], axis=0)).high
    return reported(Interval(max(gap.value, 0), max(gap.low, 0), high))


def effects(space: Space, surface: PosteriorSurface) -> Iterator[Effect]:
    for index, scale in enumerate(space.scales):
        through = space.decode(space.spread)
        through[:, index] = scale.low
        through = distinct(through)[:_LINES]
        places = scale.encode(scale.allowed(_PLACES))
        grid = EvaluationGrid.lines(space, surface.basis, through, index, places)
        testable = grid.testable.reshape(len(through), -1)
        # (draws, lines, places)
        p = surface.probability(surface.draws(grid)).reshape(-1, *testable.shape)
        lines = [p[:, line, mask] for line, mask in enumerate(testable) if mask.sum() > 1]
        lines = lines or [p[:, 0, :1]]  # the axis cannot move, and so changes nothing
        change = np.mean([line[:, -1] - line[:, 0] for line in lines], axis=0)
        yield Effect(
            axis=scale.axis.name,
            hypothesis=scale.axis.hypothesis,
            swing=_swing(surface, lines),
            most=max(surface.interval(np.ptp(line, axis=1)).high for line in lines),
            change=_summarise(surface, change) if scale.axis.ordered else None,
            levels={
                level: _summarise(surface, p[:, mask, place].mean(axis=1))
                for place, (level, mask) in enumerate(zip(scale.levels, testable.T, strict=False))
                if not scale.axis.numeric and mask.any()
            },
        )


def interactions(space: Space, surface: PosteriorSurface) -> Iterator[Interaction]:
    terms, draws = surface.basis.terms, surface.weight_draws
    last = np.array([[scale.line(2)[-1] for scale in space.scales]])
    for pair in combinations(range(len(space.axes)), 2):
        both = (terms[:, pair] > 0).all(axis=1) & ((terms > 0).sum(axis=1) == 2)
        if not both.any():
            continue
        first, second = (space.axes[index] for index in pair)
        # Mode 1 is the trend, and is odd about the middle: its ends differ by twice the last.
        trend = both & (terms[:, pair] == 1).all(axis=1)
        change = 4 * draws[:, trend] @ surface.basis(last)[0, trend]
        tests = min(both.sum(), 3)  # few terms can be seen
        bar = ndtri(1 - (1 - surface.confidence) / (2 * tests))
        yield Interaction(
            axes=(first.name, second.name),
            size=_summarise(surface, np.linalg.norm(draws[:, both], axis=1)),
            change=_summarise(surface, change) if first.ordered and second.ordered else None,
            clear=bool((np.abs(draws.mean(axis=0)) > bar * draws.std(axis=0))[both].any()),
        )
