"""Items are matched by content, and weighed as their harness weighs them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adaptive.core.errors import InputError
from adaptive.readers import load_runs, pair
from adaptive.readers.pairing import UnlikeItems, match_items


def numbered(questions):
    rows = [
        {"id": n, "input": f"q{q}", "target": "y", "score": q % 2} for n, q in enumerate(questions)
    ]
    return load_runs(rows)


@given(st.permutations(range(12)), st.integers(7, 12))
def test_a_shuffle_and_a_limit_move_no_score_to_another_item(order, limit):
    order = order[:limit]
    one, two = (runs.items() for runs in pair(numbered(range(12)), numbered(order)))
    assert list(one.id) == list(two.id) == [str(q) for q in sorted(order)]
    assert list(one.score) == list(two.score)


def test_other_questions_under_ids_that_hold_are_refused():
    with pytest.raises(UnlikeItems, match="under 1 of the same ids, such as '2'"):
        pair(numbered([0, 1, 2]), numbered([0, 1, 7]))


def test_tasks_with_one_prompt_are_told_apart_by_their_names():
    known = [("web", "same"), ("pwn", "same")]
    assert match_items(known, known[::-1]).same == {item: item for item in known}
    assert not match_items(known[:1], known[1:]).same


def test_a_question_that_a_shuffled_benchmark_has_twice_is_matched_twice():
    known, new = [("1", "a"), ("2", "a"), ("3", "b")], [("1", "b"), ("2", "a"), ("3", "a")]
    assert sorted(match_items(known, new).same.values()) == known


def test_weights_follow_the_items_that_are_present():
    rows = [
        {"item": n, "item_stratum": "g/small" if n < 2 else "g/big", "score": n < 2}
        for n in range(10)
    ]
    runs = load_runs(rows)
    assert runs.weight.tolist() == [2.5] * 2 + [0.625] * 8
    assert runs.headline() == runs.take(runs.task < "5").headline() == 0.5


@pytest.mark.parametrize(
    ("reducer", "score"),
    [("max", 1), ("median", 0.5), ("at_least_2", 1), ("at_least_3", 0), ("pass_at_2", 5 / 6)],
)
def test_an_items_runs_are_reduced_as_in_inspect(reducer, score):
    rows = [{"item": "a", "score": value, "epochs_reducer": reducer} for value in (1, 0, 0, 1)]
    assert load_runs(rows).headline() == pytest.approx(score)


def test_a_column_with_one_value_is_not_the_item():
    columns = {"task": ["sums"] * 4, "reward": [1, 0, 1, 1]}
    assert list(load_runs(columns | {"id": [1, 2, 1, 2]}).task) == ["1", "2", "1", "2"]
    with pytest.raises(InputError, match="no column for the task"):
        load_runs(columns | {"puzzle": [1, 2, 1, 2]})


def test_benchmarks_that_each_number_their_examples_keep_them_apart():
    runs = load_runs({"task": list("aabb"), "example_id": [0, 1, 0, 1], "reward": [1, 0, 1, 1]})
    assert list(runs.task) == ["a/0", "a/1", "b/0", "b/1"]


def test_one_tasks_shuffle_does_not_excuse_anothers_new_questions():
    def suite(shuffled, edited):
        asked = [("a", text) for text in shuffled] + [("b", text) for text in edited]
        return load_runs(
            [
                {"item": f"{task}/{n}", "eval_name": task, "item_hash": text, "score": 1}
                for n, (task, text) in enumerate(asked)
            ]
        )

    assert len(pair(suite("xy", "pq"), suite("yx", "pq"))[0]) == 4
    with pytest.raises(UnlikeItems, match="such as 'b/3'"):
        pair(suite("xy", "pq"), suite("yx", "pr"))
    with pytest.raises(UnlikeItems, match="share no item"):
        pair(suite("xy", ""), suite("", "pq"))
