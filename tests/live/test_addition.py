"""The addition example against the real model: killed halfway, then resumed."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from adaptive import JournalError, Study

SPEC = Path(__file__).parents[2] / "examples" / "addition.toml"
RECORDED = 3.4  # where a logistic through the recorded replies to this wording crosses 50%
HALFWAY = 30  # trials; the whole run takes 50 to 100


def records(journal):
    with suppress(JournalError):
        return Study.open(journal).records
    return ()


@pytest.mark.live
def test_a_killed_run_resumes_and_finds_the_recorded_threshold(tmp_path):
    journal, url = tmp_path / "addition.db", os.environ["ADAPTIVE_LIVE_URL"]
    command = [sys.executable, "-m", "adaptive", "run", SPEC, "--journal", journal, "--json"]
    command += ["--set", f"subject.base_url={url}"]

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as first:
        try:
            deadline = time.monotonic() + 900
            while len(records(journal)) < HALFWAY:
                assert first.poll() is None and time.monotonic() < deadline
                time.sleep(0.5)
        finally:
            first.kill()
    assert first.returncode == -signal.SIGKILL
    before, unfinished = records(journal), Study.open(journal).pending
    assert unfinished

    second = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    assert second.returncode == 0, second.stderr
    result, after = json.loads(second.stdout), records(journal)
    print({key: result[key] for key in ("threshold", "low", "high", "trials")}, len(before))
    assert after[: len(before)] == before
    assert sorted(record.trial.id for record in after) == list(range(len(after)))
    assert all(trial in [record.trial for record in after] for trial in unfinished)
    assert result["stop_reason"] == "precision"
    assert result["high"] - result["low"] <= 1.0
    # The estimate's standard error is about 0.25, and the recorded figure's about 0.1.
    assert result["threshold"] == pytest.approx(RECORDED, abs=0.8)
    assert all(record.outcome.reply is not None and record.outcome.usage for record in after)
