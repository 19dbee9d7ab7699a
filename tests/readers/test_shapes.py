"""Counts, wide tables and nested responses give the trials that a long table of them gives."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptive import InputError, Reading
from adaptive.horizon import fit_horizons
from adaptive.readers import as_trials, load_runs, read_runs, read_table, read_tasks

BLOCKS = st.lists(
    st.integers(1, 40).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))), max_size=6
).map(lambda blocks: [(2, 3), *blocks])
LONG = {("a", "q1", 1), ("a", "q2", 0), ("b", "q1", 1), ("b", "q2", 1)}


def trials(source, used=("level",)):
    table = as_trials(read_table(source), used=used)
    scores = table.scores(table.score_column())
    return Counter(zip(table.numbers("level").tolist(), scores.tolist(), strict=True))


def triples(runs):
    return set(zip(runs.agent, runs.task, runs.score, strict=True))


@settings(max_examples=30)
@given(BLOCKS)
def test_every_form_of_blocks_gives_their_trials(blocks):
    wins, totals = np.array(blocks).T
    expected = Counter()
    for level, (k, n) in enumerate(blocks):
        expected += Counter({(level, 1): k, (level, 0): n - k})
    for columns in (
        {"correct": wins, "total": totals},
        {"Successes": wins, "N": totals},
        {"hits": wins, "misses": totals - wins},
        {"score": wins / totals, "n_trials": totals},
        {"accuracy": (wins / totals).round(2), "n": totals},
        {"score": [f"{k / n:.1%}" for k, n in blocks], "trials": totals},
    ):
        assert trials({"level": range(len(blocks)), **columns}) == expected


@pytest.mark.parametrize(
    "columns",
    [
        {"correct": [1, 0, 1], "total": [17, 240, 9]},  # the answer to a sum
        {"correct": [1, 0, 1], "trials": [1, 2, 3]},  # a running number
        {"score": [0.5, 0.25, 1], "n": [2, 4, 4], "item": ["a", "b", "c"]},  # partial credit
        {"score": [0.5, 0.25, 1], "count": [3, 7, 4]},
    ],
)
def test_single_trials_are_not_taken_for_blocks(columns):
    table = as_trials(read_table({"level": [1, 2, 3], **columns}))
    assert len(table) == 3
    assert "--count-column" in table.notes[0]


def test_the_user_settles_what_is_a_count():
    rates = {"level": [1, 2], "score": [0.5, 0.25], "n": [2, 4]}
    assert trials(rates).total() == 6
    assert trials(rates, used=["n"]).total() == 2
    assert trials(Reading(count_column="none").of(rates)).total() == 2
    tally = {"level": [1, 1], "correct": [1, 0], "count": [30, 10]}
    assert trials(Reading(count_column="count").of(tally)) == {(1, 1): 30, (1, 0): 10}


def test_a_block_keeps_its_mean_and_its_cost():
    table = as_trials(read_table({"score": [0.45], "n_trials": [3], "cost": [6]}))
    assert table.scores("score").mean() == pytest.approx(0.45)
    assert table.numbers("cost").sum() == 6
    assert len(as_trials(table)) == 3


@pytest.mark.parametrize(
    ("correct", "total", "cause"),
    [(5, 4, "row 2, column 'correct': 5 is not from 0"), (2, 2.5, "whole"), (2, 1e30, "limit")],
)
def test_an_impossible_block_is_refused(correct, total, cause):
    with pytest.raises(InputError, match=cause):
        as_trials(read_table({"correct": [2, correct], "total": [3, total]}))


@pytest.mark.parametrize(
    "text",
    [
        "model,q1,q2,mean\na,1,0,0.5\nb,1,1,1\nMean,1,0.5,0.75",
        ",q1,q2\na,True,False\nb,True,True",
        "System;org;q1;q2\na;x;1,0;0\nb;y;1;1",
        "task_id,family,a,b\nq1,f,1,1\nq2,g,0,1",
        "model,q1,q2,q3\na,1,0,\nb,1,1,",
        '{"subject_id": "a", "responses": {"q1": 1, "q2": 0}}\n'
        '{"subject_id": "b", "responses": {"q2": 1, "q1": 1}}',
        json.dumps([{"model": "a", "q1": 1, "q2": 0}, {"model": "b", "q1": 1, "q2": 1}]),
        "subject,item,correct\na,q1,1\na,q2,0\nb,q1,1\nb,q2,1",
    ],
)
def test_each_layout_gives_the_same_runs(tmp_path, text):
    (tmp_path / "runs").write_text(text)
    assert triples(load_runs(tmp_path / "runs")) == LONG


def test_a_matrix_with_numbered_items_and_a_data_frame(tmp_path):
    frame = pytest.importorskip("pandas").DataFrame([[1, 0], [1, 1]], index=["a", "b"])
    frame.to_csv(tmp_path / "runs.csv")
    expected = {(agent, str(int(task[1]) - 1), score) for agent, task, score in LONG}
    assert triples(load_runs(tmp_path / "runs.csv")) == triples(load_runs(frame)) == expected


def test_a_slip_in_a_wide_table_is_named():
    with pytest.raises(InputError, match="row 3, column 'q2': 'l' is not a number"):
        load_runs({"model": ["a", "b", "c"], "q1": [1, 0, 1], "q2": [1, 0, "l"]})


def test_a_slip_in_a_count_or_a_level_is_named():
    with pytest.raises(InputError, match="row 2, column 'n_trials': 'about 4'"):
        trials({"level": [1, 2], "score": [0.5, 0.25], "n_trials": ["2", "about 4"]})
    with pytest.raises(InputError, match="row 2, column 'level': 'over 5'"):
        read_table({"level": ["4", "over 5"]}).numbers("level", levels=True)


def test_a_wide_table_of_grades_names_its_flag():
    grades = {"model": ["a", "b"], "q1": [9, 8], "q2": [2, 7], "q3": [3, 3]}
    with pytest.raises(InputError, match="--pass-mark"):
        load_runs(grades)
    assert triples(load_runs(Reading(pass_mark=7).of(grades))) > LONG


def test_a_task_table_is_never_reshaped():
    tasks = {"id": ["x", "y"], "minutes": [1, 2], "hits": [2, 3], "total": [4, 4]}
    assert read_tasks(tasks).data == [{"hits": 2, "total": 4}, {"hits": 3, "total": 4}]


def test_each_run_of_a_task_with_two_lengths_keeps_its_own():
    runs = {
        "task_id": list("aabcde"),
        "minutes": [1, 50, 2, 4, 8, 16],
        "score": [1, 0, 1, 0, 1, 0],
    }
    assert list(read_runs(runs).minutes) == runs["minutes"]
    found = fit_horizons(runs, weighting="none", draws=50)
    apart = fit_horizons(runs | {"task_id": list("azbcde")}, weighting="none", draws=0)
    assert found.agents[0].p50.minutes == pytest.approx(apart.agents[0].p50.minutes)
    assert found.agents[0].tasks == 5
    assert any("'a' with 1 and 50 minutes" in note for note in found.notes)


@pytest.mark.parametrize("name", ["Café “2” €", "µ", "a\x1b[0m", '<meta charset="latin1"> é'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_an_encoding_is_found_from_the_last_row_and_named(tmp_path, name, encoding):
    (tmp_path / "t").write_text("a\tb\n" + f"{'x' * 999}\t1\n" * 300 + f"{name}\t1\n", encoding)
    table = read_table(tmp_path / "t")
    assert table.text("a")[-1] == name
    utf8 = encoding.startswith("utf-8") or (name.isascii() and encoding == "cp1252")
    assert ["--encoding" in note for note in table.notes] == ([] if utf8 else [True])


@pytest.mark.parametrize("encoding", ["shift_jis", "cp1251", "gb18030", "utf-16-le", "utf-8-sig"])
def test_a_named_encoding_is_used(tmp_path, encoding):
    (tmp_path / "t").write_text("a,b\nмышь,1\n", encoding)
    table = read_table(Reading(encoding=encoding.removesuffix("-sig")).of(tmp_path / "t"))
    assert table.columns == {"a": ["мышь"], "b": ["1"]}
    with pytest.raises(InputError, match="--encoding"):
        read_table(Reading(encoding="ascii").of(tmp_path / "t"))


@pytest.mark.parametrize(
    "columns",
    [
        {"percent_correct": [100, 33.3], "n": [4, 3]},
        {"% correct": ["100%", "33%"], "n": [4, 3]},
        {"Proportion correct": [1, 0.33], "Number of trials": [4, 3]},
        {"yes": [4, 1], "no": [0, 2]},
    ],
)
def test_percentages_and_the_names_of_a_spreadsheet_are_counts(columns):
    assert trials({"level": [1, 2], **columns}) == {(1, 1): 4, (2, 1): 1, (2, 0): 2}


RECORDS = [{"agent": agent, "id": item, "score": score} for agent, item, score in sorted(LONG)]
BY_AGENT = {"a": {"q1": 1, "q2": 0}, "b": {"q1": 1, "q2": 1}}


@pytest.mark.parametrize(
    "document",
    [
        BY_AGENT,
        {who: {item: {"score": s} for item, s in row.items()} for who, row in BY_AGENT.items()},
        {f"run {number}": record for number, record in enumerate(RECORDS)},
        {"models": [{"model": "a"}, {"model": "b"}], "runs": RECORDS, "marks": [1]},
        {"runs": RECORDS, "prompts": [{"text": "?"}] * 4},
        {"id": "job 7", "model": "many", "results": RECORDS},
        {"config": {"seed": 1}, "results": {"version": 3, "results": RECORDS}},
        {"date": "today", "runs": dict(enumerate(RECORDS))},
        {"runs": dict(enumerate(RECORDS))},
    ],
)
def test_each_json_layout_gives_the_same_runs(tmp_path, document):
    (tmp_path / "runs.json").write_text(json.dumps(document))
    assert triples(load_runs(tmp_path / "runs.json")) == LONG


def test_the_keys_of_records_are_their_ids():
    runs = load_runs({"007": {"passed": True}, "7": {"passed": False}})
    assert list(zip(runs.task, runs.score, strict=True)) == [("007", 1), ("7", 0)]


def test_two_lists_that_fit_alike_are_not_guessed_between():
    with pytest.raises(InputError, match=r"any of \['old', 'new'\]"):
        load_runs({"old": RECORDS, "new": RECORDS})


def test_a_dotted_path():
    table = read_table([{"a": {"b.c": [{"d": 4}]}, "x.y": 1}, {"a": None, "x.y": 2}])
    assert table.values("a.b.c.0.d") == [4, None]
    assert table.take([1, 0]).numbers("x.y").tolist() == [2, 1]
    assert table.find("a.e") is None
    nested = [{"who": {"name": r["agent"]}, "id": r["id"], "s": {"v": r["score"]}} for r in RECORDS]
    assert triples(load_runs(nested, columns={"agent": "who.name", "score": "s.v"})) == LONG
