"""Error and width on real agents, as they are and made hard."""

from dataclasses import replace

import numpy as np

from adaptive import Stop
from adaptive.pools.settings import History
from benchmarks.score.departures import (
    DEPARTURES,
    GROUPS,
    Items,
    at_random,
    lognormal_costs,
    unchanged,
)
from benchmarks.score.suites import SUITES, RecordedScores, cases

SWE = "SWE-bench Verified"
COLUMNS = "Studies", "Trials", "Error", "Bias", "Efficiency", "By width", "Warned"


def header(*columns):
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def subset_variance(scores, trials):
    """The mean squared error of a random subset's mean, with the finite-population correction."""
    return scores.var(ddof=1) / trials * (1 - trials / len(scores))


def departing(departure, deviation=0):
    """A change of a case with one run of each item. Each history has its costs, of mean 1."""

    def change(case, rng):
        tasks = list(case.recording.runs)
        costs = lognormal_costs(len(tasks), deviation, seed=len(case.history.agents))
        costs /= costs.mean()
        ease = np.nanmean(case.history.unpack(len(tasks))[0], axis=0)
        families = np.array([case.families.get(task, "") for task in tasks])
        scores = departure(case.scores, Items(ease, costs, families), rng)
        runs = zip(tasks, scores.tolist(), costs.tolist(), strict=True)
        return replace(
            case,
            recording=RecordedScores({task: [(score, cost)] for task, score, cost in runs}),
            history=case.history.model_copy(update={"costs": tuple(costs.tolist())}),
        )

    return change


def _few_items(case, rng):
    """25 of the items, with their history."""
    kept = np.sort(rng.choice(len(case.scores), 25, replace=False))
    scores, runs = case.history.unpack(len(case.scores))
    history = History.pack(list(case.history.agents), scores[:, kept], runs[:, kept], None)
    recorded = list(case.recording.runs.items())
    return replace(case, recording=RecordedScores(dict(recorded[i] for i in kept)), history=history)


def _sparse(case, rng):
    scores, runs = case.history.unpack(len(case.scores))
    runs *= np.random.default_rng(0).random(runs.shape) < 0.1
    return replace(case, history=History.pack(list(case.history.agents), scores, runs, None))


CHANGES = {
    "as it is": lambda case, rng: case,
    "as it is, log costs ± 2": departing(unchanged, 2),
    "no history": lambda case, rng: replace(case, history=History()),
    "90% of the history missing": _sparse,
    "a score near 2%": departing(at_random(0.965, 0)),
    "a score near 98%": departing(at_random(0.95, 1)),
    "25 items": _few_items,
    **{name: departing(*each) for name, each in (DEPARTURES | GROUPS).items()},
}


def measure(suite, change, interval, stop, studies, in_flight=1, seed=0):
    """The cells of `COLUMNS`, over about so many studies."""
    rng, found = np.random.default_rng(seed), []
    for original in cases(suite):
        for _ in range(max(1, round(studies / len(cases(suite))))):
            case = CHANGES[change](original, rng)
            study = case.study(stop, int(rng.integers(2**31)), interval)
            result, truth = case.recording.play(study, in_flight), case.recording.score
            found.append(
                (
                    result.trials,
                    result.value - truth,
                    subset_variance(case.scores, max(result.cost or result.trials, 1)),
                    result.width,
                    not all(check.ok for check in result.health),
                )
            )
    trials, error, subset, width, warned = np.array(found).T
    return (
        len(found),
        f"{trials.mean():.0f}",
        f"{100 * np.sqrt(np.mean(error**2)):.1f}",
        f"{100 * error.mean():+.1f}",
        f"{subset.mean() / np.mean(error**2):.2f}×",
        f"{(2 * 1.96 * np.sqrt(subset).mean() / width.mean()) ** 2:.2f}×",
        f"{warned.mean():.0%}",
    )


def benchmarks(scale):
    header("Benchmark", "Interval", *COLUMNS)
    for suite in SUITES:
        for interval in ("design", "model"):
            studies = {"design": 256, "model": 128}[interval] if suite == SWE else 40
            stop = Stop(max_trials=50)
            row(suite, interval, *measure(suite, "as it is", interval, stop, scale * studies))


BUDGET, WIDTH = Stop(max_cost=50), Stop(width=0.2)


def _table(scale, rows):
    header("Subject", "Stop", "Interval", *COLUMNS)
    for change, stop, interval, studies in rows:
        limits = {"width": stop.width, "budget": stop.max_cost, "trials": stop.max_trials}
        ends = next(f"{name} {limit:g}" for name, limit in limits.items() if limit)
        in_flight = 8 if stop.width else 1
        figures = measure(SWE, change, interval, stop, scale * studies, in_flight)
        row(change, ends, interval, *figures)


def departures(scale):
    names = GROUPS | DEPARTURES
    _table(scale, [(name, stop, "design", 128) for name in names for stop in (BUDGET, WIDTH)])


def model_departures(scale):
    _table(scale, [(name, BUDGET, "model", 64) for name in DEPARTURES])


def hard_cases(scale):
    fifty = Stop(max_trials=50)
    _table(
        scale,
        (
            ("as it is", WIDTH, "design", 128),
            ("as it is", Stop(width=0.14), "model", 64),
            ("as it is, log costs ± 2", BUDGET, "design", 128),
            ("no history", fifty, "design", 128),
            ("90% of the history missing", fifty, "design", 128),
            ("25 items", Stop(max_trials=12), "design", 128),
            ("a score near 2%", fifty, "design", 128),
            ("a score near 98%", fifty, "design", 128),
        ),
    )
