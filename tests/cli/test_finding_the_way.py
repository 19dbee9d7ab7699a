"""The help leads to every command, and an error says what to do next."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from adaptive import InputError, score_study
from adaptive.cli.main import build
from adaptive.cli.overview import JOBS


@pytest.fixture
def call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(build(), shlex.split(line))


def test_the_help_lists_every_command_once_under_its_job(call):
    text = call("--help").output
    listed = re.findall(r"^  ([a-z]+)  ", text, flags=re.MULTILINE)
    assert listed == [name for names in JOBS.values() for name in names]
    assert sorted(listed) == sorted(typer.main.get_command(build()).commands)
    assert "scores" in text.split("\n\n")[1]


@pytest.mark.slow
def test_a_table_in_place_of_a_journal_is_told_the_commands_for_tables(call):
    Path("runs.csv").write_text("digits,score\n1,1\n")
    assert "`adaptive fit`" in call("status runs.csv").output


def test_a_mistyped_history_is_named_and_not_created(call):
    Path("items.csv").write_text("task_id\na\nb\n")
    with pytest.raises(InputError, match=r"histroy\.csv.*[Nn]o such"):
        score_study("items.csv", "histroy.csv")
    assert not Path("histroy.csv").exists()


def test_a_score_given_as_a_flag_is_told_its_place(call):
    assert "write TRIAL SCORE" in call("tell s.db 0 --score 1").output


def test_too_few_draws_are_named_as_the_cause_of_open_bounds(call):
    rows = [f"a,p{n},{2**n},{int(n in (0, 1, 2, 4))}" for n in range(8)]
    Path("runs.csv").write_text("\n".join(["agent,item,minutes,score", *rows]))
    assert "draws are too few" in call("horizon runs.csv --draws 20").output


def test_a_target_with_no_kind_is_told_the_kinds(call):
    Path("a.toml").write_text('axes = [{ name = "x", low = 1, high = 9 }]\n[target]\naxis = "x"')
    assert re.search("target has no kind.*threshold", call("ask a.toml").output)


@pytest.mark.parametrize("command", ["horizon --draws 0", "budget --draws 0", "attempts"])
def test_the_column_of_items_has_one_flag(call, command):
    rows = [f"a,p{n},{2**n},{int(n < 4)},{n + 1}" for n in range(8)]
    Path("runs.csv").write_text("\n".join(["agent,puzzle,minutes,score,cost", *rows]))
    assert "--item" in call(f"{command} runs.csv").output
    assert call(f"{command} runs.csv --item puzzle").exit_code == 0


def test_naming_the_items_with_column_points_to_item(call):
    assert "write --item puzzle" in call("replay runs.csv --column task=puzzle").output


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("fit t.csv --axis size --log", "--axis NAME:log"),
        ("attempts t.csv --axis size --rising --json", "--axis NAME:rising"),
        ("monitor s.toml --baseline old.db --watch=rise", "--better lower"),
        ("monitor s.toml --baseline old.db --log new.csv", "--logs"),
    ],
)
def test_an_unknown_flag_is_told_the_one_that_does_its_job(call, line, advice):
    ran = call(line)
    assert ran.exit_code == 2 and advice in ran.output


def test_the_column_of_scores_has_one_flag(call):
    rows = [f"a,p{n},{2**n},0,{int(n < 4)},{n + 1}" for n in range(8)]
    Path("runs.csv").write_text("\n".join(["agent,item,minutes,score,ok,cost", *rows]))
    assert "write --score ok" in call("budget runs.csv --column score=ok").output
    assert "50.0%" in call("budget runs.csv --score ok --draws 0").output


@pytest.mark.parametrize(
    "command", ["attempts t.csv", "compare t.csv --by agent", "invariance t.csv --reference a"]
)
def test_an_axis_takes_its_scale_after_its_name(call, command):
    rows = [f"{agent},p{n},{n},{(n + ord(agent)) % 2}" for agent in "ab" for n in range(8)]
    Path("t.csv").write_text("\n".join(["agent,item,size,score", *rows]))
    assert "column 'size': '0' must be more than 0" in call(f"{command} --axis size:log").output
