"""The time horizon of an agent: fitted to full runs, or estimated from part of a suite."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"suite": "adaptive.kinds.horizon.target:Suite"},
    summaries={"horizon": "adaptive.kinds.horizon.summary:HorizonSummary"},
    views={"horizon": "adaptive.kinds.horizon.view:study_view"},
    commands={
        "horizon": "adaptive.kinds.horizon.commands.horizon:command",
        "budget": "adaptive.kinds.horizon.commands.budget:command",
    },
    benchmarks={"horizon": "adaptive.kinds.horizon.benchmark:study"},
    spec_tables={"horizon": "adaptive.kinds.horizon.spec:HorizonTable"},
)
