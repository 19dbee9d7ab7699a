"""Coverage of the validity tools' intervals, and their false discoveries, by simulation.

python -m benchmarks.validity [variance|detection|judge|invariance ...] [--runs N] [--quick]
"""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from adaptive import Axis, Stop, Study
from adaptive.validity import check_invariance, check_judge, measure_detection, split_variance

Rng = np.random.Generator
Run = Callable[[Rng], dict[str, float]]


def covers(bounds: Any, truth: float) -> bool:
    low = -math.inf if bounds.low is None else bounds.low
    return bool(low <= truth <= (math.inf if bounds.high is None else bounds.high))


def table(**columns: Any) -> dict[str, list[Any]]:
    return {name: np.asarray(column).tolist() for name, column in columns.items()}


def binary_components(mean: float, spreads: tuple[float, float, float]) -> list[float]:
    """The exact components of pass-or-fail scores with normal effects on the log odds."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    weights /= weights.sum()
    a, b, c = np.ix_(*(spread * nodes for spread in spreads))
    p = expit(mean + a + b + c)
    cells, grand = p @ weights, weights @ (p @ weights) @ weights
    item, prompt = (weights @ (side - grand) ** 2 for side in (cells @ weights, weights @ cells))
    between = weights @ ((p - grand) ** 2 @ weights) @ weights
    return [item, prompt, between - item - prompt, grand * (1 - grand) - between]


def variance(items: int, prompts: int, keep: float = 1.0, logit: float | None = None) -> Run:
    spreads = (1.0, 0.4, 0.5) if logit is None else (2.0, 0.5, 1.0)
    truth = [*np.square(spreads), 0.64] if logit is None else binary_components(logit, spreads)

    def run(rng: Rng) -> dict[str, float]:
        item, prompt, _ = np.indices((items, prompts, 2)).reshape(3, -1)
        y = rng.normal(0, spreads[0], items)[item] + rng.normal(0, spreads[1], prompts)[prompt]
        y += rng.normal(0, spreads[2], (items, prompts))[item, prompt]
        if logit is None:
            y += rng.normal(0, 0.8, len(y))
        else:
            y = 1.0 * (rng.random(len(y)) < expit(logit + y))
        kept = rng.random(len(y)) < keep
        found = split_variance(table(item=item[kept], prompt=prompt[kept], score=y[kept]))
        seen = dict(
            zip(found.components, map(covers, found.components.values(), truth), strict=True)
        )
        seen["self-consistency"] = covers(found.self_consistency, 1 - truth[3] / sum(truth))
        counts = np.zeros((items, prompts))
        np.add.at(counts, (item[kept], prompt[kept]), 1)
        counts = counts[counts.any(axis=1)]
        rows = counts.sum(axis=1)
        error = np.mean(truth[2] * (counts**2).sum(axis=1) / rows**2 + truth[3] / rows)
        return seen | {"G": covers(found.generalizability, truth[0] / (truth[0] + error))}

    return run


def nested(rng: Rng) -> dict[str, float]:
    family = np.repeat(np.arange(12), rng.integers(1, 12, 12))
    item = np.repeat(np.arange(len(family)), rng.integers(1, 5, len(family)))
    y = rng.normal(0, 0.7, 12)[family[item]] + rng.normal(0, 1, len(family))[item]
    rows = table(family=family[item], item=item, score=y + rng.normal(0, 0.8, len(item)))
    parts = split_variance(rows, facets=["item", "family"]).components
    truth = {"item": 1.0, "family": 0.49, "residual": 0.64}
    return {name: covers(parts[name], value) for name, value in truth.items()}


def detection(items: int, d: float, c: float, repeats: int = 1) -> Run:
    def run(rng: Rng) -> dict[str, float]:
        item = np.repeat(np.arange(2 * items), repeats)
        signal, x = item % 2, rng.uniform(-1, 1, 2 * items)[item]
        # Half of the unit variance of the evidence belongs to the item.
        noise = (rng.normal(size=2 * items)[item] + rng.normal(size=len(item))) / math.sqrt(2)
        rows = table(item=item, answerable=signal, x=x, answered=(signal - 0.5) * d + noise > c)
        found = measure_detection(rows, axis="x")
        seen = {"d′": covers(found.overall.sensitivity, d), "c": covers(found.overall.criterion, c)}
        if found.sensitivity_slope:
            seen["slope of d′"] = covers(found.sensitivity_slope, 0)
        return seen

    return run


def judge(false_pass: Callable[[Any], Any], false_fail: float, replies: int) -> Run:
    def judged(rng: Rng, x: Any) -> tuple[Any, Any]:
        truth = rng.random(np.shape(x)) < expit(10 - x)
        return truth, rng.random(np.shape(x)) < np.where(truth, 1 - false_fail, false_pass(x))

    def run(rng: Rng) -> dict[str, float]:
        axis, stop = Axis(name="x", low=0, high=20), Stop(width=1.0, max_trials=600)
        study = Study([axis], stop, seed=int(rng.integers(2**31)))
        while (trial := study.ask()) is not None:
            study.tell(trial, bool(judged(rng, float(trial.context["x"]))[1]))
        x = rng.uniform(6, 14, replies)
        truth, verdict = judged(rng, x)
        found = check_judge(table(x=x, truth=truth, verdict=verdict), study=study)
        seen = {"as judged": covers(found.judged, 10), "corrected": covers(found.corrected, 10)}
        seen["false-fail rate"] = covers(found.false_fail.rate, false_fail)
        if (bounds := found.corrected) and bounds.low is not None and bounds.high is not None:
            seen["width, if closed"] = bounds.high - bounds.low
        return seen | {"closed": "width, if closed" in seen}

    return run


def invariance(others: int, runs: int, reference_runs: int, quirk: float, odd: int) -> Run:
    def run(rng: Rng) -> dict[str, float]:
        counts = np.tile([reference_runs, *[runs] * others], 60)
        item, subject = np.repeat(np.indices((60, others + 1)).reshape(2, -1), counts, axis=1)
        x, shift = rng.uniform(-2, 2, 60), 2.5 * (np.arange(60) < odd)
        eta = rng.normal(0, 1, 60)[item] + np.linspace(0.8, -0.8, others + 1)[subject]
        eta -= np.where(subject, 0.9, 0.4) * x[item]
        eta += (subject > 0) * (shift[item] + rng.normal(0, quirk, (60, others + 1))[item, subject])
        score = rng.random(len(eta)) < expit(eta)
        rows = table(subject=subject, item=item, family=item % 15, x=x[item], score=score)
        found = check_invariance(rows, reference="0", axis="x")
        seen = {
            "effects covered": np.mean([covers(d.effect, shift[int(d.name)]) for d in found.items])
        }
        for name, entries in (("items", found.items), ("families", found.families)):
            false = [int(entry.name) >= odd for entry in entries if entry.flagged]
            seen[f"false discoveries, {name}"] = np.mean(false or [0])
        flagged = sum(entry.flagged and int(entry.name) < odd for entry in found.items)
        return seen | ({"power": flagged / odd} if odd else {})

    return run


def cells() -> Iterator[tuple[str, str, Run]]:
    yield "variance", "normal, 50 × 4 × 2", variance(50, 4)
    yield "variance", "normal, 10 × 3 × 2", variance(10, 3)
    yield "variance", "normal, 50 × 4 × 2, 40% missing", variance(50, 4, keep=0.6)
    yield "variance", "normal, nested and unbalanced", nested
    yield "variance", "pass or fail, 100 × 4 × 2, 50% pass", variance(100, 4, logit=0.0)
    yield "variance", "pass or fail, 100 × 4 × 2, 88% pass", variance(100, 4, logit=3.2)
    yield "variance", "pass or fail, 100 × 4 × 2, 40% missing", variance(100, 4, 0.6, 0.0)
    yield "detection", "100 + 100 trials, d′ 1, c 0", detection(100, 1.0, 0.0)
    yield "detection", "20 + 20 trials, d′ 1.5, c −0.5", detection(20, 1.5, -0.5)
    yield "detection", "30 + 30 trials, d′ 4, c 0", detection(30, 4.0, 0.0)
    yield "detection", "30 + 30 items × 8 repeats", detection(30, 1.0, 0.3, repeats=8)
    yield "judge", "passes 25%, fails 3%, 200 replies", judge(lambda x: 0.25, 0.03, 200)
    yield "judge", "passes 5%, fails 5%, 60 replies", judge(lambda x: 0.05, 0.05, 60)
    rising = judge(lambda x: 0.4 * ndtr((x - 11) / 3), 0.03, 300)
    yield "judge", "passes more of the harder, 300 replies", rising
    yield "invariance", "1 against 1, 20 runs, none odd", invariance(1, 20, 20, 0.0, 0)
    yield "invariance", "1 against 1, 20 runs, 6 odd", invariance(1, 20, 20, 0.0, 6)
    yield "invariance", "8 with quirks against 3 runs, none odd", invariance(8, 8, 3, 1.0, 0)
    yield "invariance", "8 with quirks against 20 runs, 6 odd", invariance(8, 8, 20, 1.0, 6)
    yield (
        "invariance",
        "4 with strong quirks against 30 runs, none odd",
        invariance(4, 30, 30, 1.5, 0),
    )


def simulate(run: Run, runs: int, seed: int) -> dict[str, float]:
    """The mean of each figure over the runs that have it."""
    rng, seen = np.random.default_rng(seed), defaultdict(list)
    for _ in range(runs):
        for name, value in run(rng).items():
            seen[name].append(value)
    return {name: float(np.mean(values)) for name, values in seen.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    results = {}
    for seed, (tool, name, run) in enumerate(cells()):
        if tool in (options.tools or [tool]):
            figures = simulate(run, 2 if options.quick else options.runs, seed)
            results[f"{tool}: {name}"] = figures
            print(
                f"{tool}: {name}:",
                ", ".join(f"{k} {v:.3f}" for k, v in figures.items()),
                flush=True,
            )
    Path("out").mkdir(exist_ok=True)
    Path("out/validity.json").write_text(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
