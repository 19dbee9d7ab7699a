"""CPU seconds of a variance study, beside statsmodels' REML on a table that it can manage."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from adaptive.validity import split_variance
from benchmarks.validity.cells import Cell


def scores(items: int, prompts: int, judges: int, keep: float, seed: int) -> dict[str, list[Any]]:
    rng = np.random.default_rng(seed)
    item, prompt, judge, _ = np.indices((items, prompts, judges, 2)).reshape(4, -1)
    y = rng.normal(size=items)[item] + rng.normal(0, 0.5, prompts)[prompt]
    y += rng.normal(0, 0.5, (items, prompts))[item, prompt] + rng.normal(size=len(item))
    kept = rng.random(len(y)) < keep
    columns = {"item": item, "prompt": prompt, "judge": judge, "score": y}
    return {name: column[kept].tolist() for name, column in columns.items()}


def seconds(function: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def alone(items: int, prompts: int, judges: int, keep: float) -> Cell:
    facets = ["item", "prompt", "judge"][: 2 + (judges > 1)]
    return lambda seed: {
        "seconds": seconds(
            split_variance, scores(items, prompts, judges, keep, seed), facets=facets
        )
    }


def beside_statsmodels(seed: int) -> dict[str, float]:
    import pandas as pd
    from statsmodels.formula.api import mixedlm

    table = scores(100, 4, 1, 0.7, seed)
    terms = {"a": "0 + C(item)", "b": "0 + C(prompt)", "c": "0 + C(item):C(prompt)"}
    frame = pd.DataFrame(table)
    model = mixedlm("score ~ 1", frame, groups="judge", re_formula="0", vc_formula=terms)
    with warnings.catch_warnings(action="ignore"):
        return {"seconds": seconds(split_variance, table), "statsmodels": seconds(model.fit)}


CELLS = {
    "5,000 × 4 × 2": alone(5000, 4, 1, 1.0),
    "5,000 × 4 × 2, 30% missing": alone(5000, 4, 1, 0.7),
    "5,000 × 20 × 2, 30% missing": alone(5000, 20, 1, 0.7),
    "1,000 × 4 × 3 judges × 2, 30% missing": alone(1000, 4, 3, 0.7),
    "100 × 4 × 2, 30% missing": beside_statsmodels,
}
