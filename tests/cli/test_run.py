import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from adaptive import Study
from adaptive.cli.commands.init import Builtin, SubjectKind
from adaptive.kinds.design import Design
from adaptive.spec import load_spec, setups

pytestmark = pytest.mark.usefixtures("no_plots")

TWO = """
[[subjects]]
kind = "simulated"
name = "org/Weak"
threshold = 2.5
slope = 3

[[subjects]]
kind = "simulated"
name = "strong"
threshold = 7.5
slope = 3
"""


@pytest.mark.slow
def test_a_run_finds_the_threshold_and_status_agrees(cli, write_spec):
    ran = cli("run", write_spec(), "--json")
    assert (ran.code, ran.json["stop_reason"]) == (0, "precision")
    assert ran.json["low"] < 4 < ran.json["high"]
    assert ran.json["answer"] in Path("s.html").read_text()
    for source in ("s.toml", "s.db"):
        assert cli("status", source, "--json").json["threshold"] == ran.json["threshold"]


@pytest.mark.slow
def test_a_run_that_stopped_short_resumes_with_a_higher_limit(cli, write_spec):
    spec = write_spec()
    assert cli("run", spec, "--set", "stop.max_trials=5").code == 3
    assert (cli("status", spec).code, cli("status", spec, "--check").code) == (0, 3)
    first = Study.open("s.db").records
    resumed = cli("run", spec)
    assert resumed.code == 0
    assert "after 5 trials" in resumed.err
    assert Study.open("s.db").records[:5] == first


def test_a_changed_subject_is_refused_by_name(cli, write_spec):
    cli("run", write_spec(), "--set", "stop.max_trials=5")
    ran = cli("run", "s.toml", "--set", "subject.threshold=6", "--json")
    assert ran.code == 1
    assert "subject.threshold was 4" in ran.json["error"]
    assert Study.open("s.db").result().trials == 5


@pytest.mark.parametrize(
    ("above", "trials", "code", "decision"),
    [(2, 300, 0, "above"), (6, 300, 4, "below"), (4, 6, 3, "undecided")],
)
def test_a_decision_has_its_exit_code(cli, write_spec, above, trials, code, decision):
    stop = f"stop={{above={above}, max_trials={trials}}}"
    ran = cli("run", write_spec(), "--set", stop, "--json")
    assert (ran.code, ran.json["decision"]) == (code, decision)


def test_out_of_range_has_a_null_bound(cli, write_spec):
    ran = cli("run", write_spec(), "--set", "subject.threshold=99", "--json")
    assert (ran.code, ran.json["threshold"], ran.json["high"]) == (3, None, None)
    assert "it is above 10" in ran.json["answer"]


def test_a_subject_that_prints_and_fails_leaves_json_alone_on_stdout(cli, write_spec):
    Path("agent.py").write_text(
        "print('loaded')\ndef go(trial):\n    print('noise')\n    raise OSError('\\x1b[2Jdown')"
    )
    spec = write_spec('max_errors = 2\n[subject]\nkind = "python"\nfunction = "agent.py:go"')
    ran = cli("run", spec, "--json")
    assert (ran.code, ran.json["stop_reason"], ran.json["trials"]) == (1, "errors", 0)
    assert "\x1b" not in cli("status", spec).out


@pytest.mark.slow
def test_several_subjects_have_their_own_journals_and_one_report(cli, write_spec):
    ran = cli("run", write_spec(TWO), "--json")
    weak, strong = ran.json["subjects"]
    assert weak["low"] < 2.5 < weak["high"] < strong["low"] < 7.5 < strong["high"]
    assert sorted(path.name for path in Path().glob("*.db")) == ["s.org-weak.db", "s.strong.db"]
    page = Path("s.html").read_text()
    assert weak["answer"] in page and strong["answer"] in page
    assert cli("run", "s.toml", "--set", "stop={above=5}").code == 4


def test_several_subjects_are_set_up_once_and_their_total_budget_is_said(
    cli, write_spec, monkeypatch
):
    built, build = [], Design.build
    monkeypatch.setattr(Design, "build", lambda design: built.append(design) or build(design))
    monkeypatch.setattr(Study, "track", lambda *_: [])
    ran = cli("run", write_spec(TWO), "--set", "stop={max_cost=3}")
    assert "for each of the 2 subjects: up to 6 in total" in ran.err
    assert len(built) == 2


def test_several_subjects_share_one_rate_limit(cli, write_spec, monkeypatch):
    from adaptive.controller import limiter

    made, build = [], limiter.Limiter.__init__
    monkeypatch.setattr(limiter.Limiter, "__init__", lambda *a: (made.append(a[1]), build(*a))[1])
    spec = write_spec("requests_per_minute = 1e6\n" + TWO)
    cli("run", spec, "--set", "stop.max_trials=2")
    assert made == [1e6]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "stop={}"], "would never end"),
        (["--report", "s.toml"], "it is an input"),
        (["--report", "s.db"], "it is an input"),
        (["--set", "subject={kind='replay', table='addition_360m'}"], "a replay needs levels"),
    ],
)
def test_a_run_that_cannot_work_makes_no_journal(cli, write_spec, arguments, cause):
    ran = cli("run", write_spec(), *arguments)
    assert ran.code == 1 and cause in ran.err
    assert not Path("s.db").exists()


def test_the_answer_is_printed_even_if_the_report_cannot_be_written(cli, write_spec):
    ran = cli("run", write_spec(), "--report", "s.toml/r.html", "--json")
    assert ran.code == 1 and ran.json["trials"] > 0 and "cannot write" in ran.json["error"]


@pytest.mark.slow
def test_a_file_of_the_users_is_replaced_only_by_force(cli, write_spec, no_plots):
    Path("agent.py").write_text("mine")
    run = ["run", write_spec(), "--set", "stop.max_trials=3", "--report", "agent.py"]
    assert "--force" in cli(*run).err and not Path("s.db").exists()
    assert Path("agent.py").read_text() == "mine"
    assert cli(*run, "--force", "--json").json["report"] == "agent.py"
    assert cli("report", "s.db", "--report", "agent.py").code == 0
    assert cli("report", "s.db", "--report", "s.toml").code == 1


def test_a_report_never_replaces_a_journal(cli, write_spec):
    cli("run", write_spec(), "--set", "stop.max_trials=3")
    before = Path("s.db").read_bytes()
    assert cli("report", "s.toml", "--report", "s.db").code == 1
    assert Path("s.db").read_bytes() == before


@pytest.mark.parametrize("kind", get_args(SubjectKind))
def test_init_writes_a_valid_spec_once(cli, kind):
    assert cli("init", "--kind", kind).code == 0
    (setup,) = setups(load_spec("study.toml"))
    assert (setup.subject.kind if setup.subject else "none") == kind
    Path("study.toml").write_text("mine")
    assert cli("init").code == 1
    assert Path("study.toml").read_text() == "mine"


@pytest.mark.parametrize("study", get_args(Builtin))
def test_init_writes_each_built_in_study(cli, study):
    assert cli("init", "--study", study).code == 0
    assert setups(load_spec("study.toml"))[0].study(journal=None).ask().context


@pytest.mark.slow
def test_the_demo_finds_the_recorded_threshold_and_says_it_is_a_replay(cli):
    ran = cli("demo", "--json")
    assert ran.code == 0 and "replay" in ran.err
    assert ran.json["low"] < 3.4 < ran.json["high"]
    assert [path.name for path in Path().iterdir()] == ["demo.html"]


def test_help_loads_no_heavy_library():
    code = "import sys; from adaptive.cli.main import build; build(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "matplotlib", "httpx", "scipy"} & set(loaded)


@pytest.mark.parametrize(
    "arguments", [["-m", "adaptive", "demo"], ["-c", "from adaptive import Study"]]
)
def test_a_strategies_file_of_the_user_is_named_and_not_run(tmp_path, arguments):
    (tmp_path / "strategies.py").write_text("print('ran')")
    ran = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (1, "")
    assert "strategies.py hides the package `strategies`" in ran.stderr
    assert ("Traceback" in ran.stderr) == (arguments[0] == "-c")


def test_a_budget_that_buys_no_trial_is_no_success(cli, write_spec, no_plots):
    ran = cli("run", write_spec(), "--set", "stop={max_cost=0.5}")
    assert ran.code == 3 and "one trial can cost is over the budget" in ran.out


@pytest.mark.slow
def test_failures_that_raise_end_the_run_with_an_error_that_names_the_option(cli, write_spec):
    Path("crashing.py").write_text(
        "import math, random\n"
        "def answer(trial):\n"
        "    rng = random.Random(trial.seed)\n"
        "    passed = rng.random() < 1 / (1 + math.exp(trial.context['size'] - 4))\n"
        "    return passed or (1 / 0 if rng.random() < 0.7 else False)\n"
    )
    spec = write_spec('[subject]\nkind = "python"\nfunction = "crashing:answer"')
    ran = cli("run", spec, "--json")
    assert ran.code == 1 and ran.json["low"] < 4
    assert "--ignore-errors" in ran.json["stop_message"]
    assert cli("run", spec, "--json").json["new_trials"] == 0
    assert cli("run", spec, "--ignore-errors", "ZeroDivision").code == 0
