"""The difference between two arms that answer the same items."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"contrast": "adaptive.kinds.contrast.target:Contrast"},
    summaries={"contrast": "adaptive.kinds.contrast.summary:ContrastSummary"},
    evidence={"comparison": "adaptive.kinds.contrast.compare:Comparison"},
    commands={"compare": "adaptive.kinds.contrast.command:command"},
)
