"""Finds the changes along a series that are real after allowing for the many looks.

Every pair of points on a line is a possible comparison, and Bonferroni's correction shares the
error rate among all pairs of all lines. So the chance of marking any change that is not real is at
most 1 − confidence. A point is compared with each point back to the last marked one, which finds
a slow drift as well as a jump. Scores are compared on the items that both ran, and every change
allows for the luck of both runs.

A threshold's far tails are wide, so a step with two points on each side is a comparison too.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Literal

import numpy as np
from scipy.special import ndtri

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.frozen import Frozen
from adaptive.core.gate import Better
from adaptive.core.interval import Interval, tail_probability
from adaptive.core.limits import MAX_SERIES_POINTS
from adaptive.readers.run_table import ItemScores
from adaptive.stats.difference import difference, positions, with_luck
from adaptive.stats.hull import hull
from adaptive.stats.paired import Pairs
from adaptive.tracking.series.places import Place
from adaptive.tracking.series.points import Measured, mean_interval


class Point(Interval[float | None]):
    """A result with its own interval.

    A real `change` is measured from the point named `since`, and may be a `regression`.
    """

    name: str
    line: str
    at: float | datetime
    trials: int
    direction: Literal["up", "down"] | None = None
    regression: bool = False
    since: str | None = None
    change: Interval[float | None] | None = None


class Series(Frozen):
    """The points, by line and in order. `comparisons` is the number of looks allowed for."""

    by: Literal["step", "date"]
    axis: Axis | None
    confidence: float
    better: Better
    comparisons: int
    points: tuple[Point, ...]


def check_size(count: int) -> None:
    if not 2 <= count <= MAX_SERIES_POINTS:
        raise InputError(f"a series has from 2 to {MAX_SERIES_POINTS:,} results, not {count:,}")


def analyse(
    results: Sequence[Measured],
    where: Sequence[Place],
    confidence: float,
    better: Better | None = None,
    deterministic: bool = False,
) -> Series:
    """`better` is by default that of the results' gates or axis."""
    better = better or ("lower" if any(r.better == "lower" for r in results) else "higher")
    check_size(len(results))
    lines = defaultdict(list)
    for number in sorted(range(len(results)), key=lambda n: where[n].at):
        lines[where[number].line].append(number)
    comparisons = sum(math.comb(len(line), 2) for line in lines.values())
    steps = {
        line[n]: line[n - 2 : n + 2]
        for line in lines.values()
        for n in range(2, len(line) - 1)
        if all(_is_independent(results[each]) for each in line[n - 2 : n + 2])
    }
    comparisons += len(steps)
    strict = 1 - 2 * tail_probability(confidence) / max(comparisons, 1)
    wide = cache(lambda number: _strict_interval(results[number], confidence, strict))

    def change(old: int, new: int) -> Interval[float | None] | None:
        """A change must hold when one result's errors pass and the other's fail, either way."""
        before, after = results[old], results[new]
        if not (own := change_of(old, new, _gaps(before.items, after.items))):
            return None
        earlier, later = (each.extremes or (each.items, each.items) for each in (before, after))
        pairs = zip(earlier, reversed(later), strict=True)
        for sides in pairs if before.extremes or after.extremes else ():
            if not (case := change_of(old, new, _gaps(*sides))) or _sign(case) != _sign(own):
                return None
            own = hull(own, case)
        return own

    def change_of(old: int, new: int, gaps: ItemScores | None) -> Interval[float | None] | None:
        before, after = results[old], results[new]
        found = difference(wide(new), wide(old))
        if gaps and not (before.chosen or after.chosen):
            found = mean_interval(gaps, (-1.0, 1.0), strict)
            found = Interval(*[round(found.value or 0.0, 9)] * 3) if deterministic else found
        elif gaps and _share_a_sample(before, after, gaps):
            paired = mean_interval(gaps, (-1.0, 1.0), strict)
            found = paired if paired.value * (found.value or 0) > 0 else Interval(0.0, 0.0, 0.0)
        elif before.suite != after.suite:
            return None
        elif not deterministic:
            found = with_luck(found, _luck(before, after, gaps), strict)
        return found if _sign(found) else None

    points = []
    for line in dict.fromkeys(place.line for place in where):
        earlier: list[int] = []
        for number in lines[line]:
            result, marks = results[number], {}
            for old in reversed(earlier):
                found = change(old, number)
                if not found and old == earlier[-1] and len(earlier) > 1 and number in steps:
                    found = _step([results[each] for each in steps[number]], strict)
                if found:
                    marks = {
                        "direction": "up" if _sign(found) > 0 else "down",
                        "regression": (_sign(found) > 0) == (better == "lower"),
                        "since": results[old].name,
                        "change": found,
                    }
                    earlier = []
                    break
            earlier.append(number)
            own = vars(result.estimate(confidence)) | where[number]._asdict()
            points.append(Point(name=result.name, trials=result.trials, **own, **marks))
    return Series(
        by="date" if isinstance(where[0].at, datetime) else "step",
        axis=results[0].axis,
        confidence=confidence,
        better=better,
        comparisons=comparisons,
        points=points,
    )


def _sign(change: Interval[float | None]) -> int:
    return int(change.low > 0) - int(change.high < 0)


def _is_independent(result: Measured) -> bool:
    """Whether it is a point on an axis whose error is its own, with no suite in common."""
    return result.axis is not None and result.items is None and not result.luck


def _step(four: Sequence[Measured], strict: float) -> Interval[float | None] | None:
    """The change between the middle two, if the last two intervals lie beyond both of the first.

    With no change, two bounds on one side must both be wrong. That has the square of a tail's
    probability, and there are two sides and two directions.
    """
    confidence = 1 - math.sqrt(1 - strict)
    log = bool(four[0].axis and four[0].axis.scale == "log")
    own = [positions(*each.estimate(confidence), log=log) for each in four]
    before, after = hull(*own[:2]), hull(*own[2:])
    apart = before.high < after.low or after.high < before.low
    return difference(own[2], own[1]) if apart else None


def _strict_interval(result: Measured, confidence: float, strict: float) -> Interval[float | None]:
    """The interval at `strict`, and no narrower than a normal one: draws understate far tails."""
    log = bool(result.axis and result.axis.scale == "log")
    usual, far = (positions(*result.estimate(c), log=log) for c in (confidence, strict))
    if usual.value is None:
        return far
    factor = float(ndtri((1 + strict) / 2) / ndtri((1 + confidence) / 2))
    return Interval(
        usual.value,
        min(far.low, usual.value - factor * (usual.value - usual.low)),
        max(far.high, usual.value + factor * (usual.high - usual.value)),
    )


def _gaps(old: ItemScores | None, new: ItemScores | None) -> ItemScores | None:
    """The change of each item that both ran, with the weights and clusters of the later run."""
    if old is None or new is None:
        return None
    before = dict(zip(old.id, old.score, strict=True))
    if not (shared := np.array([name in before for name in new.id])).any():
        return None
    both = ItemScores(*(part[shared] for part in new))
    return both._replace(score=both.score - [before[name] for name in both.id])


def _share_a_sample(old: Measured, new: Measured, gaps: ItemScores) -> bool:
    """Whether one ran mostly the other's items, as in a chain of gates or beside a full run."""
    sizes = [len(each.items.id) for each in (old, new) if each.items and each.chosen]
    return 2 * len(gaps.id) > max(sizes)


def _luck(old: Measured, new: Measured, gaps: ItemScores | None) -> float:
    """The variance between two full runs. For scores it comes from the items that both ran."""
    if not new.suite:
        return old.luck + new.luck
    changes = gaps.score if gaps else np.zeros(0)
    return Pairs.of(changes, np.ones(len(changes)), heaviest=1.0).variance / new.suite
