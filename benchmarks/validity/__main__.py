"""Prints each figure's mean and standard error, and keeps the runs in out/validity/.

python -m benchmarks.validity [GROUP ...] [--match TEXT] [--runs N] [--quick]
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.validity import (
    attempts,
    comparisons,
    elicitation,
    invariance,
    judges,
    speed,
    variance,
    wordings,
)

# Each group's cells, and the runs of each cell.
GROUPS = {
    "thresholds": (comparisons.THRESHOLDS, 120),
    "rates": (comparisons.RATES, 100),
    "wordings": (wordings.CELLS, 30),
    "elicitation": (elicitation.CELLS, 20),
    "terminal-bench": (attempts.RECORDED, 83),
    "designs": (variance.DESIGNS, 40),
    "shared-errors": (judges.SHARED, 200),
    "invariance": (invariance.CELLS, 200),
    "speed": (speed.CELLS, 3),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    parser.add_argument("--match", default="", help="only the cells whose name holds this")
    parser.add_argument("--runs", type=int, help="runs in each cell")
    parser.add_argument("--quick", action="store_const", const=1, dest="runs", help="a smoke run")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()!r}")
    (out := Path("out/validity")).mkdir(parents=True, exist_ok=True)
    for group in options.groups or GROUPS:
        cells, runs = GROUPS[group]
        for name in (name for name in cells if options.match in name):
            seen = defaultdict(list)
            for seed in range(options.runs or runs):
                for figure, value in cells[name](seed).items():
                    seen[figure].append(float(value))
            stem = re.sub(r"\W+", "-", f"{group} {name}")
            (out / f"{stem}.json").write_text(json.dumps(seen))
            figures = (
                f"{figure} {np.mean(values):.4g} ± {np.std(values) / len(values) ** 0.5:.2g}"
                for figure, values in seen.items()
            )
            print(f"{group} | {name} |", " | ".join(figures), flush=True)


if __name__ == "__main__":
    main()
