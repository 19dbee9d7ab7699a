import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

from adaptive import Study

WORKER = """
import contextlib, io, json, sys
from adaptive.cli.main import build
app = build()
def call(*arguments):
    with contextlib.redirect_stdout(out := io.StringIO()):
        return app(list(arguments), standalone_mode=False) or 0, out.getvalue()
while (asked := call("ask", "s.toml"))[0] != 6:
    if asked[0] == 0:
        trial = json.loads(asked[1])
        call("tell", "s.db", str(trial["id"]), str(trial["context"]["size"] < 4), "--cost", "1")
        print(trial["id"])
"""


@pytest.mark.slow
def test_a_spec_with_no_subject_is_driven_by_ask_and_tell(cli, write_spec):
    spec = write_spec('[identity]\nsubject = {name = "mine"}')
    while (asked := cli("ask", spec)).code == 0:
        trial = json.loads(asked.out)
        cli("tell", spec, trial["id"], "pass" if trial["context"]["size"] < 4 else "fail")
    assert (asked.code, asked.out) == (6, "")
    result = cli("status", "s.db", "--json").json
    assert result["low"] < 4 < result["high"] and result["stop_reason"] == "precision"
    assert result["identity"]["subject"] == {"name": "mine"}


@pytest.mark.slow
def test_many_processes_make_one_journal_and_never_share_a_trial(write_spec):
    spec = Path(write_spec(""))
    spec.write_text(spec.read_text().replace("width = 2.0\nmax_trials = 300", "max_trials = 24"))
    command = [sys.executable, "-c", WORKER]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    told = [int(line) for worker in workers for line in worker.communicate(timeout=300)[0].split()]
    assert [worker.returncode for worker in workers] == [0] * 4
    assert sorted(told) == list(range(24))
    result = Study.open("s.db").result()
    assert (result.trials, result.cost, result.pending) == (24, 24, 0)


def test_a_trial_comes_again_only_after_its_lease_and_counts_once(cli, write_spec, monkeypatch):
    first = cli("ask", write_spec(""), "--lease", 100, "--json").json["trials"]
    assert cli("ask", "s.db", "--json").json["trials"][0]["id"] == 1
    later = time.time() + 101
    monkeypatch.setattr(time, "time", lambda: later)
    assert cli("ask", "s.db", "--json").json["trials"] == first
    told = [cli("tell", "s.db", 0, 1, "--cost", 2, "--json").json["counted"] for _ in range(2)]
    assert told == [True, False]
    assert Study.open("s.db").result().cost == 2


def test_a_ceiling_keeps_the_budget_and_a_release_frees_it(cli, write_spec):
    spec = Path(write_spec(""))
    spec.write_text(spec.read_text().replace("max_trials = 300", "max_cost = 10"))
    assert len(cli("ask", spec, "--count", 9, "--ceiling", 3).out.splitlines()) == 3
    waiting = cli("ask", spec, "--ceiling", 3, "--json")
    assert (waiting.code, waiting.json["done"]) == (5, False)
    cli("tell", spec, 1, "--release")
    assert json.loads(cli("ask", spec, "--ceiling", 3).out)["id"] == 1


def test_whole_outcomes_and_errors_are_told_even_after_the_spec_changed(cli, write_spec):
    cli("ask", write_spec(""), "--count", 2)
    Path("s.toml").write_text("seed = 9\n" + Path("s.toml").read_text())
    Path("o.json").write_text('{"score": 0.5, "reply": "half", "cost": 3}')
    assert cli("tell", "s.toml", 0, "--outcome", "o.json").code == 0
    assert cli("tell", "s.toml", 1, "--error", "node lost").code == 0
    half, lost = (record.outcome for record in Study.open("s.db").records)
    assert (half.score, half.reply, half.cost, lost.error) == (0.5, "half", 3, "node lost")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([0, "nan"], "not a number from 0 to 1"),
        ([0, "1.5"], "not a number from 0 to 1"),
        ([0, "1", "--cost=-1"], "cost -1"),
        ([0], "exactly one"),
        ([0, "1", "--error", "x"], "exactly one"),
        ([7, "1"], "never asked"),
        ([0, "--outcome", "s.toml"], "Invalid JSON"),
    ],
)
def test_a_bad_tell_changes_nothing(cli, write_spec, arguments, cause):
    cli("ask", write_spec(""))
    ran = cli("tell", "s.db", *arguments)
    assert ran.code == 1 and cause in ran.err
    assert not Study.open("s.db").records


def test_a_wait_that_runs_out_says_so(cli, write_spec):
    cli("ask", write_spec(""))
    with FileLock(Path("s.db.turn.lock").resolve()):
        assert "Nothing was changed" in cli("tell", "s.db", 0, 1, "--wait", 0).err


def test_an_error_can_be_declared_ignorable(cli, write_spec):
    cli("ask", write_spec(""), "--count", 2)
    assert cli("tell", "s.db", 0, "--error", "preempted", "--ignorable").code == 0
    assert cli("tell", "s.db", 1, "--error", "crashed").code == 0
    assert Study.open("s.db").hidden == {1}
