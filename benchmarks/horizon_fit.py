"""`adaptive horizon`: agreement with published horizons, and the bootstrap's speed.

python -m benchmarks.horizon_fit [--data FOLDER] [--quick]

FOLDER holds the cyber tables, runs_*.csv and published_*.csv. Without it, speed is measured on the
simulated example and agreement is not measured.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from adaptive.horizon import fit_horizons, fit_trend
from adaptive.kinds.horizon.model.logistic import REGULARIZATION, run_weights
from adaptive.readers import read_runs, read_table
from adaptive.readers.run_table import encode
from adaptive.stats.resampling import task_counts

EXAMPLE = Path(__file__).parents[1] / "examples" / "simulated_runs.csv"
STABLE = 8  # a published interval counts as stable if its ends are less than this factor apart


def agreement(folder: Path, name: str, seeds: int) -> dict[str, float]:
    """Our estimates against the published ones, and our ends in units of their own noise."""
    table = read_table(folder / f"published_{name}.csv")
    runs = read_runs(folder / f"runs_{name}.csv")
    fits = [fit_horizons(runs, seed=seed) for seed in range(seeds)]
    errors, gaps, noises = [], [], []
    for agent in runs.agents:
        row = table.text("alias").index(agent)
        for level, label in ((0.5, "p50"), (0.8, "p80")):
            ours = [fit[agent].horizons[level] for fit in fits]
            errors.append(abs(ours[0].minutes / table.numbers(label)[row] - 1))
            theirs = np.array([table.numbers(f"{label}q{q}")[row] for q in (0.025, 0.975)])
            if theirs[1] / theirs[0] < STABLE and not any(h.open_reason for h in ours):
                ends = np.log2([(horizon.low, horizon.high) for horizon in ours])
                gaps += list(ends.mean(axis=0) - np.log2(theirs))
                noises += list(ends.std(axis=0, ddof=1))
    return {
        "largest relative error of p50 and p80": max(errors),
        "stable ends": len(gaps),
        "root mean square gap, doublings": float(np.sqrt(np.mean(np.square(gaps)))),
        "root mean square noise, doublings": float(np.sqrt(np.mean(np.square(noises)))),
        "largest gap, doublings": float(np.abs(gaps).max()),
        "published table's doubling days": fit_trend(table).doubling_days,
    }


def scikit_learn_seconds(path: Path, draws: int) -> float:
    """CPU time in scikit-learn's `fit` alone: reading and resampling are not charged to it."""
    runs = read_runs(path)
    task, first = encode(runs.task)
    counts = task_counts(runs.family[first], draws, np.random.default_rng(0))
    seconds = 0.0
    for agent in runs.agents:
        own = np.flatnonzero(runs.agent == agent)
        weights = run_weights(runs.task[own], runs.family[own])
        x, y = np.log2(runs.minutes[own])[:, None], runs.score[own]
        for count in counts:
            rows = np.repeat(np.arange(len(own)), count[task[own]])
            if len(set(y[rows])) == 2:
                sample = x[rows], y[rows], weights[rows]
                start = time.process_time()
                LogisticRegression(C=1 / REGULARIZATION).fit(*sample)
                seconds += time.process_time() - start
    return seconds


def speed(path: Path, draws: int) -> dict[str, float]:
    """CPU seconds. Ours are medians of five, and include reading, resampling and intervals."""
    arguments = ["-m", "adaptive", "horizon", str(path), "--draws", str(draws)]
    calls, commands = [], []
    for _ in range(5):
        start = time.process_time()
        fit_horizons(path, draws=draws)
        calls.append(time.process_time() - start)
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        commands.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start)
    peer, call, command = scikit_learn_seconds(path, draws), np.median(calls), np.median(commands)
    return {
        "scikit-learn": peer,
        "fit_horizons": call,
        "whole command": command,
        "times faster, fit_horizons": peer / call,
        "times faster, whole command": peer / command,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    draws, seeds = (40, 2) if options.quick else (1000, 10)
    results: dict[str, object] = {
        "speed": speed(options.data / "runs_human.csv" if options.data else EXAMPLE, draws),
    }
    for name in ("human", "estimated") if options.data else ():
        results[name] = agreement(options.data, name, seeds)
    Path("out").mkdir(exist_ok=True)
    Path("out/horizon_fit.json").write_text(text := json.dumps(results, indent=2))
    print(text)


if __name__ == "__main__":
    main()
