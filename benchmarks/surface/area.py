"""The share of the space on the wrong side of the 50% contour, after 75 and 150 trials."""

import json
import subprocess
from pathlib import Path

import numpy as np
from scipy.stats import qmc

from adaptive import Stop
from benchmarks.surface.families import member
from benchmarks.surface.runs import context, mean_and_error, new_study, play, predict, seeds
from benchmarks.surface.truths import TRUTHS, misclassified, test_points

CACHE = Path("out/surface-aepsych.jsonl")  # AEPsych's runs are slow, so they are kept
PEER_SEEDS = 2
RUNS = {
    "plane-2": 60,
    **{name: 10 if name.endswith("6") else 16 for name in TRUTHS if name != "plane-2"},
    **dict.fromkeys(["plane", "dome", "skewed", "hill", "waves"], 16),
}


def ours(truth, seed):
    """The area at 75 and at 150 trials, then the mean error of p."""
    study, rng = new_study(truth, Stop(max_trials=150), seed), np.random.default_rng(seed)
    points, areas = test_points(len(truth.roles)), []
    for _ in range(2):
        play(study, truth, rng, 75)
        p = predict(study, points)[0]
        areas.append(misclassified(truth, p))
    true = truth.p(*points.T)
    return *areas, np.mean(abs(p - true))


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
    print("subject | runs | ours, 75 | ours, 150 | AEPsych's runs | 75 | 150 | Sobol, 150", end="")
    print(" | error of p")
    for name, runs in list(RUNS.items())[: 1 if quick else None]:
        subjects = [(member(name, seed), seed) for seed in seeds(2 if quick else runs)]
        half, full, error = np.array([ours(*subject) for subject in subjects]).T
        theirs = [[run["area"][n] for run in peer if run["surface"] == name] for n in ("75", "150")]
        sobol = [quasi_random(*subject) for subject in subjects]
        cells = *map(mean_and_error, [half, full]), len(theirs[0])
        cells += tuple(map(mean_and_error, [*theirs, sobol, error]))
        print(name, len(subjects), *cells, sep=" | ", flush=True)
