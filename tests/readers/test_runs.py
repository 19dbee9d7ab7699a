import numpy as np
import pytest

from adaptive import InputError
from adaptive.readers import parse_renames, read_runs, read_tasks

RUNS = {
    "alias": ["a", "a", "b"],
    "task_id": ["x", "y", "x"],
    "task_family": ["f", "g", "f"],
    "human_minutes": [2, 8, 2],
    "score_binarized": [1, 0, 0],
}


def without(*names):
    return {name: cells for name, cells in RUNS.items() if name not in names}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"human_minutes": [2, 0, 2]}, "row 2, column 'human_minutes': 0 must be more than 0"),
        ({"task_family": ["f", "g", "g"]}, "row 3, column 'task_family': 'x' has g here and f"),
        ({"score_binarized": [1, None, 0]}, "row 2, column 'score_binarized': .*--skip-incomplete"),
        ({"alias": ["a", " ", "b"]}, "row 2, column 'alias': the value is missing"),
        ({"total_tokens": [1, -1, 1]}, "row 2, column 'total_tokens': -1 must not be negative"),
    ],
)
def test_a_bad_row_is_named(change, message):
    with pytest.raises(InputError, match=message):
        read_runs(RUNS | change)


def test_incomplete_runs_are_left_out_only_on_request_and_counted():
    runs = read_runs(RUNS | {"score_binarized": [1, "n/a", 0]}, skip_incomplete=True)
    assert list(runs.task) == ["x", "x"]
    assert "left out 1 of 3 rows for having no score_binarized, the first at row 2" in runs.notes[0]


def test_metr_s_columns_come_first_and_a_rename_before_them():
    table = RUNS | {"agent": ["id"] * 3, "score": [9, 9, 9], "score_cont": [0.9, 0.1, 0.2]}
    assert (read_runs(table).agents, list(read_runs(table).score)) == (["a", "b"], [1, 0, 0])
    runs = read_runs(table, columns=parse_renames(["agent = agent"], None, "Score Cont"))
    assert (runs.agents, list(runs.score)) == (["id"], [0.9, 0.1, 0.2])
    with pytest.raises(InputError, match="did you mean 'minutes'"):
        read_runs(table, columns={"minute": "score"})
    with pytest.raises(InputError, match="did you mean 'score_cont'"):
        read_runs(table, columns={"score": "score_con"})
    with pytest.raises(InputError, match="--column minutes=NAME"):
        read_runs(without("human_minutes"))


def test_what_is_assumed_gets_a_note():
    assert len(read_runs(without("alias", "task_family")).notes) == 2
    twice = {name: cells * 2 for name, cells in RUNS.items()}
    (note,) = read_runs(twice | {"alias": ["GPT-4"] * 5 + ["gpt 4."]}).notes
    assert "row 6, column 'alias': 'gpt 4.' and 'GPT-4' look alike" in note


def test_a_task_table_is_joined():
    bare = without("human_minutes", "task_family")
    tasks = {"id": ["y", "unused", "x"], "family": ["g", "", "f"], "length": [8, None, 2]}
    runs = read_runs(bare, tasks=tasks, columns={"minutes": "length"})
    assert (list(runs.minutes), list(runs.family)) == ([2, 8, 2], ["f", "g", "f"])
    partial = {"id": ["x"], "minutes": [2]}
    with pytest.raises(InputError, match=r"row 2, column 'task_id': .* no length for 'y'"):
        read_runs(bare, tasks=partial)
    assert "left out 1 of 3 runs" in read_runs(bare, tasks=partial, skip_incomplete=True).notes[0]
    with pytest.raises(InputError, match=r"'x' has 3\.0 here and 2\.0"):
        read_runs(bare, tasks={"id": ["x", "y", "x"], "minutes": [2, 8, 3]})


def test_cost_is_tokens_or_else_time_and_zero_is_unknown():
    times = {"started_at": [0, 1000, 0], "completed_at": [2000, 4000, 0]}
    runs = read_runs(RUNS | times | {"total_tokens": [5, 6, 0]})
    np.testing.assert_equal((runs.cost, runs.cost_unit), ([5, 6, np.nan], "tokens"))
    runs = read_runs(RUNS | times | {"total_tokens": [5, None, None]})
    np.testing.assert_equal((runs.cost, runs.cost_unit), ([2, 3, np.nan], "seconds"))


def test_a_run_table_serves_as_a_task_table_and_gives_no_outcome_away():
    tasks = read_tasks(RUNS | {"cost": [1, 2, 3]})
    assert (list(tasks.id), list(tasks.minutes), tasks.data) == (["x", "y"], [2, 8], [{}, {}])
    assert np.isnan(tasks.cost).all()
    tasks = read_tasks([{"task_id": 7, "minutes": 2, "runs": 3, "cost": 5, "prompt": "Go"}])
    assert (tasks.id[0], tasks.runs[0], tasks.cost[0]) == ("7", 3, 5)
    assert tasks.data == [{"prompt": "Go"}]
