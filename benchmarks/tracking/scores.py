"""Gates on a score: real agents against themselves and each other, and a chain of checkpoints."""

from functools import cache

import numpy as np
from scipy.special import expit, logit

from adaptive import Stop, score_study
from adaptive.readers import load_runs
from benchmarks import published

HEADER = "Gates", "Pass", "Regression", "Median runs"


@cache
def agents(folder):
    """Each agent's runs of each task, for the agents that ran them all."""
    runs, found = load_runs(published.folder(folder) / "runs.csv.gz", keep="scored"), {}
    for agent, task, score in zip(runs.agent, runs.task, runs.score.tolist(), strict=True):
        found.setdefault(agent, {}).setdefault(task, []).append(score)
    return [own for own in found.values() if len(own) == len(set(runs.task))]


def mean(runs):
    return np.mean([np.mean(own) for own in runs.values()])


def play(study, runs):
    left = {task: iter(own) for task, own in runs.items()}
    while trial := study.ask():
        study.tell(trial, next(left[trial.item.id]))
    return study.result()


def gate(old, new, rng, **arguments):
    items = [{"task_id": task, "runs": len(own)} for task, own in new.items()]
    rows = [{"task_id": task, "score": score} for task, own in old.items() for score in own]
    return play(score_study(items, seed=int(rng.integers(2**31)), baseline=rows, **arguments), new)


def row(found):
    verdicts = [result.verdict for result in found]
    runs = round(np.median([result.trials for result in found]))
    return len(found), verdicts.count("pass"), verdicts.count("regression"), runs


def halves():
    """Each Terminal-Bench agent's runs, split in two."""
    rng = np.random.default_rng(0)
    yield "Runs a task", "Margin", *HEADER
    for most, margin in ((1, 0.03), (2, 0.03), (1, 0.15)):
        found = []
        for runs in agents("terminal-bench"):
            sizes = {task: min(most, len(own) // 2) for task, own in runs.items() if len(own) > 1}
            old = {task: runs[task][:size] for task, size in sizes.items()}
            new = {task: runs[task][-size:] for task, size in sizes.items()}
            found.append(gate(old, new, rng, margin=margin))
        yield most, margin, *row(found)


def drops(repeats=200):
    """One run of a Terminal-Bench agent, against one of an agent that is 20 to 30 points better."""
    rng, known = np.random.default_rng(1), [(r, mean(r)) for r in agents("terminal-bench")]
    pairs = [(old, new) for old, a in known for new, b in known if 0.2 <= a - b <= 0.3]
    found = []
    for pick in rng.choice(len(pairs), repeats):
        old, new = ({task: [rng.choice(own)] for task, own in runs.items()} for runs in pairs[pick])
        found.append(gate(old, new, rng, margin=0.03))
    yield HEADER
    yield row(found)


def deterministic(repeats=30):
    """A SWE-bench agent that gains 15 of the 500 tasks and loses some. The margin is 3 points."""
    rng, able = np.random.default_rng(3), [r for r in agents("swe-bench") if mean(r) > 0.3]
    yield "Tasks lost", *HEADER
    for lost in (15, 31, 80):
        found = []
        for old in (able[pick] for pick in rng.choice(len(able), repeats)):
            new = dict(old)
            for score, count in ((1.0, lost), (0.0, 15)):
                tasks = [task for task in old if old[task] == [score]]
                new |= {task: [1 - score] for task in rng.choice(tasks, count, replace=False)}
            found.append(gate(old, new, rng, margin=0.03, deterministic=True))
        yield lost, *row(found)


def chain(repeats=8):
    """Ten checkpoints on SWE-bench's tasks, each gated on the last that was not a regression.

    The first is measured to a width of 10 points. The sixth loses 20 points, and the others are
    equal. Two runs disagree on about 17% of the tasks, and the margin is 10 points.
    """
    rng, known = np.random.default_rng(4), agents("swe-bench")
    tasks = list(known[0])
    ease = logit(np.clip([np.mean([runs[task] for runs in known]) for task in tasks], 0.01, 0.99))
    good, items, found = expit(2.2 * ease), [{"task_id": task} for task in tasks], {}

    def checkpoint(chances, **arguments):
        study = score_study(items, seed=int(rng.integers(2**31)), **arguments)
        scores = rng.random(len(tasks)) < chances
        return study, play(study, {task: [float(s)] for task, s in zip(tasks, scores, strict=True)})

    for _ in range(repeats):
        baseline, first = checkpoint(good, stop=Stop(width=0.1))
        for number in range(2, 11):
            change = -0.2 * (number == 6)
            chances = good * (1 + change / good.mean())
            study, result = checkpoint(chances, baseline=baseline, margin=0.1)
            name = "6, the drop" if change else "2 to 5" if number < 6 else "7 to 10"
            found.setdefault(name, []).append(result)
            baseline = baseline if result.verdict == "regression" else study
    yield "Checkpoints", *HEADER
    yield 1, "", "", "", first.trials
    for name, own in found.items():
        yield name, *row(own)
