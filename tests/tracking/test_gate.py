import os
import shutil
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest
import yaml

from adaptive import Axis, InputError, Outcome, Stop, Study, horizon_study

pytestmark = pytest.mark.usefixtures("no_plots")

SUBJECT = """
def answer(trial):
    number = int(trial.item.id.removeprefix("t"))
    return number % 4 != 0 and not (BROKEN and number % 2)
"""


def gate(cli, spec, *flags):
    return cli("run", spec, "--journal", "new.db", "--json", *flags)


@pytest.fixture
def old(cli, write_spec):
    spec = write_spec()
    assert cli("run", spec, "--set", "stop.width=1").code == 0
    return spec


@pytest.mark.slow
@pytest.mark.parametrize(("threshold", "code", "verdict"), [(4, 0, "pass"), (1, 4, "regression")])
def test_a_threshold_is_gated_and_the_baseline_is_not_run(cli, old, threshold, code, verdict):
    before = Path("s.db").read_bytes()
    flags = "--baseline", "s.db", "--margin", 1.5, "--summary", "gate.md"
    ran = gate(cli, old, *flags, "--set", f"subject.threshold={threshold}")
    assert (ran.code, ran.json["gate"]["verdict"]) == (code, verdict)
    assert Path("s.db").read_bytes() == before
    heading = Path("gate.md").read_text().splitlines()[1]
    assert heading.startswith(f"### {verdict.capitalize()}") and "margin of 1.5 size" in heading
    assert cli("status", "new.db", "--check").code == code


def test_a_margin_on_a_log_axis_is_given_in_doublings(cli, write_spec):
    spec = Path(write_spec())
    spec.write_text(spec.read_text().replace("low = 0", 'low = 0.5\nscale = "log"'))
    assert cli("run", spec).code == 0
    gate(cli, spec, "--baseline", "s.db", "--margin", 2, "--summary", "gate.md")
    assert "margin of 2 doublings" in Path("gate.md").read_text().splitlines()[1]


def test_a_table_is_a_baseline_and_a_limit_leaves_it_undecided(cli, old):
    Path("old.csv").write_text(cli("export", "s.db").out)
    ran = gate(cli, old, "--baseline", "old.csv", "--margin", 0, "--set", "stop.max_trials=6")
    assert (ran.code, ran.json["gate"]["verdict"]) == (3, "undecided")
    stored = Study.open("new.db").design.gate.baseline
    assert stored.value == pytest.approx(Study.open("s.db").result().value, abs=0.2)


@pytest.mark.slow
def test_a_wrong_baseline_is_refused_before_any_trial(cli, old):
    for flags, cause in {
        ("--baseline", "gone.db"): "no baseline at",
        ("--baseline", "s.db", "--set", "level=0.8"): "level was 0.5",
        ("--baseline", "s.db", "--journal", "s.db"): "own journal",
    }.items():
        assert cause in gate(cli, old, "--margin", 1, *flags).json["error"]
    assert gate(cli, old, "--margin", 1).code == 2
    assert not Path("new.db").exists()


def test_a_finished_study_says_that_nothing_was_called(cli, old):
    again = cli("run", old, "--set", "stop.width=1")
    assert "Nothing was called: this answer is from" in again.out
    more = cli("run", old, "--set", "stop.width=0.8", "--json").json
    assert 0 < more["new_trials"] < more["trials"]


def decided(baseline, answer, better=None, **axis):
    gate = {"baseline": baseline, "margin": 1, "better": better}
    study = Study([Axis(name="x", low=0, high=10, **axis)], Stop(max_trials=150), **gate)
    rng = np.random.default_rng(0)
    for trial in islice(iter(study.ask, None), 200):
        study.tell(trial, answer(trial.context["x"] + rng.logistic() / 3))
    return study.result()


def test_the_baselines_own_uncertainty_counts():
    sharp, loose = ({"value": 5, "low": 5 - half, "high": 5 + half} for half in (0.1, 2))
    assert decided(sharp, lambda x: x < 5).verdict == "pass"
    assert decided(sharp, lambda x: x < 8, better="lower").verdict == "regression"
    result = decided(loose, lambda x: x < 5)
    assert (result.verdict, result.stop_reason) == ("undecided", "exhausted")
    assert "too near the margin" in result.stop_message
    assert "smallest margin" in next(check.message for check in result.health if not check.ok)


def test_errors_that_hide_failures_do_not_pass():
    sharp = {"value": 5, "low": 4.9, "high": 5.1}
    outcomes = cycle([Outcome(error="timed out"), True])
    result = decided(sharp, lambda x: x < 2 or next(outcomes))
    assert result.verdict == "undecided"
    assert "ended in an error" in result.decision_reason


def test_on_a_rising_axis_a_higher_threshold_is_worse(tmp_path):
    rng = np.random.default_rng(1)

    def make(**changes):
        return Study([Axis(name="x", low=0, high=10, direction="rising")], **changes)

    with make(stop=Stop(width=1), journal=tmp_path / "old.db") as study:
        while trial := study.ask():
            study.tell(trial, trial.context["x"] + rng.logistic() / 3 > 3)
    assert decided(tmp_path / "old.db", lambda x: x > 7, direction="rising").verdict == "regression"


@pytest.mark.slow
def test_a_horizon_is_gated_against_one_agent_of_a_table(tmp_path):
    tasks = [{"task_id": f"t{n}", "human_minutes": 1.12**n} for n in range(60)]
    rows = [f"{a},t{n},{int((n < 40 and n != 35) or n == 43)}" for a in "ab" for n in range(60)]
    (table := tmp_path / "runs.csv").write_text("\n".join(["agent,task_id,score", *rows]))

    with pytest.raises(InputError, match="holds 2 agents"):
        horizon_study(tasks, baseline=table, margin=1)
    study = horizon_study(tasks, table, baseline="b", margin=1)
    while trial := study.ask():
        study.tell(trial, int(trial.item.id[1:]) < 10)
    assert study.result().verdict == "regression"
    assert study.result().trials < 60


@pytest.fixture
def benchmark(cli):
    rows = [f"t{n},{'<b>odd|@team' if n % 2 else 'even'}" for n in range(80)]
    Path("items.csv").write_text("\n".join(["task_id,task_family", *rows]))
    for name, broken in (("good", False), ("bad", True)):
        Path(f"{name}.py").write_text(f"BROKEN = {broken}\n{SUBJECT}")
        Path(f"{name}.toml").write_text(
            f'[score]\nitems = "items.csv"\n[run]\nconcurrency = 1\n'
            f'[subject]\nkind = "python"\nfunction = "{name}.py:answer"'
        )


@pytest.mark.parametrize("trials", [80, 60])
def test_a_score_is_gated_against_a_journal_and_names_what_changed(cli, benchmark, trials):
    cli("run", "good.toml", "--set", f"stop.max_trials={trials}")
    ran = gate(cli, "bad.toml", "--baseline", "good.db", "--margin", 0.05, "--summary", "gate.md")
    assert ran.code == 4
    assert ran.json["trials"] < 40
    found = ran.json["gate"]
    assert [(f["name"], f["before"], f["after"]) for f in found["families"]] == [
        ("<b>odd|@team", 1, 0)
    ]
    assert all(int(item["name"][1:]) % 2 for item in found["items"])
    assert "| \\<b\\>odd\\|@\u2060team |" in Path("gate.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_lower_is_better_in_a_spec_and_as_a_flag(cli, benchmark):
    cli("run", "bad.toml")
    flags = "--baseline", "bad.db", "--margin", 0.02
    harm = gate(cli, "good.toml", *flags, "--better", "lower")
    assert (harm.code, harm.json["verdict"]) == (4, "regression")
    assert "smallest margin" in harm.err
    keys = 'baseline = "bad.db"\nmargin = 0.02\nbetter = "lower"\n'
    Path("keys.toml").write_text(keys + Path("good.toml").read_text())
    assert cli("run", "keys.toml").code == 4
    assert cli("run", "keys.toml", "--better", "higher").code == 0


def test_a_stored_spec_and_journal_keep_their_gates(cli, write_spec):
    spec = Path(write_spec())
    spec.write_text(
        f"{spec.read_text()}\n[stop.gate]\nvalue = 8\nlow = 7.9\nhigh = 8.1\nmargin = 1"
    )
    assert cli("run", spec, "--json").json["verdict"] == "regression"
    shutil.copy(Path(__file__).parents[1] / "release/format-2/next.db", "next.db")
    Study.open("next.db", write=True, stop=Stop(max_trials=9)).close()
    stored = Study.open("next.db").design.gate
    assert (stored.baseline.name, stored.margin) == ("first.db", 1)


@pytest.mark.slow
def test_compare_gives_a_regression_its_own_code_when_asked(cli, old):
    cli("run", old, "--journal", "new.db", "--set", "subject.threshold=1", "--set", "stop.width=1")
    assert cli("compare", "s.db", "new.db").code == 0
    assert cli("compare", "s.db", "new.db", "--gate").code == 4
    assert cli("compare", "new.db", "s.db", "--gate").code == 0
    assert cli("compare", "new.db", "s.db", "--gate", "--better", "lower").code == 4


@pytest.mark.slow
def test_the_ci_recipe_fails_on_a_regression_and_keeps_each_pass_as_the_baseline(cli, old):
    recipe = yaml.safe_load((Path(__file__).parents[2] / "examples/ci/gate.yml").read_text())
    job = recipe["jobs"]["gate"]
    script = next(step["run"] for step in job["steps"] if step.get("name") == "Gate")
    Path("s.db").rename("baseline.db")
    Path("study.toml").write_text(Path(old).read_text().replace("threshold = 4", "threshold = 1"))
    paths = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    github = {"GITHUB_SHA": "abc", "GITHUB_STEP_SUMMARY": "step.md"}
    ran = subprocess.run(["bash", "-e", "-c", script], env=os.environ | job["env"] | paths | github)
    assert ran.returncode == 4
    assert "### Regression" in Path("step.md").read_text(encoding="utf-8")
    assert not Path("passed.db").exists()
    Path("study.toml").write_text(Path(old).read_text().replace("threshold = 4", "threshold = 5"))
    for commit in "first", "second":
        env = os.environ | job["env"] | paths | github | {"GITHUB_SHA": commit}
        assert subprocess.run(["bash", "-e", "-c", script], env=env).returncode == 0
        assert Study.open("passed.db").records == Study.open(f"gate/{commit}.db").records
        Path("baseline.db").unlink(missing_ok=True)


@pytest.mark.slow
def test_a_score_keeps_its_trials_when_its_baseline_is_dropped_or_given(cli, benchmark):
    cli("run", "good.toml")
    against_good = "bad.toml", "--baseline", "good.db", "--margin", 0.05
    first = gate(cli, *against_good).json
    full = cli("run", "bad.toml", "--journal", "new.db", "--json").json
    assert (full["value"], full["new_trials"]) == (
        0.25,
        80 - first["trials"],
    )
    assert "nothing is left to run" in cli("status", "new.db").out
    again = gate(cli, *against_good)
    assert (again.code, again.json["new_trials"]) == (4, 0)
    assert again.json["value"] == pytest.approx(
        full["value"] - Study.open("good.db").result().value
    )


def test_a_baseline_may_have_the_other_kind_of_interval(cli, benchmark):
    cli("run", "good.toml", "--set", "score.interval=model")
    assert gate(cli, "bad.toml", "--baseline", "good.db", "--margin", 0.05).code == 4
