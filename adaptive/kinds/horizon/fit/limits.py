"""What recorded runs would have given under a lower limit on the cost of each run.

A run that cost more than the limit counts as a failure. This assumes that the agent did not know
its limit, and so would have acted in the same way until it was cut off.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaptive.core.errors import InputError
from adaptive.core.units import compact
from adaptive.kinds.horizon.fit.results import LimitCurve, LimitPoint
from adaptive.kinds.horizon.model.bounds import interval
from adaptive.kinds.horizon.model.logistic import Floats
from adaptive.readers.run_table import Runs
from adaptive.stats.resampling import percentiles, task_counts

ASSUMPTION = (
    "A run that cost more than the limit counts as a failure. This assumes that the agent did not "
    "know its limit; one that is told may spend it differently."
)
_DOUBLINGS = 8  # that a curve spans, at most
_RECENT = 2  # a curve's gain is the mean over this many doublings at its top
_MOST_UNKNOWN = 0.5  # with a larger share of its passes unpriced, an agent has no result
_BLOCK = 1 << 20  # draws × tasks held at once


class LimitScale(NamedTuple):
    """How a quantity is reported. It has levelled off if a doubling adds less than `flat`.

    A horizon has its tasks' log2 `lengths`, beyond which a bound may be left open.
    """

    shown: Callable[[float], float]
    flat: float
    lengths: Floats | None = None

    def bounds(self, draws: Floats, confidence: float) -> list[float]:
        if self.lengths is None:
            return [self.shown(end) for end in percentiles(draws, confidence)]
        return [self.shown(end) for end in interval(draws, self.lengths, confidence)[:2]]

    def gain_bounds(self, draws: Floats, confidence: float) -> list[float]:
        """In the units of the draws. A horizon's gain inherits the long tail of flat curves."""
        if self.lengths is None:
            return list(percentiles(draws, confidence))
        return list(interval(draws, np.zeros(1), confidence)[:2])


# Takes runs, and gives the quantity followed by its value in each bootstrap draw.
Estimator = Callable[[Runs], Floats]


def check_limit(runs: Runs, limit: float | None) -> None:
    if limit is not None and not 0 < limit < math.inf:
        raise InputError(f"the run limit must be a cost above 0, and is {limit:g}")
    if not (runs.cost > 0).any():
        raise InputError(
            "a run limit needs each run's cost: a column total_tokens, generation_cost or cost, "
            "or started_at and completed_at. Name another with --column cost=NAME"
        )


def unpriced(runs: Runs) -> np.typing.NDArray[np.bool_]:
    """The runs that scored at an unknown cost. A failure is one under every limit."""
    return (runs.score > 0) & ~(runs.cost > 0)


def under(runs: Runs, limit: float, *, hopeful: bool = False) -> Runs:
    """The runs under a limit. An unknown cost counts as over it, or with `hopeful` as within it."""
    within = ((runs.cost > 0) & (runs.cost <= limit)) | (hopeful & unpriced(runs))
    return replace(runs, score=runs.score * within)


def highest_limit(own: Runs, limit: float | None) -> float | None:
    """The limit that one agent's runs can speak for: never more than its costliest run."""
    if not (own.cost > 0).any() or unpriced(own).sum() > _MOST_UNKNOWN * (own.score > 0).sum():
        return None
    return min(limit or math.inf, float(np.nanmax(own.cost)))


def limit_notes(runs: Runs, limit: float | None) -> Iterator[str]:
    """What a reader must know about unknown costs, and about a limit that was never run."""
    unknown, beyond = [], []
    for agent in runs.agents:
        if (highest := highest_limit(own := runs.of(agent), limit)) is None:
            unknown.append(agent)
            continue
        if count := unpriced(own).sum():
            yield (
                f"{agent} has {count:,} passes of unknown cost. Under a limit they count as "
                "failures, except in the upper bounds"
            )
        if limit and highest < limit:
            beyond.append(f"{agent} ({compact(highest)})")
    if unknown:
        yield f"costs are unknown for {', '.join(unknown)}, so there is no result under a limit"
    if limit and beyond:
        yield (
            f"no run shows what a limit of {compact(limit)} would give. These results hold only up "
            f"to the agent's costliest run: {', '.join(beyond)}"
        )


def limit_curve(
    own: Runs, limit: float | None, estimator: Estimator, scale: LimitScale, confidence: float
) -> LimitCurve | None:
    """One agent's result at its highest limit and at each half of it, on the same draws."""
    if (highest := highest_limit(own, limit)) is None:
        return None
    limits = highest / 2.0 ** np.arange(_DOUBLINGS, -1, -1)
    cheapest = np.min(own.cost[own.cost > 0])
    limits = limits[min(np.searchsorted(limits, cheapest), _DOUBLINGS - _RECENT) :]
    values = np.array([estimator(under(own, each)) for each in limits])
    upper = values
    if unpriced(own).any():
        upper = np.array([estimator(under(own, each, hopeful=True)) for each in limits])
    with np.errstate(invalid="ignore"):
        steps = np.diff(values[:, 0], prepend=np.nan)
        recent = (values[-1] - values[-1 - _RECENT]) / _RECENT

    def shown(value: float) -> float | None:
        return scale.shown(value) if math.isfinite(value) else None

    points = [
        LimitPoint(
            limit=each,
            value=shown(row[0]),
            low=scale.bounds(row[1:], confidence)[0],
            high=scale.bounds(hoped[1:], confidence)[1],
            gain=shown(step),
        )
        for each, row, hoped, step in zip(limits, values, upper, steps, strict=True)
    ]
    low, high = scale.gain_bounds(recent[1:], confidence)
    rising = low > 0 and steps[-1] >= scale.flat
    return LimitCurve(
        points=tuple(points),
        gain=shown(recent[0]),
        gain_low=scale.shown(low),
        gain_high=scale.shown(high),
        levelled_off=True if high < scale.flat else False if rising else None,
    )


def score_curve(
    own: Runs, limit: float | None, confidence: float, draws: int, seed: int
) -> LimitCurve | None:
    """The curve of the mean score, in which tasks weigh equally. The draws resample tasks.

    It has levelled off if a doubling adds less than one point in a hundred.
    """
    task = np.unique(own.task, return_inverse=True)[1]
    runs = np.bincount(task)

    def estimator(limited: Runs) -> Floats:
        means, rng = np.bincount(task, limited.score) / runs, np.random.default_rng(seed)
        step, alike = max(1, _BLOCK // len(runs)), np.zeros(len(runs))
        blocks = (task_counts(alike, min(step, draws - at), rng) for at in range(0, draws, step))
        return np.concatenate([[means.sum()], *(counts @ means for counts in blocks)]) / len(runs)

    return limit_curve(own, limit, estimator, LimitScale(float, 0.01), confidence)
