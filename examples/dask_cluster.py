"""Run trials on a Dask cluster, and kill a worker mid-run. Needs the `dask` extra."""

import math
import os
import random
import signal
import tempfile
import time
from pathlib import Path

from distributed import LocalCluster

import adaptive
from adaptive import Axis, Outcome, Stop, Study


def agent(trial):
    """Stands in for a real agent. It succeeds half the time on tasks of 30 minutes."""
    time.sleep(0.05)
    chance = 1 / (1 + math.exp(math.log2(trial.context["minutes"] / 30)))
    return Outcome(score=random.Random(trial.seed).random() < chance, cost=1, data=os.getpid())


def kill_a_worker(trial, outcome):
    if trial.id == 20:
        print(f"killing the worker with process id {outcome.data}")
        os.kill(outcome.data, signal.SIGKILL)


def main():
    minutes = Axis(name="minutes", low=1, high=1000, scale="log")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=4, **loopback) as cluster,
        tempfile.TemporaryDirectory() as folder,
    ):
        study = Study([minutes], Stop(width=1, max_trials=400), journal=Path(folder) / "run.db")
        result = adaptive.run_blocking(
            study, agent, concurrency=8, executor=cluster.scheduler_address, on_trial=kill_a_worker
        )
    told = sorted(record.trial.id for record in study.records)
    assert told == list(range(result.trials)), "each trial has exactly one outcome"
    print(f"{result.threshold:.0f} minutes ({result.low:.0f} to {result.high:.0f})")
    print(f"stopped on {result.stop_reason} after {result.trials} trials, none lost or doubled")


if __name__ == "__main__":
    main()
