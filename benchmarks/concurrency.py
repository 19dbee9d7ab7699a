"""What 16 trials in flight gain in time, and cost in trials and in bias, beside one at a time.

The statistics come from the real controller on a virtual clock; one pair of runs uses the real one.
"""

import argparse
import asyncio
import math
import random
import time

import numpy as np

import adaptive
from adaptive import Axis, Stop, Study
from benchmarks.virtual_time import run_virtually

SLOPE = 0.6  # of the log odds, for each doubling


async def one_run(seed, concurrency, *, success=1.0, failure=1.0):
    """(trials, error in doublings). A trial takes its mean seconds, give or take half."""
    truth = random.Random(seed).uniform(1, 9)

    async def subject(trial):
        rng = random.Random(trial.seed)
        past = math.log2(trial.context["minutes"]) - truth
        right = rng.random() < 1 / (1 + math.exp(SLOPE * past))
        await asyncio.sleep((success if right else failure) * rng.uniform(0.5, 1.5))
        return right

    axis = Axis(name="minutes", low=0.25, high=4096, scale="log")
    study = Study([axis], Stop(width=1.0, max_trials=2000), seed=seed)
    result = await adaptive.run(study, subject, concurrency)
    error = math.log2(result.threshold) - truth if result.threshold else math.nan
    return result.trials, error


def cell(runs, concurrency, failure):
    """Print one row. Returns its mean trials and virtual seconds."""
    cpu = time.process_time()
    done = [run_virtually(one_run(seed, concurrency, failure=failure)) for seed in range(runs)]
    trials, errors = np.array([figures for figures, _ in done], float).T
    print(
        f"{concurrency} in flight, failures take {failure:g}x: {trials.mean():.0f} trials "
        f"(s.e. {trials.std() / math.sqrt(runs):.0f}), "
        f"bias {np.nanmean(errors):+.3f} (s.e. {np.nanstd(errors) / math.sqrt(runs):.3f}), "
        f"{(time.process_time() - cpu) / trials.sum() * 1e3:.2f} CPU-ms a trial",
        flush=True,
    )
    return trials.mean(), np.mean([seconds for _, seconds in done])


def statistics(runs):
    (trials, seconds), (trials_16, seconds_16) = cell(runs, 1, 1), cell(runs, 16, 1)
    print(f"{seconds / seconds_16:.1f}x faster, for {trials_16 / trials:.2f}x the trials")
    # One at a time, how long a trial takes cannot change the next.
    print(f"{cell(runs, 16, 5)[0] / trials:.2f}x the trials", flush=True)


def real_clock(runs, seconds):
    async def timed(seed, concurrency):
        began = time.perf_counter()
        trials, *_ = await one_run(seed, concurrency, success=seconds, failure=seconds)
        return trials, time.perf_counter() - began

    async def alone():  # these mostly sleep, so they can share the clock
        return await asyncio.gather(*(timed(seed, 1) for seed in range(runs)))

    one = np.mean(asyncio.run(alone()), axis=0)
    many = np.mean([asyncio.run(timed(seed, 16)) for seed in range(runs)], axis=0)
    print(
        f"real clock, {runs} runs, {seconds:g} s a trial: {one[1]:.1f} s and {one[0]:.0f} trials "
        f"alone, {many[1]:.1f} s and {many[0]:.0f} trials at 16: {one[1] / many[1]:.1f}x faster"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--runs", type=int, default=150)
    options = parser.parse_args()
    statistics(2 if options.quick else options.runs)
    real_clock(*((1, 0.005) if options.quick else (10, 0.2)))


if __name__ == "__main__":
    main()
