"""Finds the published runs, which are not in the repository."""

import csv
import os
from collections import defaultdict
from functools import cache
from pathlib import Path

DATA = Path(os.environ.get("ADAPTIVE_DATA", Path(__file__).parents[2] / "shared" / "data"))


class MissingData(FileNotFoundError):
    """A benchmark needs published runs that are not on this machine."""


def folder(name):
    if not (DATA / name).is_dir():
        raise MissingData(f"there is no {DATA / name}: set ADAPTIVE_DATA to the published runs")
    return DATA / name


@cache
def babilong():
    """For each model and task, the right answers and the trials at each length, shortest first.

    The counts are from the raw outputs of Kuratov and others (2024).
    """
    curves = defaultdict(dict)
    with (folder("babilong") / "counts.csv").open(newline="") as file:
        for row in sorted(csv.DictReader(file), key=lambda row: int(row["context_tokens"])):
            counts = int(row["correct"]), int(row["trials"])
            curves[row["agent"], row["task_family"]][int(row["context_tokens"])] = counts
    return dict(sorted(curves.items()))
