"""Kinds from outside the package are found through entry points, and never through a journal."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from adaptive import Stop, Study

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_a_journal_of_an_outside_kind_opens_once_the_kind_is_installed(tmp_path):
    rate = runpy.run_path(ROOT / "examples" / "own_kind.py")["Rate"]
    with Study([], Stop(max_trials=4), target=rate(), journal=tmp_path / "rate.db") as study:
        while trial := study.ask():
            study.tell(trial, trial.id > 0)

    def status():
        path = os.pathsep.join(map(str, [tmp_path, ROOT / "examples", ROOT]))
        command = [sys.executable, "-m", "adaptive", "status", tmp_path / "rate.db", "--json"]
        ran = subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, capture_output=True)
        return json.loads(ran.stdout)

    assert "must be imported or installed" in status()["error"]
    (tmp_path / "plug.py").write_text(
        "from adaptive.kinds import Kind\nKIND = Kind(targets={'rate': 'own_kind:Rate'})"
    )
    (info := tmp_path / "plug-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plug\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[adaptive.kinds]\nrate = plug:KIND\n")
    answer = status()
    assert answer["value"] == 0.75
    assert not {"threshold", "level"} & answer.keys()
    assert answer["summary"] == {"kind": "rate", "passes": 3, "failures": 1}


def test_a_threshold_needs_an_axis():
    for target in (None, "threshold", "contour", "suite"):
        with pytest.raises(ValueError, match="at least one axis"):
            Study([], target=target)
