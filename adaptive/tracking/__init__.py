"""Baselines, series and monitoring, over the results of any kind."""

from adaptive.registry import Kind

# A monitor is a study too, so that it has the journal, the budgets and the controller.
KIND = Kind(
    targets={"monitor": "adaptive.tracking.monitor.measure:Monitor"},
    summaries={"monitor": "adaptive.tracking.monitor.measure:MonitorSummary"},
    evidence={"monitoring": "adaptive.tracking.monitor.evidence:Monitoring"},
)
