"""Runs questplus or PsychoPy in their own environment: a JSON job in, a JSON answer out."""

import json
import sys
import time

import numpy as np


def quest_plus(low, high, thresholds, spreads, asymptotes, stimuli):
    """A rising normal curve on the mirrored axis, with free floor and ceiling."""
    from questplus import QuestPlus

    return QuestPlus(
        stim_domain={"intensity": np.linspace(-high, -low, stimuli)},
        param_domain={
            "mean": np.linspace(-high, -low, thresholds),
            "sd": np.geomspace(0.4, 8, spreads),
            "lower_asymptote": asymptotes[0],
            "lapse_rate": asymptotes[1],
        },
        outcome_domain={"response": ["pass", "fail"]},
        func="norm_cdf",
        stim_scale="linear",
    )


def quest_plus_step(quest, answer):
    stimulus = quest.next_stim
    passed = answer(-stimulus["intensity"])
    quest.update(stim=stimulus, outcome={"response": "pass" if passed else "fail"})


def run_quest_plus(job, answer):
    """The posterior mean of the 50% crossing, rather than of the curve's location."""
    from scipy.special import ndtri

    quest = quest_plus(job["low"], job["high"], 43, 8, ([0.01], [0.01, 0.08, 0.16]), 29)
    mean, sd, floor, lapse = np.meshgrid(*quest.param_domain.values(), indexing="ij")
    crossing = -(mean + sd * ndtri((0.5 - floor) / (1 - floor - lapse)))
    for number in range(1, job["marks"][-1] + 1):
        quest_plus_step(quest, answer)
        if number in job["marks"]:
            mass = quest.posterior.transpose(*quest.param_domain).values
            yield float((mass * crossing).sum())


def run_psychopy(job, answer):
    """One up and one down on the mirrored axis; the mean of the reversals after the second."""
    from psychopy.data import StairHandler

    span = job["high"] - job["low"]
    stairs = StairHandler(
        startVal=-(job["low"] + span / 2),
        stepSizes=[span / 4, span / 8, span / 16],
        stepType="lin",
        nUp=1,
        nDown=1,
        nTrials=job["marks"][-1] + 1,
        minVal=-job["high"],
        maxVal=-job["low"],
        autoLog=False,
    )
    for number in range(1, job["marks"][-1] + 1):
        level = next(stairs)
        stairs.addResponse(int(answer(-level)))
        if number in job["marks"]:
            yield -float(np.mean(stairs.reversalIntensities[2:] or [level]))


def errors(job):
    run = {"questplus": run_quest_plus, "psychopy": run_psychopy}[job["peer"]]
    for seed in range(job["runs"]):
        rng = np.random.default_rng([seed, 1])
        truth = rng.uniform(*job["thresholds"])

        def answer(x, rng=rng, truth=truth):
            return rng.random() < np.interp(x - truth, job["distances"], job["success"])

        yield [estimate - truth for estimate in run(job, answer)]


def seconds_a_trial(job):
    quest = quest_plus(-2, 12, 101, 21, ([0.01], np.linspace(0, 0.08, 5)), 61)
    rng, start = np.random.default_rng(0), time.process_time()
    for _ in range(job["trials"]):
        quest_plus_step(quest, lambda x: rng.random() < 1 / (1 + np.exp(0.6 * (x - 5))))
    return (time.process_time() - start) / job["trials"]


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    print(json.dumps(seconds_a_trial(asked) if "trials" in asked else list(errors(asked))))
