"""What a strategy sees, and the one method that it has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]


class Started(NamedTuple):
    """A trial was handed out."""

    trial: int
    position: float


class Finished(NamedTuple):
    """A trial was told. Its score is None after an error."""

    trial: int
    score: float | None


class Belief(NamedTuple):
    """The posterior over curves, as it may be once the pending trials are in.

    `mass` (shapes, thresholds, slopes) sums to 1. `success` (points, shapes, thresholds, slopes)
    is each curve at each of the view's points. `log_slopes` has an entry for each slope.
    """

    mass: Array
    success: Array
    log_slopes: Array


@dataclass(frozen=True, slots=True)
class View:
    """A study of one axis, in *positions*: success always falls as the position rises.

    A position is the axis's value, or its log2 on a log axis, negated if the axis is rising.
    `position` converts a value. `points` are some allowed positions, ascending and densest near
    the threshold. For each, `worth` is 1 for a fresh item and less for a repeat, and `cost` is
    relative to a trial at the threshold. `history` only ever grows. `rng` is the only source of
    chance that a strategy may use. `edges` bound the cells of the belief's thresholds, and `width`
    is the target; either is None where the study has none.
    """

    low: float
    high: float
    level: float
    points: Array
    worth: Array
    cost: Array
    history: Sequence[Started | Finished]
    rng: np.random.Generator
    position: Callable[[float], float]
    belief: Callable[[], Belief]
    edges: Array | None = None
    width: float | None = None


@runtime_checkable
class Strategy(Protocol):
    """Says where to test next."""

    def choose(self, view: View) -> float:
        """A position from `view.low` to `view.high`; the study takes the nearest allowed one.

        The answer must depend on the view alone, because a resumed study does not repeat the
        earlier calls. A strategy may cache what it has worked out from `view.history`.
        """
