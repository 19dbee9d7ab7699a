"""The search for the elicitations that do best, and their scoring on fresh trials."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"elicitation": "adaptive.kinds.elicitation.target:Elicit"},
    summaries={"elicitation": "adaptive.kinds.elicitation.summary:ElicitationSummary"},
    views={"elicitation": "adaptive.kinds.elicitation.view:study_view"},
    tools={"elicitation": "adaptive.kinds.elicitation.elicit:elicit"},
    evidence={"elicitation": "adaptive.kinds.elicitation.elicit:Elicitation"},
    evidence_views={"elicitation": "adaptive.kinds.elicitation.view:view"},
    commands={"elicit": "adaptive.kinds.elicitation.command:command"},
)
