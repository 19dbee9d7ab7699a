"""The checks that every strategy must pass, ours or a user's."""

import copy
import math

import numpy as np

from strategies.protocol import Belief, Finished, Started, Strategy, View

_TRIALS = 40
# name: (low, high, level, trials in flight, chance of success, chance of an error)
_SCENES = {
    "a coin flip": (0.0, 10.0, 0.5, 1, 0.5, 0.0),
    "a subject that is always right": (-2.0, 12.0, 0.5, 1, 1.0, 0.0),
    "a subject that is always wrong": (-2.0, 12.0, 0.8, 1, 0.0, 0.0),
    "eight in flight, told in any order": (-7.0, -1.0, 0.5, 8, 0.5, 0.0),
    "errors": (0.0, 1e6, 0.8, 3, 0.7, 0.4),
    "one allowed position": (3.0, 3.0, 0.5, 2, 0.5, 0.0),
}


def check_strategy(strategy: Strategy) -> None:
    """Raise AssertionError, naming the rule and the scene, if the strategy breaks a rule.

    It must answer with a position in range, leave the view as it was, and give the same answer
    when asked twice or when a fresh copy sees the same history, as after a resume.
    """
    for name, scene in _SCENES.items():
        if problem := _play(strategy, *scene):
            raise AssertionError(f"{type(strategy).__name__}, on {name}: {problem}")


def _play(
    unused: Strategy, low: float, high: float, level: float, flight: int, p: float, errors: float
) -> str | None:
    strategy, rng = copy.deepcopy(unused), np.random.default_rng(0)
    history: list[Started | Finished] = []
    pending: list[int] = []
    for trial in range(_TRIALS):
        views = [_view(low, high, level, history, trial) for _ in range(4)]
        position = strategy.choose(views[0])
        if not (math.isfinite(position) and low <= position <= high):
            return f"chose {position}, outside {low} to {high}"
        if views[0].history != history or not np.array_equal(views[0].points, views[3].points):
            return "changed its view"
        if strategy.choose(views[1]) != position:
            return "gave two answers to the same view"
        if copy.deepcopy(unused).choose(views[2]) != position:
            return "would choose another trial after a resume"
        history.append(Started(trial, position))
        pending.append(trial)
        if len(pending) == flight:
            score = None if rng.random() < errors else float(rng.random() < p)
            history.append(Finished(pending.pop(rng.integers(flight)), score))
    return None


def _view(
    low: float, high: float, level: float, history: list[Started | Finished], trial: int
) -> View:
    points = np.unique(np.linspace(low, high, 9))
    slopes = np.array([2.0, 8.0, 32.0]) / (high - low or 1)
    distance = points[:, None, None, None] - np.linspace(low, high, 7)[:, None]
    success = 1 / (1 + np.exp(slopes * distance))
    mass = np.random.default_rng(trial).dirichlet(np.ones(21)).reshape(1, 7, 3)
    return View(
        low=low,
        high=high,
        level=level,
        points=points,
        worth=np.ones(len(points)),
        cost=np.ones(len(points)),
        history=list(history),
        rng=np.random.default_rng(trial),
        position=float,
        belief=lambda: Belief(mass, success, np.log(slopes)),
    )
