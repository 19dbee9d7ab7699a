"""`adaptive harbor` on Harbor's real trials. `make test-harbor` installs Harbor and runs these."""

import io
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from adaptive import Study
from adaptive.readers import load_runs

pytestmark = [pytest.mark.harbor, pytest.mark.filterwarnings("ignore:Task.checksum")]

SETUP = ["--agent", "doubles:Pretender", "--env", "doubles:Desk"]
FULL = ["--width", "0.0001"]
KEYS = ["--ak", "api_key=hush-1-kwarg", "--ae", "VENDOR_TOKEN=hush-1-env"]
PRICE = 0.25


def write_dataset(name="tasks", count=8, **special):
    """Task N has the size N. `special` adds to the instruction of a task, such as `t3`."""
    for size in range(1, count + 1):
        for part in "environment", "tests":
            (task := Path(name, f"t{size}")).joinpath(part).mkdir(parents=True, exist_ok=True)
        (task / "tests/test.sh").write_text("true\n")
        (task / "task.toml").write_text(f"[metadata]\nexpert_time_estimate_min = {2 ** (size / 2)}")
        (task / "instruction.md").write_text(
            json.dumps({"size": size} | special.get(task.name, {}))
        )


def calls():
    return [line.split() for line in Path("calls").read_text().splitlines()]


def files_with_keys():
    return [path for path in Path().rglob("*") if path.is_file() and b"hush-" in path.read_bytes()]


def job_of(ran):
    """The job's result, as Harbor's viewer reads it."""
    from harbor.viewer.scanner import JobScanner

    folder = Path(ran.json["log"])
    scanner, name = JobScanner(folder.parent), folder.name
    assert scanner.get_job_config(name)
    assert all(scanner.get_trial_result(name, each) for each in scanner.list_trials(name))
    return scanner.get_job_result(name)


@pytest.fixture
def run(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HARBOR_TELEMETRY", "0")
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copy(Path(__file__).with_name("harbor_doubles.py"), "doubles.py")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "doubles", raising=False)
    write_dataset()
    return lambda *more, model=5: cli("harbor", "tasks", *SETUP, "--model", model, "--json", *more)


def plain_job(model, *more):
    """Harbor's own mean, from a job in the folder `earlier`."""
    from harbor.cli.jobs import jobs_app

    where = ["-o", "earlier", "--job-name", str(model)]
    jobs_app(
        ["start", "-p", "tasks", *SETUP, "-m", str(model), *where, *more], standalone_mode=False
    )
    Path("calls").unlink()
    (own,) = json.loads(Path(f"earlier/{model}/result.json").read_text())["stats"]["evals"].values()
    return own["metrics"]


def test_run_in_full_it_gives_harbors_own_mean(run):
    write_dataset(t1={"raises": "AgentTimeoutError"}, t2={"rewards": {"reward": 0.5}})
    metrics = plain_job(5, "-k", "2")
    done = run(*FULL, "-k", 2)
    assert metrics == [{"mean": pytest.approx(done.json["value"])}] == [{"mean": 3.5 / 8}]
    assert Counter(size for _, size, _ in calls()) == {str(n): 2 for n in range(1, 9)}
    assert (done.code, done.json["cost"], done.json["cost_unit"]) == (0, 16 * PRICE, "dollars")
    assert [own.metrics for own in job_of(done).stats.evals.values()] == [metrics]
    assert load_runs(done.json["log"]).is_selective is False
    records = Study.open(done.json["journal"]).records
    assert [told.flag for _, told, _ in records].count("timeout") == 2
    jobs = Path(done.json["log"]).parent
    assert all((jobs / told.data["transcript"] / "result.json").exists() for _, told, _ in records)


def test_a_partial_job_has_no_headline_and_a_resume_pays_only_for_the_rest(run):
    short = run(*FULL, "--max-cost", 3 * PRICE, "-n", 1, "-k", 2)
    assert (short.code, short.json["trials"], short.json["saved"]["full_run"]) == (3, 3, 16)
    (own,) = job_of(short).stats.evals.values()
    assert (own.n_trials, own.metrics, own.pass_at_k) == (3, [], {})
    runs = load_runs(short.json["log"])
    assert runs.is_selective and runs.estimate().value == short.json["value"]
    done = run(*FULL, "-n", 3, "-k", 2)
    assert (done.json["log"], done.json["value"], len(calls())) == (short.json["log"], 5 / 8, 16)
    assert run(*FULL, "-k", 2).json["new_trials"] == 0


def test_a_new_journal_measures_afresh(run):
    first = run("--max-trials", 2, "--journal", "new.db")
    Path("new.db").rename("old.db")
    again = run("--max-trials", 2, "--journal", "new.db")
    assert len(calls()) == 4 and first.json["log"] != again.json["log"]
    taken = run("--journal", "third.db", "--job-name", Path(first.json["log"]).name)
    assert "holds another job" in taken.json["error"]


def test_jobs_serve_as_history_and_as_baseline(run):
    write_dataset(count=24)
    plain_job(22)
    first = run("--history", "earlier", "--max-trials", 12, model=21)
    assert "no earlier log" not in first.err
    gate = ["--margin", 0.1, "--deterministic"]
    worse = run("--history", "jobs", "--baseline", "earlier/22", *gate, model=2)
    assert (worse.code, worse.json["verdict"]) == (4, "regression")
    assert worse.json["trials"] < 24 and "no earlier log" not in worse.err
    for baseline in first.json["log"], first.json["journal"]:
        assert run("--baseline", baseline, *gate, model=1).code == 4
    named = ["--baseline", "jobs", "--baseline-agent", "pretender__21"]
    assert run(*named, *gate, model=1).code == 4
    resumed = run("--history", "earlier", "--max-trials", 13, model=21)
    assert resumed.json["new_trials"] == 1
    Path("tasks/t3/tests/test.sh").write_text("false\n")
    assert "'t3'" in run("--baseline", "earlier/22", *gate, model=3).json["error"]


def test_a_history_counts_under_another_name_of_the_dataset(run):
    for model in 3, 6:
        run(*FULL, model=model)
    for path in Path("jobs").glob("*/*/result.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"source": "published"}))
    assert run("--history", "jobs", "--max-trials", 1).json["summary"]["earlier_agents"] == 2


def test_the_jobs_folder_can_be_its_own_history(run):
    run("--max-trials", 4, model=3)
    run("--history", "jobs", "--max-trials", 3)
    run("--max-trials", 2, model=7)
    assert run("--history", "jobs", *FULL).json["value"] == 5 / 8
    assert len(calls()) == 4 + 2 + 8


def test_it_finds_a_horizon_from_the_expert_times(run):
    write_dataset(count=16)
    found = run("--horizon", "expert_time_estimate_min", "--max-trials", 12, model=8).json
    assert found["low"] < 2**4.25 < found["high"]
    Path("tasks/t3/task.toml").write_text("")
    assert "t3" in run("--horizon", "expert_time_estimate_min").json["error"]


def test_the_best_model_is_picked(run):
    done = run("--margin", 0.02, "--model", 6, model="2,7")
    assert (done.code, done.json["summary"]["best"]) == (0, "7")
    assert len({(model, size) for model, size, _ in calls()}) == len(calls())
    assert len(load_runs(done.json["log"]).agents) == len(job_of(done).stats.evals) == 3


@pytest.mark.parametrize("stop", [("--max-trials", 6), FULL])
def test_several_datasets_are_a_suite_that_can_gain_another(run, stop):
    write_dataset("others", count=4)
    write_dataset("later", count=3)
    run("others", *stop)
    found = (ran := run("others", "later", *FULL)).json
    assert len(calls()) == 15
    assert {g["name"]: g["value"] for g in found["summary"]["groups"]} == {
        "later": 1,
        "others": 1,
        "tasks": 5 / 8,
    }
    assert found["low"] == found["high"] == pytest.approx((2 + 5 / 8) / 3)
    assert len(job_of(ran).stats.evals) == 3


def test_harbors_options_choose_the_tasks_and_the_concurrency(run, monkeypatch):
    monkeypatch.setenv("PAUSE", "0.5")
    assert run(*FULL, "-x", "t[78]", "-n", 3).json["value"] == pytest.approx(5 / 6)
    assert max(int(running) for *_, running in calls()) == 3


@pytest.mark.parametrize(
    ("error", "retries"),
    [("ApiRateLimitError", 0), ("ApiRateLimitError", 1), ("AuthenticationError", 0)],
)
def test_an_invalid_reward_is_an_error_whose_cost_counts(run, monkeypatch, error, retries):
    monkeypatch.setenv("AT", f"2:{error}")
    found = run(*FULL, "-n", 1, "-r", retries, model=9).json
    assert (found["value"], found["low"], found["errors"]) == (1, 1, 1 - retries)
    assert found["cost"] == 9 * PRICE


@pytest.mark.parametrize("fault", [{"rewards": None}, {"raises": "ApiRateLimitError"}])
def test_a_task_with_no_valid_reward_is_left_out_but_counts_both_ways(run, fault):
    write_dataset(t1=fault)
    metrics = plain_job(5)
    short = run(*FULL)
    assert metrics == [{"mean": pytest.approx(short.json["value"])}] == [{"mean": 4 / 7}]
    assert (short.code, short.json["low"], short.json["high"]) == (3, 4 / 8, 5 / 8)


def test_a_task_that_cannot_run_can_be_dropped_and_the_rest_still_count(run, monkeypatch):
    write_dataset(count=12)
    monkeypatch.setenv("NO_AGENT", "t7__")
    halted = run(*FULL, *KEYS)
    assert halted.code == 1 and "hush" not in halted.out + halted.err and not files_with_keys()
    way_on = halted.json["stop_message"].rpartition(" give ")[2].split()
    assert run(*FULL, *KEYS, *way_on).json["value"] == pytest.approx(5 / 11)
    assert len(calls()) == 11


def test_an_outage_halts_the_study_and_costs_nothing(run, monkeypatch):
    monkeypatch.setenv("NO_DESK", "1")
    halted = run(*FULL, "--max-cost", 10, "-n", 1)
    assert (halted.code, halted.json["cost"]) == (1, 0) and "no desk" in halted.json["stop_message"]
    monkeypatch.delenv("NO_DESK")
    done = run(*FULL).json
    assert done["low"] == done["high"] == 5 / 8


def test_a_budget_needs_a_price(run, monkeypatch):
    monkeypatch.setenv("NO_PRICE", "1")
    halted = run("--max-cost", 10, "-n", 1)
    assert (halted.code, len(calls())) == (1, 1) and "no price" in halted.json["stop_message"]
    assert run("--max-cost", 30, "-n", 1, "--cost", "tokens").json["cost"] == 30


@pytest.mark.parametrize(
    ("rewards", "flag", "value"),
    [({"reward": 40}, "--score-range", "0:100"), ({"a": 1, "b": 0.4}, "--scorer", "b")],
)
def test_a_reward_that_cannot_be_read_stops_the_study_and_is_kept(run, rewards, flag, value):
    write_dataset(**{f"t{n}": {"rewards": rewards} for n in range(1, 9)})
    stopped = run(*FULL, "-n", 2)
    assert stopped.code == 1 and flag in stopped.json["stop_message"] and len(calls()) <= 3
    assert flag in run(*FULL).json["error"] and len(calls()) <= 3
    done = run(*FULL, flag, value)
    assert (done.json["value"], len(calls())) == (pytest.approx(0.4), 8)
    assert job_of(done).stats.n_completed_trials == 8


def test_kept_rewards_are_not_pooled_with_an_edited_tasks(run):
    write_dataset(**{f"t{n}": {"rewards": {"reward": 40}} for n in range(1, 9)})
    run("-n", 1)
    Path("tasks/t2/tests/test.sh").write_text("false\n")
    assert "'t2'" in run("--score-range", "0:100").json["error"]


def test_the_other_rewards_are_estimated_and_can_be_chosen_later(run):
    write_dataset(**{f"t{n}": {"rewards": {"style": n / 8, "reward": 1}} for n in range(1, 9)})
    (other,) = run(*FULL).json["summary"]["other_scores"]
    assert (other["name"], other["value"]) == ("style", pytest.approx(4.5 / 8))
    assert run(*FULL, "--scorer", "style").json["value"] == pytest.approx(4.5 / 8)
    misspelt = run("--scorer", "stile")
    assert misspelt.code == 1 and "'style'" in misspelt.json["stop_message"]
    assert run(*FULL).json["value"] == 1 and len(calls()) == 8


@pytest.mark.parametrize("odd", ["t1", "t8"])
def test_rewards_under_different_keys_are_never_averaged_together(run, odd):
    write_dataset(**{odd: {"rewards": {"compile_error": 1}}})
    (metrics,) = plain_job(9)
    stopped = run(*FULL, model=9)
    assert stopped.code == 1 and "--scorer" in stopped.json["stop_message"]
    paid = len(calls())
    assert (run(*FULL, model=9).code, len(calls())) == (1, paid)
    done = run(*FULL, "--scorer", "reward", model=9)
    assert (done.code, done.json["value"], len(calls())) == (0, metrics["reward"], 8)


def test_a_sole_reward_with_another_name_is_named(run):
    write_dataset(**{f"t{n}": {"rewards": {"compile_error": 1}} for n in range(1, 9)})
    assert "the score is the reward 'compile_error'" in run(*FULL).err


def test_a_baselines_attempt_without_the_reward_scores_0_as_a_live_one_does(run):
    write_dataset(t1={"rewards": {"compile_error": 1}})
    (metrics,) = plain_job(5)
    gate = run(*FULL, "--scorer", "reward", "--baseline", "earlier/5").json
    assert gate["summary"]["baseline_score"] == metrics["reward"]
    assert gate["value"] == pytest.approx(0, abs=1e-6)


def test_a_task_of_several_steps_costs_their_sum(run):
    Path("tasks/t1/task.toml").write_text('[[steps]]\nname = "a"\n[[steps]]\nname = "b"')
    for step, size in ("a", 1), ("b", 9):
        Path("tasks/t1/steps", step).mkdir(parents=True)
        Path("tasks/t1/steps", step, "instruction.md").write_text(json.dumps({"size": size}))
    found = run(*FULL, "-l", 2).json
    assert (found["value"], found["cost"]) == (0.75, 3 * PRICE)


def in_a_process(before="", **variables):
    start = f"import os, sys; sys.path.insert(0, ''); {before}\nfrom adaptive.cli.main import main"
    command = ["harbor", "tasks", *SETUP, "--model", "5", "-n", "1", *FULL, *KEYS]
    code = f"{start}; os.environ.update({variables}); main()"
    return subprocess.run([sys.executable, "-c", code, *command], timeout=300).returncode


@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGKILL", -9)])
def test_a_signal_loses_only_the_attempt_in_flight(run, name, code):
    assert in_a_process(AT=f"3:{name}") == code and not files_with_keys()
    done = run(*FULL, *KEYS)
    assert (done.json["value"], done.json["errors"], len(calls())) == (5 / 8, 0, 9)
    assert done.json["cost"] == PRICE * (8 if name == "SIGKILL" else 9)
    assert len(load_runs(done.json["log"])) == 8


def test_a_result_that_the_journal_never_heard_of_is_not_paid_for_again(run):
    assert in_a_process("import adaptive; adaptive.Study.tell = lambda *_: os._exit(9)") == 9
    done = run(*FULL, *KEYS)
    assert "recovered" in done.err
    assert (done.json["value"], done.json["cost"], len(calls())) == (5 / 8, 8 * PRICE, 8)


@pytest.mark.parametrize(
    ("file", "named"),
    [("tasks/t2/tests/test.sh", "'t2'"), ("doubles.py", "doubles.py has changed")],
)
def test_an_edit_is_refused_unless_it_is_accepted(run, file, named):
    run("--max-trials", 2)
    Path(file).write_text(Path(file).read_text() + "EDITED = 1\n")
    assert named in run(*FULL).json["error"] and len(calls()) == 2
    done = run(*FULL, "--accept-changes")
    assert len(calls()) == 8 and named in str(done.json["health"])


@pytest.mark.parametrize(
    "change", [("--ak", "effort=high"), ("--ae", "MODE=b"), ("--timeout-multiplier", 2), ()]
)
def test_another_agent_or_model_is_never_pooled(run, change):
    model = 5 if change else 6
    journal = run("--max-trials", 2).json["journal"]
    refused = run(*change, "--journal", journal, model=model)
    assert "different measurement" in refused.json["error"]
    assert run(*change, "--max-trials", 1, model=model).json["journal"] != journal
    assert len(load_runs("jobs").agents) == 2


def test_another_version_of_the_agent_is_reported(run, monkeypatch):
    run("--max-trials", 2)
    monkeypatch.setenv("AGENT_VERSION", "2")
    assert "More than one model or build" in str(run("--max-trials", 3).json["health"])


def test_keys_reach_no_file_and_may_change(run, monkeypatch):
    def with_keys(mark, *more):
        keys = ["--ak", f"api_key=hush-{mark}-kwarg", "--ae", f"VENDOR_CREDENTIALS=hush-{mark}-env"]
        return run(*keys, "-n", 1, *more)

    monkeypatch.setenv("AT", "2:ApiRateLimitError")
    first = with_keys("one", "--max-trials", 3, "--report", "report.html")
    assert "said [key]" in first.err and "hush" not in first.out + first.err
    assert not files_with_keys()
    (killed := Path(first.json["log"], "t9__killed/config.json")).parent.mkdir()
    killed.write_text('{"agent": {"kwargs": {"api_key": "hush-0-kwarg"}}}')
    assert with_keys("two", "--max-trials", 5).json["journal"] == first.json["journal"]
    assert "hush" not in killed.read_text()


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--upload"], 2, "--upload is for a whole job"),
        (["--no-such"], 2, "--no-such"),
        (["-m", "6"], 2, "--model A,B"),
        (["--disable-verification"], 2, "verified"),
        (["./missing"], 1, "no folder of tasks"),
        (["-i", "nothing"], 1, "No tasks matched"),
        (["--agent", "doubles:Nobody"], 1, "Nobody"),
        (["-k", "0"], 1, "n_attempts"),
        (["-c", "max.yaml"], 1, "--metric mean"),
    ],
)
def test_what_cannot_be_measured_is_refused_before_any_attempt(run, flags, code, words):
    Path("max.yaml").write_text("metrics: [{type: max}]")
    refused = run(*flags)
    assert refused.code == code and words in refused.err and "Traceback" not in refused.err
    assert not Path("calls").exists()


def test_tasks_read_the_hosts_variables_only_with_consent(run, monkeypatch):
    Path("tasks/t1/task.toml").write_text('[verifier.env]\nWHERE = "${HOME}"')
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert "--yes" in run().json["error"]
    assert run("--yes", "--max-trials", 1).json["trials"] == 1


@pytest.mark.parametrize("journal", [(), ("--journal", "own.db")])
def test_another_unit_of_cost_neither_pays_again_nor_adds_unlike_costs(run, journal):
    run("--max-trials", 2, *journal)
    refused = run("--max-trials", 3, "--cost", "tokens", *journal)
    assert (refused.code, refused.json.get("cost"), len(calls())) == (1, None, 2)
    assert "--cost dollars" in refused.json["error"]
