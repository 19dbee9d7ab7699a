"""Whether the designs that a pilot's variance components suggest reach their target."""

import numpy as np

from adaptive.validity import split_variance
from benchmarks.validity.cells import Cell, table


def designs(prompts: int) -> Cell:
    """How often the designs from a pilot truly reach a standard error of 0.15, and their cost."""
    truth, prices = np.array([1.0, 0.16, 0.25, 0.64]), {"item": 2, "prompt": 50, "sample": 1}

    def run(seed: int) -> dict[str, float]:
        rng = np.random.default_rng(seed)
        shapes = [(50, 1, 1), (1, prompts, 1), (50, prompts, 1), (50, prompts, 2)]
        y = sum(rng.normal(0, v**0.5, shape) for v, shape in zip(truth, shapes, strict=True))
        item, prompt, _ = np.indices(shapes[-1]).reshape(3, -1)
        rows = table(item=item, prompt=prompt, score=np.ravel(y))
        found, seen = split_variance(rows, prices=prices, target={"standard_error": 0.15}), {}
        for name in ("cheapest", "assured"):
            sizes = getattr(found.decision, name)
            i, p, s = sizes.levels.values()
            error = float(truth @ (1 / np.array([i, p, i * p, i * p * s]))) ** 0.5
            seen[f"{name} reaches"], seen[f"{name} cost"] = error <= 0.15, sizes.cost
        return seen

    return run


DESIGNS = {"a pilot of 50 × 4 × 2": designs(4), "a pilot of 50 × 12 × 2": designs(12)}
