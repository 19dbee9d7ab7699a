"""benchpred and ppi-python as black boxes, on the agents and histories that our own figures use."""

import json
import subprocess
import tempfile
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.score.accuracy import SWE, header, row, subset_variance
from benchmarks.score.suites import cases


def driven(python, driver, arrays):
    """What a driver in this folder makes of the arrays."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "in.npz"), **arrays)
        command = [python, "-I", Path(__file__).with_name(driver), "in.npz", "out.json"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return json.loads(Path(folder, "out.json").read_text())


def peers(python):
    arrays = {}
    for block, (history, group) in enumerate(groupby(cases(SWE), lambda case: case.history)):
        arrays[f"new{block}"] = new = np.array([case.scores for case in group])
        arrays[f"history{block}"] = history.unpack(new.shape[1])[0]
    found = driven(python, "peer_driver.py", arrays)
    subset = np.array([subset_variance(case.scores, 50) for case in cases(SWE)])
    header("Method", "Studies", "Error", "Bias", "Efficiency", "By width", "Coverage")
    for name, rows in found.items():
        error, low, high = np.array(rows, float).T
        interval = (
            f"{(2 * 1.96 * np.sqrt(subset).mean() / np.mean(high - low)) ** 2:.2f}×",
            f"{np.mean((low <= 0) & (high >= 0)):.1%}",
        )
        row(
            name,
            len(error),
            f"{100 * np.sqrt(np.mean(error**2)):.1f}",
            f"{100 * error.mean():+.1f}",
            f"{subset.mean() / np.mean(error**2):.2f}×",
            *(("no interval", "") if np.isnan(low).any() else interval),
        )
