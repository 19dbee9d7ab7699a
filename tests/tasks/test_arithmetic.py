import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaptive import InputError, Trial
from adaptive.tasks import Arithmetic


def operands(seed, **context):
    problem = Arithmetic().make(Trial(id=0, context=context, seed=seed))
    numbers = [int(word) for word in problem.question.split(" + ")]
    assert problem.answer == str(sum(numbers))
    return numbers


def carries_of(numbers, digits):
    """A column carries when the operands' parts up to it add up to more than it can hold."""
    return sum(sum(n % 10**k for n in numbers) >= 10**k for k in range(1, digits + 1))


@pytest.mark.slow
@given(st.integers(1, 12), st.integers(1, 14) | st.just(99), st.data(), st.integers(0, 2**31))
def test_each_knob_is_met_exactly(digits, steps, data, seed):
    carries = data.draw(st.integers(0 if steps < 9 else 1, digits))
    numbers = operands(seed, digits=digits, steps=steps, carries=carries)
    assert [len(str(n)) for n in numbers] == [digits] * (steps + 1)
    assert carries_of(numbers, digits) == carries


@pytest.mark.parametrize("carries", [0, 1])
def test_every_possible_sum_is_drawn(carries):
    pairs = itertools.product(range(1, 10), repeat=2)
    possible = {pair for pair in pairs if carries_of(pair, 1) == carries}
    assert {tuple(operands(seed, digits=1, carries=carries)) for seed in range(600)} == possible


def test_the_seed_alone_decides_the_item():
    assert operands(1, digits=9) == operands(1, digits=9.0) != operands(2, digits=9)


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        ({"digits": 2, "carries": 3}, "impossible"),
        ({"digits": 2, "carries": 0, "steps": 9}, "impossible"),
        ({"digits": 2.5}, "whole number"),
        ({"digits": 0}, "from 1"),
        ({"digit": 2}, "needs 'digits'"),
    ],
)
def test_impossible_mixes_are_refused(context, cause):
    with pytest.raises(InputError, match=cause):
        operands(0, **context)


def test_impossible_settings_are_refused_at_once():
    with pytest.raises(ValueError, match="impossible"):
        Arithmetic(digits=2, carries=3)
