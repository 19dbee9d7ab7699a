"""The selection of `adaptive eval` with several models."""

from adaptive.kinds.benchmark import Benchmark
from adaptive.kinds.selection.study import selection_study
from adaptive.study.study import Study


def study(benchmark: Benchmark) -> Study:
    options = benchmark.accepted(
        "a selection", "candidates", "interval", "predictors", "prefer", "by"
    )
    return selection_study(
        benchmark.items,
        history=benchmark.history,
        stop=benchmark.stop,
        seed=benchmark.seed,
        **options,
        **benchmark.gate,
    )
