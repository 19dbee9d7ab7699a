from functools import partial

import pytest

from adaptive import InputError, Item, Trial
from adaptive.tasks import Arithmetic, Custom

TRIAL = Trial(id=0, context={"n": 3}, seed=0)
SOURCE = """
def make(trial, letter):
    return letter * trial.context["n"], trial.context["n"]

def grade(problem, reply):
    return int(reply) == problem.answer if reply.isdigit() else None
"""


def written(folder, source=SOURCE, **changes):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(source)
    table = {"generator": "mine.py:make", "scorer": "mine.py:grade", "options": {"letter": "x"}}
    return Custom.model_validate(table | changes, context={"folder": folder})


def test_functions_are_found_beside_the_spec(tmp_path):
    task = written(tmp_path)
    problem = task.make(TRIAL)
    assert problem.question == "xxx"
    assert [task.score(problem, reply) for reply in ("3", "4", "?")] == [True, False, None]


def test_identity_follows_the_code_and_not_its_comments_or_folder(tmp_path):
    task, scorer = written(tmp_path / "a").describe()
    commented = SOURCE.replace("else None", "else None  # no digits")
    assert written(tmp_path / "b", commented).describe() == (task, scorer)
    changed = written(tmp_path / "c", SOURCE.replace("==", ">=")).describe()
    assert changed[0] == task and changed[1] != scorer


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("mine.py:mak", "did you mean 'make'"),
        ("other.py:make", "cannot import other.py"),
        ("no_such_module:make", "cannot import"),
        ("make", "not an import path"),
    ],
)
def test_a_wrong_path_is_named(tmp_path, path, cause):
    with pytest.raises(InputError, match=cause):
        written(tmp_path, generator=path).make(TRIAL)


def test_without_functions_the_item_is_asked_and_matched():
    item = Item(id="a", context={}, data={"question": "Capital of Peru?", "answer": "Lima"})
    task = Custom()
    problem = task.make(TRIAL.model_copy(update={"item": item}))
    assert [task.score(problem, reply) for reply in (" lima.", "Quito", "")] == [1, 0, None]


def test_what_a_partial_binds_is_part_of_the_identity():
    def make(trial, size, tool):
        return "q", size

    first, same, other = (
        Custom(generator=partial(make, size=size, tool=object())).describe() for size in (1, 1, 2)
    )
    assert first == same != other


def test_a_subclass_is_told_from_its_parent():
    class Lenient(Arithmetic):
        def score(self, problem, reply):
            return 1.0

    assert "Lenient@" in Lenient().describe()[0]["code"]
    assert "code" not in Arithmetic().describe()[0]
