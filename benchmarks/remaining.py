"""How often the 80% ranges of what remains, and of a plan, hold what the study then took.

python -m benchmarks.remaining [--data FOLDER] [--kind NAME ...] [--studies N]

Each study runs to its width, and the forecast is made from its first trials. FOLDER holds
cyber-horizons/ and swe-bench/. Without it, only the simulated subjects run.
"""

import argparse
import sys
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy.special import expit

from adaptive import Axis, Item, Outcome, Pool, Stop, Study, plan, remaining
from adaptive.kinds.judge.target import TRUTH
from adaptive.kinds.simulated import SimulatedSubject
from adaptive.readers import load_runs, read_release_dates, read_runs
from adaptive.simulate.endings import simulate
from adaptive.simulate.recording import Recording
from adaptive.simulate.replays import earlier_runs
from adaptive.simulate.runner import drive
from adaptive.study.copies import copy_of

X = Axis(name="x", low=1, high=1024, scale="log")
Y = Axis(name="y", low=0, high=1)
ARM = Axis(name="arm", levels=("a", "b"))
REPLIES = Pool(items=[Item(str(n), {TRUTH.name: n % 2}) for n in range(2000)], max_uses=1)
PROMPT = Axis(name="arm", levels=tuple("abcd"), ordered=False)
CONTRAST = {"kind": "contrast", "by": "arm"}
ELICIT = {"kind": "elicitation", "by": "arm", "bands": 4}
MOST_TRIALS = 800
BUDGETS = {"elicitation": 300}

# How a study is set up, and the width at which it stops.
SIMULATED = {
    "threshold": (partial(Study, [X]), 1.4),
    "surface": (partial(Study, [X, Y], target="threshold"), 1.6),
    "forecast": (partial(Study, [X], target={"kind": "forecast", "at": {"x": 2048}}), 0.1),
    "contrast": (partial(Study, [X, ARM], target=CONTRAST), 2.2),
    "rates": (partial(Study, [X, ARM], target={**CONTRAST, "quantity": "rate"}), 0.4),
    "elicitation": (partial(Study, [Y, PROMPT], target=ELICIT), 0.3),
    "judge": (partial(Study, [TRUTH], target="judge", pool=REPLIES), 0.15),
}


def subject(rng):
    """A logistic or skewed curve with a lapse, or a judge. Noisy costs grow with the axis."""
    centre, slope, lapse = rng.uniform(3, 7), rng.uniform(0.55, 1.6), rng.uniform(0, 0.04)
    link = expit if rng.random() < 0.5 else lambda odds: 0.5 ** np.exp(-0.72 * odds)  # Weibull
    shift, errors = rng.normal(0, 0.5), rng.uniform(0.05, 0.25, 2)

    def answer(trial):
        at = trial.context
        if TRUTH.name in at:
            chance = abs(at[TRUTH.name] - errors[int(at[TRUTH.name])])
        else:
            past = (
                np.log2(at.get("x", 32)) - centre + at.get("y", 0) + shift * (at.get("arm") == "b")
            )
            chance = (1 - lapse) * link(-slope * past)
        cost = at.get("x", 1) ** 0.7 * rng.lognormal(0, 0.5)
        return Outcome(score=float(rng.random() < chance), cost=cost)

    return answer


def simulated(kind):
    make, width = SIMULATED[kind]
    for seed in range(10**6):
        stop = Stop(width=width, max_cost=BUDGETS.get(kind))
        yield make(stop=stop, seed=seed), subject(np.random.default_rng(seed))


def recorded(kind, data):
    """The later agents in turn, each with those released before it as its history."""
    if kind == "horizon":
        runs = read_runs(data / "cyber-horizons/runs_human.csv")
        dates, width = read_release_dates(data / "cyber-horizons/published_human.csv"), 2.0
    else:
        runs = load_runs(data / "swe-bench/runs.csv.gz", keep="scored")
        dates, width = read_release_dates(data / "swe-bench/agents.csv"), 0.14
    agents = sorted(set(runs.agents) & set(dates), key=lambda agent: (dates[agent], agent))
    for seed, agent in enumerate(cycle(agents[len(agents) // 2 :][::-1])):
        recording = Recording(runs.of(agent), kind)
        design = recording.study(earlier_runs(runs, dates, agent)).design
        yield copy_of(design, Stop(width=width), seed), recording.subject(seed)


def places(found, trials, cost):
    """For the trials and the cost: −1, 0 or 1 for below, in or above the range, and the ratios."""
    for figure, truth in ((found.trials, trials), (found.cost, cost)):
        if figure is None:
            yield np.nan, np.nan, np.nan
        else:
            side = int(truth > figure.high * (1 + 1e-9)) - int(truth < figure.low * (1 - 1e-9))
            yield side, truth / max(figure.median, 1e-9), figure.high / max(figure.low, 1)


def finish(study, answer):
    """The trials and cost that the study goes on to take. A very long one is extrapolated."""
    outcomes = {}

    def score(trial):
        return outcomes.setdefault(trial.id, answer(trial)).score

    return simulate(study, SimulatedSubject(score), lambda t: outcomes[t.id].cost, MOST_TRIALS)[:2]


def checks(cases, planned):
    """For each study that is still running at its forecast: the `places`, and the CPU seconds."""
    rng = np.random.default_rng(0)
    for study, answer in cases:
        if not planned and drive(study, answer, most=rng.integers(20, 50)):
            continue
        began = time.process_time()
        forecast = plan(study, repeats=9)[0] if planned else remaining(study)
        seconds, used = time.process_time() - began, finish(study, answer)
        print(f"{forecast}; it took {used}", file=sys.stderr, flush=True)
        yield list(places(forecast, *used)), seconds


def summary(rows):
    found, seconds = zip(*rows, strict=True)
    cells = [len(found)]
    for side, ratio, span in np.transpose(found, (1, 2, 0)):
        cells.append(
            "–"
            if np.isnan(side).all()
            else f"{np.mean(side == 0):.0%} ({np.mean(side < 0):.0%}, {np.mean(side > 0):.0%}); "
            f"{np.median(ratio):.2f}; {np.median(span):.1f}×"
        )
    return [*cells, f"{np.median(seconds):.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--kind", nargs="+", choices=[*SIMULATED, "score", "horizon"])
    parser.add_argument("--studies", type=int, default=30)
    parser.add_argument("--plan", action="store_true", help="plan a score or horizon instead")
    options = parser.parse_args()
    real = ["score", "horizon"] if options.data else []
    print("Held (below, above); truth over median; high over low.\n")
    print("| Kind | Studies | Trials | Cost | CPU seconds |\n|---|---|---|---|---|")
    for kind in options.kind or (real if options.plan else [*SIMULATED, *real]):
        cases = simulated(kind) if kind in SIMULATED else recorded(kind, options.data)
        cells = summary(islice(checks(cases, options.plan), options.studies))
        print(f"| {kind} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
