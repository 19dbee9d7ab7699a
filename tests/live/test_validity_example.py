"""The worked example against the real model, from its spec to its report."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "examples" / "validity" / "run"


@pytest.mark.live
def test_the_example_ends_in_a_report_with_its_evidence(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [SCRIPT, "smollm2-360m", os.environ["ADAPTIVE_LIVE_URL"]]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True, timeout=1800)

    report = json.loads((tmp_path / "validity.json").read_text())
    assert report["threshold"] == pytest.approx(3.4, abs=1.0)  # the recording's, for this wording
    topics = {t["name"]: t for step in report["validity"]["steps"] for t in step["topics"]}
    cited = {name for name, topic in topics.items() if topic["evidence"]}
    assert cited == {"detection", "variance", "elicitation"}
    assert not topics["elicitation"]["caveats"]
    assert "only an alias" in (tmp_path / "validity.html").read_text()
