"""The probability of success in a context that cannot be run, under a declared law."""

from adaptive.registry import Kind

KIND = Kind(
    targets={"forecast": "adaptive.kinds.forecast.target:Forecast"},
    summaries={"forecast": "adaptive.kinds.forecast.summary:ForecastSummary"},
    views={"forecast": "adaptive.kinds.forecast.view:study_view"},
    commands={"forecast": "adaptive.kinds.forecast.command:command"},
)
