"""A benchmark's score, estimated from a sample of its items."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"score": "adaptive.kinds.score.target:Score"},
    summaries={"score": "adaptive.kinds.score.summary:ScoreSummary"},
    views={"score": "adaptive.kinds.score.view:study_view"},
    benchmarks={"": "adaptive.kinds.score.benchmark:study"},
    spec_tables={"score": "adaptive.kinds.score.spec:ScoreTable"},
)
