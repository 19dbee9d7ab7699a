"""The horizon study of `adaptive eval --horizon KEY`."""

from adaptive.kinds.benchmark import Benchmark
from adaptive.kinds.horizon.study import horizon_study
from adaptive.study.study import Study

_DEFAULT_WIDTH = 1.0  # doublings: the width aimed for when no stop is given


def study(benchmark: Benchmark) -> Study:
    options = benchmark.accepted("a horizon", "level")
    tasks = benchmark.table(benchmark.key).renamed({"human_minutes": benchmark.key})
    stop = benchmark.stop_or(_DEFAULT_WIDTH)
    return horizon_study(
        tasks, benchmark.history, stop, benchmark.seed, **options, **benchmark.gate
    )
