import csv
import math
import random
from pathlib import Path

import pytest

from adaptive import Study
from adaptive.subjects.replay import RECORDINGS


def save(rows, name="t.csv"):
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return name


def trials(threshold, count=200, **columns):
    rng = random.Random(threshold)
    sizes = [rng.randint(1, 10) for _ in range(count)]
    passed = [rng.random() < 1 / (1 + math.exp(1.5 * (size - threshold))) for size in sizes]
    return [{"size": s, "score": int(p), **columns} for s, p in zip(sizes, passed, strict=True)]


def test_the_recorded_wordings_are_fitted_apart_near_their_logistic_thresholds(cli):
    table = RECORDINGS / "addition_360m.csv"
    ran = cli("fit", table, "--axis", "digits", "--where", "operands=2.0", "--json")
    found = {each["name"]: each for each in ran.json["subjects"]}
    known = {"calculate": 3.7, "equals": 3.4, "what_is": 3.1, "add_words": 2.4}
    assert found.keys() == known.keys()
    for name, threshold in known.items():
        assert found[name]["low"] < threshold < found[name]["high"]


@pytest.mark.parametrize("column", ["Model", "agent", "prompt", "prompt_variant", "temperature"])
def test_models_and_prompts_are_pooled_only_when_asked(cli, column):
    table = save(trials(3, **{column: "a"}) + trials(7, **{column: "b"}))
    a, b = cli("fit", table, "--axis", "size", "--json").json["subjects"]
    assert a["low"] < 3 < a["high"] < b["low"] < 7 < b["high"]
    assert a["identity"] != b["identity"]
    assert cli("fit", table, "--axis", "size", "--merge", column, "--json").json["trials"] == 400


def test_questions_in_a_prompt_column_are_not_wordings(cli):
    rows = [row | {"prompt": f"question {row['size']}"} for row in trials(5)]
    assert cli("fit", save(rows), "--axis", "size", "--json").json["trials"] == 200


def test_repeats_of_few_items_give_a_wider_interval_than_fresh_items(cli):
    rows = [{"item": f"i{n}", **row} for n, row in enumerate(trials(5, 30))] * 20
    repeated = cli("fit", save(rows), "--axis", "size", "--json").json
    fresh = cli("fit", "t.csv", "--axis", "size", "--independent", "--json").json
    assert repeated["width"] > 1.5 * fresh["width"]


@pytest.mark.slow
def test_an_export_fits_to_the_result_of_its_run(cli, write_spec, no_plots):
    Path("agent.py").write_text(
        "import random\n"
        "def go(trial):\n"
        "    assert trial.id % 9\n"
        "    return random.Random(trial.seed).gauss(4, 1) > trial.context['size']"
    )
    cli("run", write_spec('[subject]\nkind = "python"\nfunction = "agent.py:go"'))
    result = Study.open("s.db").result()
    cli("export", "s.db", "-o", "t.csv")
    fitted = cli("fit", "t.csv", "--axis", "size", "--report", "f.html", "--json").json
    assert (fitted["trials"], fitted["errors"]) == (result.trials, result.errors)
    assert fitted["threshold"] == pytest.approx(result.threshold, abs=0.15)
    assert fitted["answer"] in Path("f.html").read_text()


def test_a_run_table_needs_no_axis_and_traits_are_obeyed(cli):
    rows = [{"human_minutes": 2 ** row["size"], "won": row["score"]} for row in trials(5)]
    falling = cli("fit", save(rows), "--score", "won", "--json").json
    assert falling["low"] < 32 < falling["high"] and falling["width"] < 2
    mirrored = save([{"x": row["human_minutes"], "score": 1 - row["won"]} for row in rows])
    rising = cli("fit", mirrored, "--axis", "x:rising:log", "--json").json
    assert rising["threshold"] == pytest.approx(falling["threshold"], rel=0.1)


def test_several_axes_give_a_contour(cli):
    rows = trials(3, wording="terse") + trials(7, wording="kind")
    rows = [row | {"item": n % 200} for n, row in enumerate(rows)]
    fitted = cli("fit", save(rows), "--axis", "size", "--axis", "wording", "--json").json
    assert (fitted["target"], fitted["trials"]) == ("contour", 400)


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        ({"score": ""}, [], "t.csv, row 5, column 'score': the value is missing"),
        ({"size": "big"}, [], "t.csv, row 5, column 'size'"),
        ({"item": 0, "size": 99}, [], "item '0' has another value at row 2"),
        ({}, ["--where", "size=77"], "no row with size = 77"),
        ({}, ["--axis", "sise"], "did you mean 'size'?"),
        ({}, ["--axis", "size:logg"], "did you mean 'log'?"),
        ({}, ["--report", "t.csv"], "it is an input"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(cli, change, arguments, cause):
    rows = [row | {"item": n} for n, row in enumerate(trials(5, 20))]
    rows[3] |= change
    ran = cli("fit", save(rows), "--axis", "size", *arguments)
    assert ran.code == 1 and cause in ran.err


def test_skipped_rows_are_counted_aloud(cli):
    rows = trials(5, 20)
    rows[3]["score"] = rows[4]["size"] = ""
    ran = cli("fit", save(rows), "--axis", "size", "--skip-incomplete", "--json")
    assert ran.json["trials"] == 18 and ran.err.count("left out 1 of") == 2


def test_one_family_is_no_family_and_a_few_are_noted(cli):
    def fit(rows):
        return cli("fit", save(rows), "--axis", "size", "--json")

    assert fit(trials(4, family="sums")).json["high"] == fit(trials(4)).json["high"]
    assert "only 2 families" in fit(trials(4, family="a") + trials(5, family="b")).err
