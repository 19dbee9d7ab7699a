"""What happens to the whole process: Ctrl-C, and a full disk."""

import signal
import subprocess
import sys
import textwrap

import pytest

import adaptive
from adaptive import Axis, Stop, Study

START = """
import asyncio, sys
import adaptive
study = adaptive.Study([adaptive.Axis(name="x", low=0, high=9)], journal=sys.argv[1])
"""
WAITING = """
import os
def subject(trial):
    os.write(1, b"started\\n")
    os.read(0, 1)
    return True
async def notebook():
    return adaptive.run_blocking(study, subject, 3)
print(({call}).stop_reason)
"""
CALLS = ["adaptive.run_blocking(study, subject, 3)", "asyncio.run(notebook())"]


def launch(script, journal):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # A shell starts background jobs with Ctrl-C ignored, which children inherit.
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", heed + START + textwrap.dedent(script), journal]
    return subprocess.Popen(command, text=True, **pipes)


@pytest.mark.slow
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("twice", [False, True])
def test_ctrl_c_drains_and_a_second_quits(tmp_path, call, twice):
    with launch(WAITING.format(call=call), tmp_path / "run.db") as process:
        assert [process.stdout.readline() for _ in range(3)] == ["started\n"] * 3
        process.send_signal(signal.SIGINT)
        assert "Ctrl-C again" in process.stderr.readline()
        if twice:
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        else:
            assert process.communicate("xxx", 60) == ("interrupted\n", "")
    result = Study.open(tmp_path / "run.db").result()
    assert (result.trials, result.pending) == ((0, 3) if twice else (3, 0))
    assert result.stop_reason == "interrupted"


@pytest.mark.slow
def test_a_full_disk_stops_the_run_with_the_journal_whole(tmp_path):
    script = """
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
        calls = []
        async def subject(trial):
            calls.append(trial)
            await asyncio.sleep(0.001 * (trial.id % 5))
            return adaptive.Outcome(score=trial.id % 2, reply="x" * 2000)
        try:
            adaptive.run_blocking(study, subject, 8)
        except adaptive.JournalError as error:
            print(len(calls), error)
    """
    with launch(script, journal := tmp_path / "run.db") as process:
        out, err = process.communicate(timeout=120)
    assert "cannot write the journal" in out and "every finished trial" in out and err == ""
    # No trial starts once the file cannot grow, and the log has room for those in flight.
    told = Study.open(journal).result().trials
    assert told == int(out.split()[0]) > 0
    resumed = Study([Axis(name="x", low=0, high=9)], Stop(max_trials=told + 20), journal=journal)
    result = adaptive.run_blocking(resumed, lambda trial: trial.id % 2)
    assert (result.trials, result.pending) == (told + 20, 0)
