"""Error at equal trials, and trials at equal coverage, beside baselines and real peers."""

import json
import os
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from adaptive.report.output import PNG, Output
from adaptive.report.plotting import legend, new_plot, png
from benchmarks.threshold.harness import header, parser, repeat, row
from benchmarks.threshold.truths import HIGH, LOW, Cell, curve, measure, position

MARKS = [15, 30, 60, 120]
CELLS = {shape: Cell(shape, 1.0) for shape in ("logistic", "gumbel", "ceiling 85%")}
OURS = ("information", "quest_plus", "staircase", "approximation", "constant")


def add_peer_flag(flags):
    flags.add_argument("--peers", help="a Python that has questplus and PsychoPy installed")


def ask_peer(python, job):
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [python, str(Path(__file__).with_name("peer_driver.py"))],
            input=json.dumps(job),
            env={**os.environ, "HOME": home, "PSYCHOPYNOPACKAGES": "1"},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    return json.loads(done.stdout.splitlines()[-1])


def our_errors(cell, seed):
    found = []

    def watch(study, truth, trial):
        if trial.id + 1 in MARKS:
            value = study.measure.estimate(study.stop).value
            found.append(position(truth.axis, value) - truth.threshold)

    measure(replace(cell, width=None, max_trials=MARKS[-1]), seed, watch=watch)
    # No estimate, or none any more, counts as an error of half the range.
    return np.nan_to_num(found + [np.nan] * (len(MARKS) - len(found)), nan=7.0).tolist()


def peer_errors(peer, cell, options):
    distances = np.linspace(-15, 15, 3001)
    job = {
        "peer": peer,
        "runs": options.runs if peer == "psychopy" else -(-options.runs // 2),
        "low": LOW,
        "high": HIGH,
        "marks": MARKS,
        "thresholds": cell.thresholds,
        "distances": distances.tolist(),
        "success": curve(cell.shape, cell.slope, cell.level)(distances).tolist(),
    }
    return ask_peer(options.peers, job)


def main():
    flags = parser(__doc__, runs=120)
    add_peer_flag(flags)
    options = flags.parse_args()
    figure, panels = new_plot(1, len(CELLS), size=(9, 3.8), sharey=True)
    header("Subject", "Method", *(f"RMSE at {n}" for n in MARKS[1:]), "Trials for 95% in ±0.5")
    for (name, cell), panel in zip(CELLS.items(), panels, strict=True):
        errors = {s: repeat(partial(our_errors, replace(cell, strategy=s)), options) for s in OURS}
        for peer in ("questplus", "psychopy") if options.peers else ():
            errors[f"{peer} (peer)"] = peer_errors(peer, cell, options)
        for method, runs in errors.items():
            squares = np.square(runs)
            rmse = np.sqrt(squares.mean(axis=0))
            noise = squares.std(axis=0) / np.sqrt(len(runs)) / (2 * rmse)
            # Normal errors that shrink as 1 / √trials from the last mark. This flatters a biased
            # method, and grants every method a stop that knows the true error.
            needed = MARKS[-1] * (ndtri(0.975) * rmse[-1] / 0.5) ** 2
            cells = (f"{r:.2f} ± {e:.2f}" for r, e in zip(rmse[1:], noise[1:], strict=True))
            row(name, method, *cells, f"{needed:.0f} ± {2 * needed * noise[-1] / rmse[-1]:.0f}")
            panel.loglog(MARKS, rmse, "o--" if "peer" in method else "o-", label=method, ms=3)
        panel.set(title=name, xlabel="trials")
    panels[0].set_ylabel("error in doublings (RMSE)")
    legend(figure)
    Output(options.out / "peers.png", PNG).write(png(figure))


if __name__ == "__main__":
    main()
