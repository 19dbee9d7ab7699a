"""How often a gate passes a subject at its margin, and what its decisions cost."""

from collections import defaultdict

import numpy as np
from scipy.special import ndtri

from adaptive import InputError, Stop, horizon_study
from adaptive.ledger.comparison import FIRST_LOOK, FUTILE, LOOKS
from adaptive.readers import read_runs
from benchmarks import published
from benchmarks.tracking.scores import play
from benchmarks.tracking.subjects import measured

HEADER = "Pass", "Regression", "Undecided", "Median trials"


def boundary(repeats=20_000):
    """A normal mean that lies at the margin, looked at after every trial."""
    rng = np.random.default_rng(0)
    yield "Baseline's trials", "Trials at most", "False passes", "Ignoring the baseline's error"
    for earlier in (30, 100, 1000, np.inf):
        most = int(min(earlier / FUTILE**2, 4000))
        error = rng.normal(size=repeats) / np.sqrt(earlier)
        total, passed, naive = np.zeros(repeats), np.zeros(repeats, bool), np.zeros(repeats, bool)
        for n in range(1, most + 1):
            total += rng.normal(size=repeats)
            own = -ndtri(0.05 / (LOOKS * np.log(np.e + n))) / np.sqrt(n)
            if n < FIRST_LOOK:
                continue
            passed |= total / n - error > np.hypot(own, 1.96 / np.sqrt(earlier))
            naive |= total / n - error > own
        yield earlier, most, f"{passed.mean():.1%}", f"{naive.mean():.1%}"


def _row(results):
    counts = [sum(r.verdict == v for r in results) for v in ("pass", "regression", "undecided")]
    return *counts, round(np.median([result.trials for result in results]))


def threshold(repeats=100):
    """Each gate has a baseline of its own, of width 0.7 doublings. The margin is one doubling."""
    rng, results = np.random.default_rng(1), defaultdict(list)
    for repeat in range(repeats):
        truth = rng.uniform(4, 7)
        gate = {"baseline": measured(truth, Stop(width=0.7), rng), "margin": 1.0}
        for change in (-1.001, 0, -2) if repeat % 2 == 0 else (-1.001,):
            results[change].append(measured(truth + change, Stop(), rng, **gate).result())
    yield "Change", *HEADER
    for change, own in results.items():
        yield change, *_row(own)


def horizon(splits=1):
    """One of each METR agent's runs of each task against another, with a margin of 0.1 doublings.

    The drop is that of the same run with every task four times as long, which is two doublings.
    """
    rng, results = np.random.default_rng(2), defaultdict(list)
    runs = read_runs(published.folder("metr") / "all_runs.jsonl", skip_incomplete=True, costs=False)
    for agent in runs.agents * splits:
        own, scores, tasks = runs.of(agent), defaultdict(list), {}
        for task, family, minutes, score in zip(
            own.task, own.family, own.minutes, own.score, strict=True
        ):
            scores[task].append(score)
            tasks[task] = {"task_id": task, "task_family": family, "human_minutes": minutes}
        both = {task: rng.permutation(s)[:2].tolist() for task, s in scores.items() if len(s) > 1}
        if agent == "human" or not both:
            continue
        items, new = [tasks[task] for task in both], {task: s[1:] for task, s in both.items()}
        old = [{"task_id": task, "score": s[0]} for task, s in both.items()]
        try:
            study = horizon_study(items, seed=int(rng.integers(2**31)), baseline=old, margin=0.1)
        except InputError:  # the baseline has no horizon
            continue
        results["Itself"].append(play(study, new))
        known = study.design.gate.baseline
        longer = {name: 4 * getattr(known, name) for name in ("value", "low", "high")}
        study = horizon_study(items, baseline=longer | {"luck": known.luck}, margin=0.1)
        results["2 doublings better"].append(play(study, new))
    yield "Baseline", *HEADER
    for name, found in results.items():
        yield name, *_row(found)
