"""The best of several candidates on a benchmark, found with a part of their full runs."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"selection": "adaptive.kinds.selection.target:Selection"},
    summaries={"selection": "adaptive.kinds.selection.summary:SelectionSummary"},
    views={"selection": "adaptive.kinds.selection.view:study_view"},
    benchmarks={"model": "adaptive.kinds.selection.benchmark:study"},
    replays={"selection": "adaptive.kinds.selection.replay:replay"},
    spec_tables={"selection": "adaptive.kinds.selection.spec:SelectionTable"},
)
