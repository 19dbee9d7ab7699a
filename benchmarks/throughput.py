"""Trials a second through the controller and the journal, on a subject that takes no time.

The peer is the disk: bare SQLite making the same two durable commits for each trial.
"""

import argparse
import math
import random
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import adaptive
from adaptive import Axis, Stop, Study


def answer(trial):
    past = math.log2(trial.context["minutes"] / 30)
    return random.Random(trial.seed).random() < 1 / (1 + math.exp(0.6 * past))


async def answer_async(trial):
    return answer(trial)


def engine(trials, subject, journal, strategy="information"):
    axis = Axis(name="minutes", low=0.25, high=4096, scale="log")
    study = Study([axis], Stop(max_trials=trials), strategy=strategy, journal=journal)
    assert adaptive.run_blocking(study, subject, 16).trials == trials


def bare_sqlite(trials, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (body)")
        for _ in range(2 * trials):
            db.execute("INSERT INTO t VALUES (?)", ["x" * 150])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--folder", help="where the journals go; the disk decides much")
    options = parser.parse_args()
    trials = 200 if options.quick else 5000
    engine(50, answer_async, None)  # imports and caches
    cases = {
        "async subject, journal": lambda path: engine(trials, answer_async, path),
        "sync subject, journal": lambda path: engine(trials, answer, path),
        "async subject, no journal": lambda path: engine(trials, answer_async, None),
        "async subject, journal, random": lambda path: engine(trials, answer_async, path, "random"),
        "bare SQLite": lambda path: bare_sqlite(trials, path),
    }
    print("case | trials a second | trials a CPU-second")
    for name, case in cases.items():
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            wall, cpu = time.perf_counter(), time.process_time()
            case(Path(folder) / "run.db")
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{name} | {trials / wall:.0f} | {trials / cpu:.0f}", flush=True)


if __name__ == "__main__":
    main()
