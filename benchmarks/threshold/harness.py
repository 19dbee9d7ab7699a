"""What the threshold benchmarks share: flags, seeded runs over processes, and tables."""

import argparse
import hashlib
import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np


def parser(description, runs):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--runs", type=int, default=runs, help="runs in each cell")
    made.add_argument("--quick", action="store_const", const=2, dest="runs", help="a smoke run")
    made.add_argument("--jobs", type=int, default=1, help="processes")
    made.add_argument("--out", type=Path, default=Path("out/threshold"))
    made.add_argument("--resume", action="store_true", help="reuse the runs that --out holds")
    return made


def repeat(function, options, runs=None):
    """`function(seed)` for each seed from 0. `function` is a partial, and names the saved runs."""
    name = hashlib.sha256(repr((function.func.__name__, function.args)).encode()).hexdigest()[:12]
    path, runs = options.out / "runs" / f"{name}.json", runs or options.runs
    done = json.loads(path.read_text()) if options.resume and path.exists() else []
    with ProcessPoolExecutor(options.jobs) as pool:
        done += pool.map(function, range(len(done), runs), chunksize=10)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(done))
    return done[:runs]


def mean(values, scale=1.0, digits=1):
    """A mean with its standard error. NaNs are left out."""
    values = np.asarray(values, float)
    values = scale * values[~np.isnan(values)]
    return f"{values.mean():.{digits}f} ± {values.std() / np.sqrt(len(values)):.{digits}f}"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names):
    print()
    row(*names)
    print("|" + "---|" * len(names))
