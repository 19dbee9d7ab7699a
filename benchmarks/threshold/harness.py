"""What the threshold benchmarks share: flags, seeded runs over processes, and tables."""

import argparse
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
    return made


def repeat(function, options, runs=None):
    """`function(seed)` for each seed from 0."""
    seeds = range(runs or options.runs)
    if options.jobs == 1:
        return [function(seed) for seed in seeds]
    with ProcessPoolExecutor(options.jobs) as pool:
        return list(pool.map(function, seeds, chunksize=10))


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


def save(options, name, document):
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / f"{name}.json").write_text(json.dumps(document))
