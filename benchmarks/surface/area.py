"""The share of the space on the wrong side of the 50% contour, after 75 and 150 trials."""

import json
import subprocess
from pathlib import Path

import numpy as np
from scipy.stats import qmc

from adaptive import Stop
from benchmarks.surface.runs import context, mean_and_error, new_study, play, predict
from benchmarks.surface.truths import TRUTHS, misclassified, test_points

CACHE = Path("out/surface-aepsych.jsonl")  # AEPsych's runs are slow, so they are kept
PEER_SEEDS = 4


def ours(truth, seed):
    """The area at 75 and at 150 trials, and the share of the space that the intervals cover."""
    study, rng = new_study(truth, Stop(max_trials=150), seed), np.random.default_rng(seed)
    points, areas = test_points(len(truth.roles)), []
    for _ in range(2):
        play(study, truth, rng, 75)
        p, low, high = predict(study, points)
        areas.append(misclassified(truth, p))
    true = truth.p(*points.T)
    return *areas, np.mean((low <= true) & (true <= high))


def quasi_random(truth, seed):
    """Our model on a scrambled Sobol design of 150 points."""
    study, rng = new_study(truth, Stop(), seed), np.random.default_rng(seed)
    for point in qmc.Sobol(len(truth.roles), seed=seed).random(256)[:150]:
        study.add(context(point), bool(rng.random() < truth.p(*point)))
    return misclassified(truth, predict(study, test_points(len(truth.roles)))[0])


def peer_runs(python):
    """The kept runs, after any that are missing if AEPsych's Python is given."""

    def kept():
        return list(map(json.loads, CACHE.read_text().splitlines())) if CACHE.exists() else []

    done = {f"{run['surface']}:{run['seed']}" for run in kept()}
    wanted = [f"{name}:{seed}" for seed in range(PEER_SEEDS) for name in TRUTHS]
    if python and (missing := [run for run in wanted if run not in done]):
        CACHE.parent.mkdir(exist_ok=True)
        with CACHE.open("a") as file:
            command = [python, "-m", "benchmarks.surface.aepsych_driver", "area", *missing]
            subprocess.run(command, stdout=file, check=True)
    return kept()


def main(quick, python):
    peer = peer_runs(None if quick else python)
    print("surface | ours, 75 | ours, 150 | AEPsych, 75 | AEPsych, 150 | Sobol, 150 | covered")
    for name, truth in list(TRUTHS.items())[: 1 if quick else None]:
        seeds = range(2 if quick else 60 if name == "plane-2" else 20)
        half, full, covered = np.array([ours(truth, seed) for seed in seeds]).T
        theirs = [[run["area"][n] for run in peer if run["surface"] == name] for n in ("75", "150")]
        sobol = [quasi_random(truth, seed) for seed in seeds]
        cells = map(mean_and_error, [half, full, *theirs, sobol])
        print(name, *cells, f"{covered.mean():.1%}", sep=" | ", flush=True)
