"""The search for the elicitations that do best, and their scoring on fresh trials."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"elicitation": "adaptive.kinds.elicitation.target:Elicit"},
    summaries={"elicitation": "adaptive.kinds.elicitation.summary:ElicitationSummary"},
    evidence={"elicitation": "adaptive.kinds.elicitation.elicit:Elicitation"},
    commands={"elicit": "adaptive.kinds.elicitation.command:command"},
)
