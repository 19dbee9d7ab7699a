"""Comparisons and elicitation on the recorded crossed design: sums of two numbers, four wordings.

python -m benchmarks.wordings [--runs 20] [--quick]
"""

import argparse
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from adaptive import Axis, Stop
from adaptive.subjects import Replay
from adaptive.subjects.replay import RECORDINGS
from adaptive.validity import compare, elicit, run_comparison
from benchmarks.contrasts import publish

TABLE = RECORDINGS / "addition_360m.csv"
WORDINGS = ("calculate", "equals", "what_is", "add_words")
ROWS = {"design": "crossed", "operands": 2}
COLUMNS = {"by": "prompt_variant", "axis": "digits", "where": ROWS}
DIGITS = Axis(name="digits", low=1, high=7, integer=True)


def rows(runs: int) -> Iterator[dict[str, Any]]:
    for pair in combinations(WORDINGS, 2):
        for quantity in ("threshold", "rate"):
            found = compare(TABLE, arms=pair, quantity=quantity, **COLUMNS)
            yield {"table": " - ".join(pair), "quantity": quantity} | found.model_dump(
                include={"difference", "low", "high", "verdict"}
            )
    even = [{"prompt": name, "digits": digits} for name in WORDINGS for digits in range(1, 8)]
    search = elicit(TABLE, usage=even, **COLUMNS)
    for name in ("uniform", "adaptive", "propensity"):
        yield {"winner": search.winner, "quantity": name, **dict(getattr(search, name))}
    arms = {
        name: Replay(table="addition_360m", where=ROWS | {"prompt_variant": name})
        for name in ("calculate", "add_words")
    }
    replays = [
        run_comparison(
            arms, axes=[DIGITS], margin=0.5, stop=Stop(max_trials=2000), seed=seed, concurrency=1
        )
        for seed in range(runs)
    ]
    yield {
        "replayed": " - ".join(arms),
        "runs": runs,
        "different": float(np.mean([one.verdict == "different" for one in replays])),
        "trials": float(np.mean([2 * one.pairs for one in replays])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    publish("wordings", rows(1 if options.quick else options.runs))


if __name__ == "__main__":
    main()
