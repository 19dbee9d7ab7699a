"""The commands and specs read ordinary files, with the flag that the error names or with none."""

from pathlib import Path

import pytest
import typer

from adaptive import Study
from adaptive.cli.advice import fitted
from adaptive.cli.main import build

BLOCKS = [(2, 2), (1, 2), (1, 2), (176, 200), (146, 200), (100, 200), (54, 200), (0, 2)]


def write(header, rows, name="t.csv", encoding="utf-8"):
    lines = [header] * bool(header) + [",".join(map(str, row)) for row in rows]
    Path(name).write_text("\n".join(lines), encoding)
    return name


def test_counts_give_the_interval_of_their_trials_and_no_drift(cli):
    def fit(header, rows):
        found = cli("fit", write(header, rows), "--axis", "level", "--json").json
        drift = [check["ok"] for check in found["health"] if check["name"] == "drift"]
        return [found[key] for key in ("trials", "threshold", "low", "high")], all(drift)

    blocks = [(level, k, n) for level, (k, n) in enumerate(BLOCKS, 1)]
    expected, _ = fit("level,correct", [(x, int(i < k)) for x, k, n in blocks for i in range(n)])
    assert expected[:2] == pytest.approx([808, 6.01], abs=0.01)
    same = (pytest.approx(expected, abs=0.01), True)
    assert fit("level,correct,total", blocks) == same
    assert fit("level,score,n_trials", [(x, k / n, n) for x, k, n in blocks]) == same


@pytest.mark.parametrize(
    ("header", "level", "scores", "flags"),
    [
        ("x,score", "{}", (10, 1), ["--score-range", "0:10"]),
        ("x,score", "{}", (2, 1), ["--score-range", "1:2"]),
        ("x,score", "{}", (7, 6), ["--pass-mark", 7]),
        ("x,is_resolved", "{}", ("true", "null"), ["--missing-as-failure"]),
        ("", "{}", ("1,1,", "0,1,"), ["--no-header", "--score", 2]),
        ("x,score", "Level {}", (1, 0), []),
    ],
)
def test_the_error_names_the_flag_that_reads_the_file(cli, header, level, scores, flags):
    rows = [(level.format(x), scores[x > 3]) for x in range(1, 7)] * 4
    fit = ["fit", write(header, rows), "--axis", "x" if header else 1, "--json"]
    if flags:
        assert flags[0] in cli(*fit).json["error"]
    found = cli(*fit, *flags).json
    assert (found["trials"], found["threshold"]) == (24, pytest.approx(3.5, abs=0.25))


def test_every_command_that_reads_trials_has_the_flags():
    commands = typer.main.get_command(build()).commands
    flagged = {name for name, c in commands.items() if "score_range" in [p.name for p in c.params]}
    assert flagged >= {"fit", "horizon", "replay", "compare", "elicit", "variance", "detection"}
    assert flagged >= {"judge", "invariance"}


def test_a_comparison_of_counts_at_named_levels(cli):
    for name, shift in (("a.csv", 0), ("b.csv", 1)):
        rows = [(f"Level {x + shift}", k, 40) for x, k in enumerate([39, 33, 20, 7, 1], 1)]
        write("level,correct,total", rows, name)
    found = cli("compare", "b.csv", "a.csv", "--axis", "level", "--encoding", "cp1251", "--json")
    assert [arm["name"] for arm in found.json["arms"]] == ["b", "a"]
    assert found.json["difference"] == pytest.approx(1, abs=0.1)


def test_a_wide_table_of_grades_and_its_tasks_share_only_the_encoding(cli):
    names = ["да", "нет", "три", "пять"]
    write(",".join(["model", *names]), [("я", 9, 2, 8, 1)], "runs.csv", "cp1251")
    write("id,minutes", zip(names, [1, 2, 4, 8], strict=True), "tasks.csv", "cp1251")
    flags = ["--tasks", "tasks.csv", "--pass-mark", 7, "--encoding", "cp1251", "--draws", 0]
    (agent,) = cli("horizon", "runs.csv", *flags, "--json").json["agents"]
    assert (agent["agent"], agent["p50"]) == ("я", pytest.approx(8**0.5, rel=0.01))


def test_a_spec_says_how_to_read_its_tables(cli):
    write("id,minutes", [("да", 1), ("нет", 8)], "tasks.csv", "cp1251")
    write("agent,task_id,score", [("a", "да", 9), ("a", "нет", 2)], "past.csv", "cp1251")
    spec = '[stop]\nmax_trials = 2\n[horizon]\ntasks = "tasks.csv"\nhistory = "past.csv"\n'
    Path("s.toml").write_text(spec + 'reading = { encoding = "cp1251", out_of = 10 }')
    asked = cli("ask", "s.toml", "--json").out
    assert "да" in asked or "нет" in asked, asked
    Path("s.toml").write_text(spec + "reading = { outof = 10 }")
    assert "outof" in cli("ask", "s.toml").err


def test_blocks_of_counts_cannot_tell_whether_there_was_drift(cli):
    rows = [(level, 40 - 5 * level - late, 40) for late in (0, 4) for level in range(1, 8)]
    found = cli("fit", write("level,correct,total", rows), "--axis", "level", "--json").json
    (drift,) = (check for check in found["health"] if check["name"] == "drift")
    assert drift["ok"] and not drift["conclusive"]


def test_the_encodings_of_a_spec_its_pool_and_its_replay_are_named(
    cli, write_spec, no_plots, caplog
):
    write("id,size", [(f"café {n}", n) for n in range(9)], "pool.csv", "cp1252")
    write("id,score", [(f"café {n}", int(n < 4)) for n in range(9)], "runs.csv", "utf-16")
    rest = '[pool]\ntable = "pool.csv"\nmax_uses = 1\n'
    rest += '[subject]\nkind = "replay"\ntable = "runs.csv"'
    spec = Path(write_spec(rest))
    spec.write_text(spec.read_text(), "utf-16")
    assert cli("run", spec, "--json").json["trials"]
    named = [Path(text.split(": ")[1]).name for text in caplog.messages if ": read as " in text]
    assert sorted(named) == ["pool.csv", "runs.csv", "s.toml"]


@pytest.mark.parametrize("scale", ["5:1", "5", "a:b", "1:1", "0:inf", "1:2:3"])
def test_a_scale_has_two_ends_in_order(cli, scale):
    refused = cli("fit", write("x,score", [(1, 1)]), "--axis", "x", "--score-range", scale)
    assert "--score-range is the lowest and the highest grade" in refused.err


def test_a_grade_is_told_on_its_scale(cli, write_spec):
    spec = write_spec("")
    trial = cli("ask", spec, "--json").json["trials"][0]["id"]
    assert "--score-range" in cli("tell", spec, trial, 4).err
    assert "from 1 to 3" in cli("tell", spec, trial, 4, "--score-range", "1:3").err
    assert cli("tell", spec, trial, 4, "--score-range", "1:5").code == 0
    assert Study.open("s.db").records[0].outcome.score == 0.75


def test_a_command_with_no_flags_for_tables_is_advised_the_key_of_its_spec(cli):
    write("id,minutes", [("a", 1), ("b", 8)], "tasks.csv")
    write("agent,task_id,score", [("x", "a", 2), ("x", "b", 1)], "past.csv")
    spec = '[stop]\nmax_trials = 2\n[horizon]\ntasks = "tasks.csv"\nhistory = "past.csv"\n'
    Path("s.toml").write_text(spec)
    error = cli("ask", "s.toml").err
    assert "reading.score_range" in error and "--" not in error
    for scale in ("[1, 2]", '"1:2"'):
        Path("s.toml").write_text(spec + f"reading = {{ score_range = {scale} }}")
        assert cli("ask", "s.toml").code == 0


@pytest.mark.parametrize(
    ("message", "left"),
    [
        (
            "Missing. Fill it in, or give --skip-incomplete, or give --score. Done",
            "Missing. Fill it in, or give --score. Done",
        ),
        ("No length; name one with --column a=b. Or not", "No length. Or not"),
        ("No length. Name one with --column minutes=NAME", "No length"),
        (
            "--column is wrong; 'a. --tasks' is no name",
            "--column is wrong; 'a. --tasks' is no name",
        ),
        ("Few runs. Try `adaptive attempts --axis`", "Few runs. Try `adaptive attempts --axis`"),
        (
            "No samples. Run lm_eval with --log_samples",
            "No samples. Run lm_eval with --log_samples",
        ),
    ],
)
def test_advice_for_a_flag_that_the_command_lacks_is_left_out(message, left):
    assert fitted(message, ["--score"], spec=False) == left
