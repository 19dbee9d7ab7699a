"""`adaptive eval` again, after an edit, a shuffle, a kill or an outage."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("inspect_ai")

from adaptive import Study

pytestmark = pytest.mark.slow

BENCH = """
import asyncio, json, os, random, signal
from pathlib import Path
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.hooks import Hooks, hooks
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match
from inspect_ai.solver import solver

PROMPT = "yes"
RULES = (Path(__file__).parent / "rules.txt").read_text()

def reply(*_):
    output = ModelOutput.from_content("mock", "")
    output.usage = ModelUsage(input_tokens=7, output_tokens=3, total_tokens=10)
    return output

def calls():
    return len(Path("calls").read_text().split())

if os.getenv("END") == "logged":
    @hooks(name="killer", description="")
    class Killer(Hooks):
        async def on_sample_end(self, data):
            if calls() == 2:
                os.kill(os.getpid(), signal.SIGKILL)

@solver
def answer():
    async def solve(state, generate):
        await get_model("mockllm/helper", custom_outputs=reply).generate(RULES)
        with open("calls", "a") as file:
            print(state.input_text, file=file)
        if (end := os.getenv("END", "")).startswith("SIG") and calls() == 2:
            os.kill(os.getpid(), getattr(signal, end))
            await asyncio.sleep(60)
        if (error := os.getenv("RAISE")) and calls() == 2:
            raise RuntimeError(error)
        state.output.completion = PROMPT if state.metadata["size"] < 3 else "no"
        return state
    return solve

def never_runs():
    import wording

@task
def bench():
    rows = json.loads(Path("rows.json").read_text())
    random.Random(os.getenv("ORDER", "")).shuffle(rows)
    return Task([Sample(**row) for row in rows], solver=answer(), scorer=match())
"""
ROWS = [
    {"input": f"q{n}", "target": "yes", "metadata": {"size": n}, "files": {"a": "notes.txt"}}
    for n in range(6)
]
COMMAND = ["eval", "bench.py", "--model", "mockllm/m", "--display", "none", "--json"]
COMMAND += ["--ctl-server", "false", "--max-samples", "1"]


@pytest.fixture
def run(cli):
    files = {"bench.py": BENCH, "wording.py": "STYLE = 'terse'", "rows.json": json.dumps(ROWS)}
    for name, text in (files | {"rules.txt": "Be good.", "notes.txt": "A note."}).items():
        Path(name).write_text(text)
    return lambda *more: cli(*COMMAND, "--no-log-realtime", *more)


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new, 1))


def calls():
    return Path("calls").read_text().split()


def test_each_edit_is_named_until_it_is_undone_or_declared(run):
    run("--max-trials", 1)
    edits = [
        ("bench.py", 'PROMPT = "yes"', 'PROMPT = "aye"', "bench.py has changed (PROMPT"),
        ("rules.txt", "good", "bad", "RULES)"),
        ("wording.py", "terse", "wordy", "wording.py has changed (STYLE)"),
        ("rows.json", '"size": 5', '"size": 9', "the metadata of 1 of the samples"),
        ("rows.json", '"yes"', '"aye"', "the target of 1 of the samples"),
        ("notes.txt", "A note", "A hint", "the files of 6 of the samples"),
    ]
    for name, old, new, _ in edits:
        edit(name, old, new)
    message = run().json["error"]
    assert [named for *_, named in edits if named not in message] == []
    assert "--journal" in message and "--accept-changes" in message and len(calls()) == 1
    for name, old, new, _ in edits:
        edit(name, new, old)
    edit("bench.py", "def calls", "# A comment.\ndef calls")
    assert run("--max-trials", 2).json["trials"] == 2
    edit("wording.py", "terse", "wordy")
    assert run("--max-trials", 3, "--accept-changes").json["trials"] == 3
    checks = {check["name"]: check["message"] for check in run().json["health"]}
    assert "STYLE" in checks["declared_change"] and len(calls()) == 6


def test_a_shuffle_with_ids_by_position_and_a_dropped_sample_strand_no_trial(run, monkeypatch):
    run("--max-trials", 2)
    monkeypatch.setenv("ORDER", "other")
    shuffled = run("--max-trials", 4)
    assert shuffled.json["trials"] == 4 and "in another order" in shuffled.err
    broken = calls()[0]
    edit("bench.py", "for row in rows", f"for row in rows if row['input'] != {broken!r}")
    answer = (dropped := run()).json
    assert "has lost the item" in dropped.err and "bench.py has changed (bench)" in dropped.err
    assert sorted(calls()) == [row["input"] for row in ROWS]
    assert (answer["trials"], answer["cost"]) == (5, 60)
    assert answer["value"] == pytest.approx((3 - (broken < "q3")) / 5)


@pytest.mark.parametrize(
    ("end", "code", "paid"), [("SIGKILL", -9, 4), ("SIGTERM", 130, 4), ("logged", -9, 3)]
)
def test_the_spend_is_the_spend_after_a_kill(run, monkeypatch, end, code, paid):
    with monkeypatch.context() as patch:
        patch.setenv("END", end)
        ended = subprocess.run([sys.executable, "-m", "adaptive", *COMMAND], capture_output=True)
    assert ended.returncode == code
    assert Study.open(next(Path("logs").glob("*.db"))).result().cost == 20
    answer = run("--max-trials", 3).json
    assert (answer["trials"], len(calls()), answer["cost"]) == (3, paid, 10 * paid)


@pytest.mark.parametrize(
    ("error", "options", "width"),
    [
        ("Error code: 503", ("--score-on-error",), 0),
        ("the tool crashed", (), 1 / 6),
        ("the tool crashed", ("--ignore-errors", "crashed"), 0),
    ],
)
def test_only_an_error_that_may_hide_an_outcome_leaves_a_mark(
    run, monkeypatch, error, options, width
):
    monkeypatch.setenv("RAISE", error)
    answer = run(*options).json
    assert answer["errors"] == 1 and answer["low"] <= 0.5 <= answer["high"]
    assert answer["width"] == pytest.approx(width)


def test_a_baseline_log_with_other_questions_under_the_same_ids_is_refused(run):
    old = run().json["log"]
    Path("rows.json").write_text(json.dumps([row | {"input": f"{row['input']}?"} for row in ROWS]))
    refused = run("--baseline", old, "--margin", 0.05, "--journal", "new.db")
    assert "other questions" in refused.json["error"] and len(calls()) == 6
