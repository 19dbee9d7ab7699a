"""The error rates of a model that scores replies, and results corrected for them."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"judge": "adaptive.kinds.judge.target:JudgeErrors"},
    summaries={"judge": "adaptive.kinds.judge.summary:JudgeSummary"},
    views={"judge": "adaptive.kinds.judge.view:study_view"},
    evidence={"judge": "adaptive.kinds.judge.check:JudgeCheck"},
    evidence_views={"judge": "adaptive.kinds.judge.view:view"},
    commands={"judge": "adaptive.kinds.judge.command:command"},
)
