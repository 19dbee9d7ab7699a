"""Time horizons: METR's fit of existing runs, and their trend over release dates."""

from adaptive.horizon.fit import fit_horizons
from adaptive.horizon.results import AgentFit, Horizon, HorizonFit, Trend, TrendPoint
from adaptive.horizon.trend import fit_trend

__all__ = [
    "AgentFit",
    "Horizon",
    "HorizonFit",
    "Trend",
    "TrendPoint",
    "fit_horizons",
    "fit_trend",
]
