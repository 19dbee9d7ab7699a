"""The best of eight consecutive SWE-bench submissions, beside other methods.

    python -m benchmarks.selection [--studies N] [--interval design] [--field "no history"]

`--banditeval PYTHON` names the interpreter of an environment that has that package.
"""

import argparse
import json
import math
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adaptive import Axis, Item, Pool, Study, selection_study
from adaptive.kinds.selection.target import Selection
from adaptive.pools.settings import History
from benchmarks.score.suites import cases

COUNT, MARGIN, BUDGETS = 8, 0.02, (400, 800)
NAMES = [f"c{k}" for k in range(COUNT)]


class Field(NamedTuple):
    """The candidates' full runs as (candidates, items), and the agents that came before them."""

    scores: np.ndarray
    families: list
    history: History

    def study(self, stop, seed, interval):
        items = [Item(str(n), {}, family=family) for n, family in enumerate(self.families)]
        return Study(
            [Axis(name="candidate", levels=NAMES, ordered=False)],
            stop,
            seed=seed,
            pool=Pool(items=items, max_uses=COUNT),
            target=Selection(interval=interval, history=self.history, margin=MARGIN),
        )

    def answer(self, trial):
        return float(self.scores[NAMES.index(trial.context["candidate"]), int(trial.item.id)])

    def regret(self, pick):
        means = self.scores.mean(axis=1)
        return float(means.max() - means[pick])


def submissions(window):
    """One of eight windows that do not overlap."""
    known = cases("SWE-bench Verified")
    start = window % (len(known) // COUNT) * COUNT
    first = known[start]
    scores = np.array([case.scores for case in known[start : start + COUNT]])
    return Field(scores, [first.families.get(task) for task in first.recording.runs], first.history)


def _ease(field):
    return np.nanmean(field.history.unpack(field.scores.shape[1])[0], axis=0)


def _equal(field, rng):
    """Each keeps its own pattern, with the fewest changes that give it the median score."""
    scores, wanted = field.scores.copy(), int(np.median(field.scores.sum(axis=1)))
    for row in scores:
        row[np.argsort(-(row + 0.7 * _ease(field) + 0.2 * rng.random(len(row))))] = (
            np.arange(len(row)) < wanted
        )
    return field._replace(scores=scores)


def _ahead(field, rng, order, lead):
    """One candidate also passes the first of its failures in this order, until it leads."""
    scores, chosen = field.scores.copy(), rng.integers(COUNT)
    short = scores.sum(axis=1).max() + round(lead * scores.shape[1]) - scores[chosen].sum()
    scores[chosen, order[scores[chosen, order] == 0][: int(short)]] = 1
    return field._replace(scores=scores)


def _just_ahead(field, rng):
    """The hardest case: every other pick is wrong, and only just."""
    order = np.argsort(-_ease(field) - 0.3 * rng.random(field.scores.shape[1]))
    return _ahead(_equal(field, rng), rng, order, MARGIN + 0.002)


FIELDS = {
    "as they are": lambda field, rng: field,
    "no history": lambda field, rng: field._replace(history=History()),
    "all equal": _equal,
    "the best passes the hardest items": lambda f, rng: _ahead(f, rng, np.argsort(_ease(f)), 0.04),
    "one is 2.2 points above seven equals": _just_ahead,
}


def halving(scores, budget, rng, rounds=None):
    """The pick of successive halving (Karnin et al., 2013). One round gives equal shares."""
    scores, alive, seen = rng.permutation(scores, axis=1), rng.permutation(len(scores)), 0
    rounds = rounds or math.ceil(math.log2(len(scores)))
    for _ in range(rounds):
        seen += budget // rounds // len(alive)
        order = np.argsort(-scores[alive, :seen].sum(axis=1), kind="stable")
        alive = alive[order[: math.ceil(len(alive) / 2)]]
    return alive[0]


def race(field, seed, interval):
    """The study's result, and its picks at the `BUDGETS` and at its stop."""
    study, picks = field.study(None, seed, interval), []
    while trial := study.ask():
        study.tell(trial, field.answer(trial))
        if trial.id in BUDGETS:
            picks.append(study.measure.findings(study.stop).summary.best)
    result = study.result()
    picks += [result.summary.best] * (len(BUDGETS) + 1 - len(picks))
    return result, [NAMES.index(name) for name in picks]


def banditeval(python, fields, budgets):
    given = [
        {"scores": f.scores.tolist(), "budgets": b} for f, b in zip(fields, budgets, strict=True)
    ]
    command = [python, "-P", Path(__file__).with_name("selection_peer.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(given), text=True))


def measure(name, interval, studies, peer):
    """Each other method gets as many trials as the study took."""
    fields, budgets, picks, held = [], [], {interval: []}, 0
    for seed in sorted(range(studies), key=lambda seed: seed % 8):  # a window's prior is reused
        fields.append(field := FIELDS[name](submissions(seed), np.random.default_rng(seed)))
        result, own = race(field, seed, interval)
        truth = dict(zip(NAMES, field.scores.mean(axis=1), strict=True))
        each = result.summary.candidates
        held += all(c.low - 1e-9 <= truth[c.name] <= c.high + 1e-9 for c in each)
        picks[interval].append(own)
        budgets.append([*BUDGETS, result.trials])
    rng, cases = np.random.default_rng(0), list(zip(fields, budgets, strict=True))
    for label, rounds in (("successive halving", None), ("equal shares", 1)):
        picks[label] = [[halving(f.scores, n, rng, rounds) for n in b] for f, b in cases * 20]
    picks |= banditeval(peer, fields, budgets) if peer else {}
    median = np.median(budgets, axis=0)[-1]
    print(f"{name}: median trials {median:,.0f}; all intervals hold in {held} of {studies}")
    for label, rows in picks.items():
        regret = np.array([[fields[n % studies].regret(k) for k in r] for n, r in enumerate(rows)])
        means, right = 100 * regret.mean(axis=0), np.mean(regret[:, -1] <= MARGIN + 1e-9)
        print(f"| {label} | {means[0]:.2f} | {means[1]:.2f} | {right:.0%} |", flush=True)


def speed(interval, candidates=100, items=10_000, trials=1000):
    """Milliseconds of CPU for an ask and a tell."""
    rng = np.random.default_rng(0)
    ease = rng.normal(0, 2, items)

    def agents(count):
        return rng.logistic(size=(count, items)) < ease + rng.normal(0, 0.7, (count, 1))

    history = [
        {"agent": f"a{a}", "task_id": str(n), "score": int(score)}
        for a, row in enumerate(agents(16))
        for n, score in enumerate(row)
    ]
    scores = {f"c{k}": row for k, row in enumerate(agents(candidates))}
    pool = Pool(items=[Item(str(n), {}) for n in range(items)])
    study, times = selection_study(pool, scores, history, interval=interval), []
    for _ in range(trials):
        start = time.process_time()
        trial = study.ask()
        study.tell(trial, scores[trial.context["candidate"]][int(trial.item.id)])
        times.append(1000 * (time.process_time() - start))
    mean, (median, tail) = np.mean(times), np.percentile(times, [50, 95])
    print(f"{interval}: mean {mean:.1f} ms, median {median:.1f}, 95th percentile {tail:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=32)
    parser.add_argument("--interval", nargs="+", default=["design", "model"])
    parser.add_argument("--field", nargs="+", default=list(FIELDS), choices=FIELDS)
    parser.add_argument("--banditeval")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    for interval in arguments.interval:
        if arguments.speed:
            speed(interval)
            continue
        for name in arguments.field:
            measure(name, interval, arguments.studies, arguments.banditeval)


if __name__ == "__main__":
    main()
