"""What a strategy sees, and the one method that it has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]


class Started(NamedTuple):
    trial: int
    position: float


class Finished(NamedTuple):
    trial: int
    score: float | None  # None after an error


class Belief(NamedTuple):
    """The posterior over curves, as it may be once the pending trials are in."""

    mass: Array  # (shapes, thresholds, slopes), summing to 1
    success: Array  # (points, shapes, thresholds, slopes): each curve at each of the view's points
    log_slopes: Array  # (slopes,)


@dataclass(frozen=True, slots=True)
class View:
    """A study of one axis, in *positions*: success always falls as the position rises.

    A position is the axis's value, or its log2 on a log axis, negated if the axis is rising.
    """

    low: float
    high: float
    level: float
    points: Array  # some allowed positions, ascending, and densest near the threshold
    worth: Array  # of a trial at each point: 1 for a fresh item, less for a repeat
    cost: Array  # expected at each point, over that at the threshold
    history: Sequence[Started | Finished]  # only ever grows
    rng: np.random.Generator  # the only source of chance that a strategy may use
    position: Callable[[float], float]  # converts a value in the axis's units
    belief: Callable[[], Belief]


@runtime_checkable
class Strategy(Protocol):
    """Says where to test next."""

    def choose(self, view: View) -> float:
        """A position from `view.low` to `view.high`; the study takes the nearest allowed one.

        The answer must depend on the view alone, because a resumed study does not repeat the
        earlier calls. A strategy may cache what it has worked out from `view.history`.
        """
