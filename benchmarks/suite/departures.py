"""Ways for a new agent to be unlike the earlier ones.

Each of `DEPARTURES` takes one agent's true runs and a generator, and gives the same runs with the
scores of one group turned. Costs stay as they were.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from adaptive.readers import Runs
from adaptive.readers.run_table import encode

Group = Callable[[Runs, np.random.Generator], np.ndarray]  # marks some of the runs


def band(
    runs: Runs, rng: np.random.Generator, *, by: str, low: float = 0.0, high: float = 1.0
) -> np.ndarray:
    """The tasks whose rank by "cost" or "minutes", from 0 to 1, lies between `low` and `high`."""
    task, first = encode(runs.task)
    means = np.bincount(task, getattr(runs, by)) / np.bincount(task)
    rank = (np.lexsort([rng.random(len(first)), means]).argsort() + 0.5) / len(first)
    return ((low <= rank) & (rank <= high))[task]


def longest(runs: Runs, rng: np.random.Generator, *, count: int = 20) -> np.ndarray:
    return band(runs, rng, by="minutes", low=1 - count / len(set(runs.task)))


def family(runs: Runs, rng: np.random.Generator, *, most: float = 0.2) -> np.ndarray:
    """A random family among those with at most this share of the runs, by its size."""
    codes, _ = encode(runs.family)
    sizes = np.bincount(codes)
    return codes == rng.choice(codes[sizes[codes] <= max(most * len(codes), sizes.min())])


def turned(runs: Runs, rng: np.random.Generator, *, group: Group, score: float) -> Runs:
    return replace(runs, score=np.where(group(runs, rng), score, runs.score))


GROUPS: dict[str, Group] = {
    "costliest-eighth": partial(band, by="cost", low=7 / 8),
    "20-longest": longest,
    "longest-15%": partial(band, by="minutes", low=0.85),
    "long-band": partial(band, by="minutes", low=0.7, high=0.85),
    "cost-band": partial(band, by="cost", low=0.55, high=0.7),
    "shortest-tenth": partial(band, by="minutes", high=0.1),
    "family": family,
}
DEPARTURES = {
    f"{verb}-{name}": partial(turned, group=group, score=score)
    for name, group in GROUPS.items()
    for verb, score in (("passes", 1.0), ("fails", 0.0))
}
