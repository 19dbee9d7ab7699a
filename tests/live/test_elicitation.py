"""A short search over prompts, against the real model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.live
def test_a_few_shot_prompt_beats_asking_cold(tmp_path):
    command = [sys.executable, "-m", "adaptive", "elicit", EXAMPLES / "addition.toml", "--json"]
    command += ["--prompts", EXAMPLES / "addition_prompts.toml", "--journal", tmp_path / "run.db"]
    command += ["--max-trials", "36", "--search", "0.65", "--set", "axes.0.high=3"]
    command += ["--set", f"subject.base_url={os.environ['ADAPTIVE_LIVE_URL']}"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert found["winner"] != "cold"
    assert found["search_trials"] + found["fresh_trials"] == 36
    assert found["uniform"]["high"] > 0.7  # the recorded rate up to three digits is about 0.85
