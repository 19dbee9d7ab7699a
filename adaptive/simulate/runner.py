"""Runs any study against any subject, on a clock that takes no time."""

import heapq
import math
from collections.abc import Callable

import numpy as np

from adaptive.core.result import Result
from adaptive.core.trial import Outcome, Trial, as_outcome
from adaptive.study.study import Study

Answer = Callable[[Trial], bool | float | Outcome]
Duration = Callable[[Outcome], float]


def play(
    study: Study, answer: Answer, *, in_flight: int = 1, duration: Duration | None = None
) -> Result:
    """The result of a study whose trials `answer` answers, with up to `in_flight` running at once.

    They finish in the order of their `duration`. By default that is random and in proportion to
    the cost, and a failure takes twice as long as a pass, so the order depends on the outcomes.
    """
    drive(study, answer, in_flight=in_flight, duration=duration)
    return study.result()


def drive(
    study: Study,
    answer: Answer,
    *,
    in_flight: int = 1,
    duration: Duration | None = None,
    most: float = math.inf,
) -> bool:
    """As `play`, for at `most` so many trials. Returns whether the study came to its own stop."""
    duration = duration or _slow_failures(np.random.default_rng(study.design.seed))
    running: list[tuple[float, int, Outcome]] = []
    now, started = 0.0, 0
    while True:
        while len(running) < in_flight and started < most and (trial := study.ask()):
            outcome, started = as_outcome(answer(trial)), started + 1
            heapq.heappush(running, (now + duration(outcome), trial.id, outcome))
        if not running:
            return study.done
        now, number, outcome = heapq.heappop(running)
        study.tell(number, outcome)


def _slow_failures(rng: np.random.Generator) -> Duration:
    return lambda outcome: rng.exponential((outcome.cost or 1) * (2 - (outcome.score or 0)))
