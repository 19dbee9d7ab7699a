"""Tables in the shapes that other tools publish give their right values. The values are made up."""

from pathlib import Path

import pytest
from pytest import approx

TABLES = Path(__file__).parent / "tables"


@pytest.mark.parametrize(
    ("name", "flags", "trials", "low", "high"),
    [
        ("counts_expanded.csv", "--axis level", 808, 6, 6.02),
        ("counts.csv", "--axis level", 808, 6, 6.02),
        ("proportions.csv", "--axis level", 808, 6, 6.02),
        ("grades.json", "--axis tokens:log --score-range 1:10", 24, 8000, 16000),
        ("grades.json", "--axis tokens:log --out-of 10", 24, 8000, 16000),
        ("headerless.csv", "--no-header --axis 1 --score 2", 8, 3.5, 4.5),
        ("word_levels", "--axis level", 25, 3, 4),
        ("psychopy/summary.xlsx", "--axis level --score corr_mean --count-column n", 20, 2.9, 3.05),
    ],
)
def test_a_threshold(cli, name, flags, trials, low, high):
    if name.endswith(".xlsx"):
        pytest.importorskip("openpyxl")
    found = cli("fit", TABLES / name, *flags.split(), "--json").json
    assert found["trials"] == trials
    assert low <= found["threshold"] <= high


@pytest.mark.parametrize(
    ("name", "flags", "shares"),
    [
        ("bench_results.json", "--missing-as-failure", ["50.0%"]),
        ("responses.jsonlines", "", ["33.3%", "50.0%", "83.3%"]),
        ("every-eval-ever/samples.jsonl", "--score evaluation.score", ["70.0%"]),
    ],
)
def test_a_rate(cli, name, flags, shares):
    rows = cli("attempts", TABLES / name, "-k", 1, *flags.split()).out.splitlines()
    measured = [row.split(" (")[0].split()[-1] for row in rows if row.endswith("measured")]
    assert measured == shares


def test_the_error_names_the_nested_score(cli):
    refused = cli("attempts", TABLES / "every-eval-ever/samples.jsonl")
    assert "did you mean 'evaluation.score'?" in refused.err


def test_scores_from_1_to_2_are_advised_no_number(cli):
    files = [TABLES / "alpaca-eval" / name for name in ("weak.json", "strong.json")]
    compare = ["compare", *files, "--score", "preference", "--item", "instruction", "--json"]
    error = cli(*compare).json["error"]
    assert "--score-range LOW:HIGH" in error and "--out-of" not in error
    arms = cli(*compare, "--score-range", "1:2").json["arms"]
    assert [arm["value"] for arm in arms] == approx([0.1, 0.7])
    assert "is not a grade from 0 to 1.5" in cli(*compare, "--score-range", "0:1.5").json["error"]


def test_a_document_of_three_lists(cli):
    flags = ["--by", "model", "--item", "question_id", "--score", "pass@1", "--out-of", 100]
    found = cli("compare", TABLES / "livecodebench/performances.json", *flags, "--json").json
    assert [arm["value"] for arm in found["arms"]] == approx([0.45, 0.55])
