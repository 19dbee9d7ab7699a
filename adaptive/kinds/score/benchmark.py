"""The score study of `adaptive eval`."""

from adaptive.kinds.benchmark import Benchmark
from adaptive.kinds.score.study import score_study
from adaptive.study.study import Study

_DEFAULT_WIDTH = 0.06  # ±3 points: the width aimed for when no stop is given


def study(benchmark: Benchmark) -> Study:
    options = benchmark.accepted(
        "a score", "interval", "predictors", "by", "weight", "group_weights", "focus"
    )
    stop = benchmark.stop_or(_DEFAULT_WIDTH)
    return score_study(
        benchmark.items, benchmark.history, stop, seed=benchmark.seed, **options, **benchmark.gate
    )
