import math
import random

import numpy as np
import pytest

import strategies
from adaptive import Axis, Stop, Study
from strategies import Approximation, Staircase, Weighted, check_strategy
from strategies.entropy import mutual_information

X = [Axis(name="x", low=0, high=20)]


def visits(study, answers):
    seen = []
    for answer in answers:
        trial = study.ask()
        seen.append(trial.context["x"])
        study.tell(trial, answer(seen[-1]) if callable(answer) else answer)
    return seen


@pytest.mark.parametrize("name", strategies.BY_NAME)
def test_every_strategy_conforms(name):
    check_strategy(strategies.BY_NAME[name]())


class Outside:
    def choose(self, view):
        return view.high + 1


class Unseeded:
    def choose(self, view):
        return random.uniform(view.low, view.high)


class Remembers:
    first = None

    def choose(self, view):
        self.first = self.first or view.rng.uniform(view.low, view.high)
        return self.first


class Meddles:
    def choose(self, view):
        view.points[0] -= 1
        return view.low


@pytest.mark.parametrize(
    ("kind", "rule"),
    [(Outside, "outside"), (Unseeded, "two answers"), (Remembers, "resume"), (Meddles, "changed")],
)
def test_conformance_catches_a_broken_rule(kind, rule):
    with pytest.raises(AssertionError, match=rule):
        check_strategy(kind())


def test_a_users_own_strategy_steers(tmp_path):
    class Middle:
        def choose(self, view):
            return (view.low + view.high) / 2

    with Study(X, strategy=Middle(), journal=tmp_path / "run.db") as study:
        assert visits(study, [1, 0, 1]) == [10, 10, 10]
    assert Study.open(tmp_path / "run.db").result().trials == 3


@pytest.mark.parametrize("direction", ["falling", "rising"])
def test_the_staircase_matches_psychopy(direction):
    psychopy = [10, 6, 2, 4, 4, 3, 4, 5, 5, 4, 4, 3]
    axis = Axis(name="x", low=0, high=20, direction=direction)
    study = Study([axis], strategy=Staircase(start=10, steps=[4, 2, 1], up=2))
    seen = visits(study, [1, 1, 0, 1, 1, 0, 0, 1, 1, 1, 1, 0])
    assert seen == (psychopy if direction == "rising" else [20 - x for x in psychopy])
    # Its turning points are 2, 4, 3 and 5, and the first two are left out.
    assert study.result().reversal_mean == (4 if direction == "rising" else 16)


@pytest.mark.parametrize("kind", [Staircase, Weighted, Approximation])
@pytest.mark.parametrize("steps", [0, -1, [2, 0], [], math.nan])
def test_a_step_must_be_above_zero(kind, steps):
    with pytest.raises(ValueError, match="above 0"):
        kind(steps=steps)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Staircase(up=0),
        lambda: Staircase(start=math.inf),
        lambda: Approximation(steps=[2, 1]),
        lambda: strategies.Constant(points=1),
    ],
)
def test_other_bad_options_are_refused(make):
    with pytest.raises(ValueError, match=r"must be|give one"):
        make()


def test_a_staircase_stays_in_bounds_and_obeys_the_cap_with_no_reversal():
    study = Study(X, Stop(max_trials=6), strategy=Staircase(steps=4))
    assert visits(study, [1] * 6) == [10, 14, 18, 20, 20, 20]
    assert study.ask() is None
    assert (study.result().stop_reason, study.result().reversal_mean) == ("max_trials", None)


def test_staircases_interleave():
    study = Study(X, strategy=Staircase(steps=1))
    first, second = study.ask(), study.ask()
    study.tell(second, False)
    assert study.ask().context["x"] == 9
    study.tell(first, True)
    assert study.ask().context["x"] == 11


@pytest.mark.parametrize(
    ("strategy", "p"),
    [(Weighted(steps=0.5), 0.8), (Approximation(), 0.8), (Staircase(up=2, steps=0.3), 0.707)],
)
def test_a_staircase_settles_where_theory_says(strategy, p):
    rng = random.Random(1)
    seen = visits(
        Study(X, level=0.8, strategy=strategy),
        [lambda x: rng.random() < 1 / (1 + math.exp(x - 9))] * 600,
    )
    assert np.mean(seen[100:]) == pytest.approx(9 - math.log(p / (1 - p)), abs=0.3)


@pytest.mark.parametrize("name", strategies.BY_NAME)
@pytest.mark.parametrize("axis", [Axis(name="x", levels=[3]), Axis(name="x", low=3, high=3)])
def test_with_one_allowed_level_every_ask_returns(name, axis):
    assert visits(Study([axis], Stop(width=1), strategy=name), [1, 0] * 8) == [3] * 16


def test_mutual_information_matches_its_definition():
    table = np.random.default_rng(0).dirichlet(np.ones(10)).reshape(2, 5)
    direct = (table * np.log(table / np.outer(table.sum(axis=1), table.sum(axis=0)))).sum()
    assert mutual_information(table[:1], table.sum(axis=0)) == pytest.approx([direct])


def test_information_spreads_pending_trials():
    study = Study(X)
    assert len({study.ask().context["x"] for _ in range(16)}) >= 8
