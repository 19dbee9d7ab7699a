"""CPU time for an ask and a tell, beside AEPsych's; and a large study's time and memory."""

import json
import resource
import subprocess
import sys
import time

import numpy as np

from adaptive import Stop
from benchmarks.surface.runs import context, new_study, play
from benchmarks.surface.truths import TRUTHS


def timed(study, truth, rng, trials):
    seconds = []
    for _ in range(trials):
        began = time.process_time()
        play(study, truth, rng, 1)
        seconds.append(time.process_time() - began)
    return np.array(seconds)


def main(quick, python):
    truth, rng = TRUTHS["plane-2"], np.random.default_rng(0)
    study = new_study(truth, Stop(), 0)
    play(study, truth, rng, 200)
    ours = timed(study, truth, rng, 60).mean()  # long enough to include full fits
    print(f"two axes, from trial 200: {1000 * ours:.1f} ms for an ask and a tell")
    if python and not quick:
        command = [python, "-m", "benchmarks.surface.aepsych_driver", "speed"]
        reply = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        for settings, seconds in json.loads(reply).items():
            print(f"AEPsych, {settings} search: {seconds:.2f} s, {seconds / ours:.0f} times ours")

    truth, count = TRUTHS["peaked-6"], 300 if quick else 2000
    study = new_study(truth, Stop(width=0.001), 0)  # a width makes each ask check the stop too
    for point in rng.random((count - 250, 6)):
        study.add(context(point), bool(rng.random() < truth.p(*point)))
    seconds = timed(study, truth, rng, 10 if quick else 250)
    unit = 1 if sys.platform == "darwin" else 1024
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    print(
        f"six axes, up to trial {len(study.records):,}: mean {1000 * seconds.mean():.0f} ms, first "
        f"{1000 * seconds[0]:.0f} ms (as after a resume), slowest later "
        f"{1000 * seconds[1:].max():.0f} ms; "
        f"peak memory {megabytes:.0f} MB"
    )
