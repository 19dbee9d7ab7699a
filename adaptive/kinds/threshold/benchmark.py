"""The threshold study of `adaptive eval --axis KEY`."""

import math

from adaptive.core.errors import InputError
from adaptive.core.pool import Item, Pool
from adaptive.kinds.benchmark import Benchmark
from adaptive.readers.contexts import read_contexts
from adaptive.readers.recorded import axis_of, parse_axes
from adaptive.study.study import Study

_DEFAULT_SHARE = 0.2  # of the axis's range: the width aimed for when no stop is given


def study(benchmark: Benchmark) -> Study:
    options = benchmark.accepted("a threshold", "level", "guess")
    if benchmark.history is not None:
        raise InputError("--history does not apply to a threshold, which its axis guides")
    key = benchmark.key
    table = benchmark.table(key if key in benchmark.fields else key.partition(":")[0])
    ((name, traits),) = parse_axes(table, [key]).items()
    axis = axis_of(table, name, traits, alone=True)
    items = benchmark.items
    families = items.get("task_family") or [None] * len(table)
    rows = zip(items["task_id"], read_contexts(table, [axis]), families, items["runs"], strict=True)
    pool = Pool(
        items=tuple(
            Item(id=item, context=context, family=family, max_uses=runs)
            for item, context, family, runs in rows
        )
    )
    low, high = axis.bounds
    span = math.log2(high / low) if axis.scale == "log" else high - low
    stop = benchmark.stop_or(_DEFAULT_SHARE * span)
    return Study([axis], stop, seed=benchmark.seed, pool=pool, **options, **benchmark.gate)
