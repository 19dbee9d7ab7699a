"""Series, monitoring and a gate's report, over the results of any kind."""

from adaptive.registry import Kind

# A monitor is a study too, so that it has the journal, the budgets and the controller.
KIND = Kind(
    targets={"monitor": "adaptive.tracking.monitor.measure:Monitor"},
    summaries={"monitor": "adaptive.tracking.monitor.measure:MonitorSummary"},
    views={"monitor": "adaptive.tracking.monitor.view:study_view"},
    evidence={"monitoring": "adaptive.tracking.monitor.evidence:Monitoring"},
    evidence_views={"monitoring": "adaptive.tracking.monitor.view:view"},
)
