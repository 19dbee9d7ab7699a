"""The threshold of one demand axis."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"threshold": "adaptive.kinds.threshold.target:Threshold"},
    benchmarks={"axis": "adaptive.kinds.threshold.benchmark:study"},
    summaries={"threshold": "adaptive.curves.threshold.summary:ThresholdSummary"},
    views={"threshold": "adaptive.kinds.threshold.view:study_view"},
)
