"""The difference between two arms that answer the same items."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"contrast": "adaptive.kinds.contrast.target:Contrast"},
    summaries={"contrast": "adaptive.kinds.contrast.summary:ContrastSummary"},
    views={"contrast": "adaptive.kinds.contrast.view:study_view"},
    tools={"contrast": "adaptive.kinds.contrast.compare:compare"},
    evidence={"comparison": "adaptive.kinds.contrast.compare:Comparison"},
    evidence_views={"comparison": "adaptive.kinds.contrast.view:view"},
    commands={"compare": "adaptive.kinds.contrast.command:command"},
)
