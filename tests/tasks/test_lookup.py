from hypothesis import given
from hypothesis import strategies as st

from adaptive import Trial
from adaptive.tasks import Lookup


@given(st.integers(1, 300), st.sampled_from([None, 0, 1]), st.integers(0, 2**31))
def test_reading_the_question_gives_the_one_right_answer(pairs, position, seed):
    task = Lookup(position=position)
    problem = task.make(Trial(id=0, context={"pairs": pairs}, seed=seed))
    listing, key = problem.question.removesuffix("?").split(". What is ")
    table = dict(entry.split(": ") for entry in listing.split(", "))
    assert len(set(table.values())) == pairs
    assert [name for name in table if task.score(problem, table[name])] == [key]
    assert position is None or list(table)[-position] == key
    assert task.score(problem, "no idea") is None
