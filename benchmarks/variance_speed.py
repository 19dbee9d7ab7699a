"""CPU time of a variance study, beside statsmodels' REML on a table that it can manage.

python -m benchmarks.variance_speed [--quick]
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from adaptive.validity import split_variance


def scores(items: int, prompts: int, judges: int, keep: float) -> dict[str, list[Any]]:
    rng = np.random.default_rng(0)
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


def beside_statsmodels(items: int) -> None:
    import pandas as pd
    from statsmodels.formula.api import mixedlm

    table = scores(items, 4, 1, 0.7)
    terms = {"a": "0 + C(item)", "b": "0 + C(prompt)", "c": "0 + C(item):C(prompt)"}
    frame = pd.DataFrame(table)
    model = mixedlm("score ~ 1", frame, groups="judge", re_formula="0", vc_formula=terms)
    split_variance(table)  # the first call builds the result's schema
    with warnings.catch_warnings(action="ignore"):
        ratio = seconds(model.fit) / seconds(split_variance, table)
    print(f"{items} × 4 × 2, 30% missing: statsmodels takes {ratio:.0f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    shrink = 100 if parser.parse_args().quick else 1
    if shrink == 1:
        beside_statsmodels(100)
    for items, prompts, judges, keep in [
        (5000, 4, 1, 1.0),
        (5000, 4, 1, 0.7),
        (5000, 20, 1, 0.7),
        (1000, 4, 3, 0.7),
    ]:
        table = scores(items // shrink, prompts, judges, keep)
        facets = ["item", "prompt", "judge"][: 2 + (judges > 1)]
        spent = seconds(split_variance, table, facets=facets)
        print(f"{items // shrink} × {prompts} × {judges} × 2, {keep:.0%} kept: {spent:.2f} s")


if __name__ == "__main__":
    main()
