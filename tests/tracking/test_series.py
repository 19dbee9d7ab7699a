from datetime import UTC, datetime
from pathlib import Path

import pytest

from adaptive import Axis, InputError
from adaptive.core.interval import Interval
from adaptive.readers import load_runs
from adaptive.report.charts import ORANGE, RED
from adaptive.tracking.series.analysis import analyse
from adaptive.tracking.series.places import Place, places
from adaptive.tracking.series.points import Measured, from_runs
from adaptive.tracking.series.view import view

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def result(name, value=0.0, **fields):
    """An estimate with a standard error of 1."""
    from scipy.stats import norm

    def estimate(confidence):
        return Interval(value, *norm.interval(confidence, value))

    return Measured(name, estimate, 1, NOON, **fields)


def run(name, solved, items=range(100)):
    rows = [{"agent": name, "task_id": n, "score": int(n in solved)} for n in items]
    return from_runs(load_runs(rows))[0]


def points(results, **options):
    return analyse(results, [Place("", n) for n in range(len(results))], 0.95, **options).points


def marks(results, **options):
    return {p.name: (p.direction, p.since) for p in points(results, **options) if p.direction}


def test_a_gap_that_counts_between_two_does_not_among_many():
    pair = [result("a"), result("b", 3.2)]
    assert marks(pair) == {"b": ("up", "a")}
    assert marks([*(result(str(n)) for n in range(8)), *pair]) == {}


def test_a_step_in_a_threshold_counts_once_a_second_point_confirms_it():
    def series(*values):
        axis = Axis(name="digits", low=-20, high=20)
        return marks([result(str(n), value, axis=axis) for n, value in enumerate(values)])

    assert series(0, 0, 0, 0, 0, 4.5, 4.5, 4.5, 4.5, 4.5) == {"5": ("up", "4")}
    assert series(0, 0, 0, 0, 0, -4.5, -4.5, -4.5, -4.5, -4.5) == {"5": ("down", "4")}
    assert series(0, 0, 0, 0, 0, 4.5, 0, 0, 0, 0) == {}
    assert series(0, 0, 0, 0, 0, 4.2, 4.2, 4.2, 4.2, 4.2) == {}


def test_a_slow_drift_is_found_and_marked_once():
    assert marks([result(str(n), -n) for n in range(8)]) == {"5": ("down", "0")}


def test_full_runs_differ_only_if_their_items_do():
    runs = [run("a", range(50)), run("b", range(10, 62)), run("c", range(90))]
    assert marks(runs) == {"c": ("up", "b")}
    assert marks(runs, deterministic=True) == {"b": ("up", "a"), "c": ("up", "b")}
    assert [p.regression for p in points(runs)] == [False] * 3
    assert [p.regression for p in points(runs, better="lower")] == [False, False, True]


def test_runs_are_compared_on_the_items_that_both_ran():
    assert marks([run("limited", range(30), range(30)), run("full", range(30))]) == {}
    assert marks([run("limited", range(30), range(30)), run("full", range(40, 100))]) == {
        "full": ("down", "limited")
    }


@pytest.mark.parametrize(("error", "rises"), [("the solver raised", False), ("HTTP 503", True)])
def test_failures_that_crash_are_no_rise(error, rises):
    rows = [
        {"agent": agent, "item": item, "score": repeat % 2}
        | ({"score": None, "error": error} if agent == "b" and not repeat % 2 else {})
        for agent in "ab"
        for item in range(60)
        for repeat in range(2)
    ]
    _, later = points(from_runs(load_runs(rows)))
    assert (later.direction == "up", later.low > 0.5) == (rises, rises)


def test_the_luck_of_a_full_run_is_no_change():
    assert marks([result("a", luck=2), result("b", 3.2, luck=2)]) == {}


@pytest.mark.parametrize("names", [["c-100", "c-200"], ["7b-step100", "7b-step200"], ["c-100"]])
def test_a_name_with_no_step_is_asked_for_its_place(names):
    last = f"{names[0][:-4]}-final".replace("-ste-", "-")
    results = [result(name) for name in (last, *names)]
    with pytest.raises(InputError, match=f"--step {last}=NUMBER"):
        places(results)
    found = places(results, steps={last: 900})
    assert [place.at for place in found[:2]] == [900, 100]
    assert len({place.line for place in found}) == 1


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["step-10", "step-9"], [("", 10), ("", 9)]),
        (["7b_2k_v1", "7b_13k_v1"], [("7b_v1", 2000), ("7b_v1", 13000)]),
        (["a-1b@5", "a-1b@7", "a-3b@5"], [("a-1b", 5), ("a-1b", 7), ("a-3b", 5)]),
        (["n-2026-01-01", "n-2025-12-31"], [("n", NOON.replace(hour=0)), None]),
        (["main", "branch"], [("", NOON), ("", NOON)]),
    ],
)
def test_a_step_or_a_date_is_read_from_the_names(names, expected):
    found = places([result(name) for name in names], None, None)
    assert [
        place if wanted else None for place, wanted in zip(found, expected, strict=True)
    ] == expected


def test_a_table_gives_the_steps_and_must_name_every_result():
    table = [{"name": "b.db", "step": 1}, {"name": "a.db", "step": 2}]
    assert places([result("a"), result("b")], None, table) == [("", 2), ("", 1)]
    with pytest.raises(InputError, match="no row for 'c'"):
        places([result("a"), result("c")], None, table)


@pytest.mark.slow
def test_journals_make_a_series_and_a_joint_report_folds_them(cli, write_spec, no_plots):
    spec = write_spec()
    for step, threshold in ((100, 2), (20, 2), (300, 8)):
        flags = "--set", f"subject.threshold={threshold}", "--set", f"seed={step}"
        cli("run", spec, "--journal", f"step{step}.db", *flags)
    journals = sorted(Path().glob("*.db"))
    cli("run", spec, "--journal", "unstarted500.db", "--set", "stop.max_trials=0")
    found = cli("series", *journals, "unstarted500.db", "step600.db", "--json").json
    assert len(found["notes"]) == 2
    assert [(p["at"], p["direction"]) for p in found["points"]] == [
        (20, None),
        (100, None),
        (300, "up"),
    ]
    cli("report", *journals)
    assert Path("report.html").read_text().count("<details><summary><h2>") == 3
    cli("run", spec, "--journal", "step400.db", "--set", "level=0.8", "--set", "stop.max_trials=3")
    assert "level was" in cli("series", ".", "--json").json["error"]


@pytest.mark.slow
def test_only_the_larger_pythia_models_learn_arithmetic(cli, shared_data):
    folder = shared_data / "pythia"
    found = cli("series", folder / "runs.csv.gz", "--at", folder / "agents.csv", "--json").json
    learned = {point["line"].split("-")[1] for point in found["points"] if point["direction"]}
    assert learned == {"2.7b", "6.7b", "13b"}
    assert found["comparisons"] == 7 * 15


def test_a_fall_is_named_and_no_line_has_a_colour_like_its_mark():
    results = [result("a-1"), result("a-2"), result("b-1"), result("b-2", -9)]
    shown = view(analyse(results, places(results, None), 0.95))
    (panel,) = shown.figure.made().panels
    colours = {mark.label: mark.colour for mark in panel.marks}
    assert "Regression at b-2." in shown.sentence and colours["regression"] == RED
    assert not {colours["a"], colours["b"]} & {RED, ORANGE}
