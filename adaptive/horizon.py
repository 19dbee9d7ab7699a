"""Time horizons: METR's fit of existing runs, and their trend over release dates."""

from adaptive.kinds.horizon.fit.horizons import fit_horizons
from adaptive.kinds.horizon.fit.trend import fit_trend

__all__ = ["fit_horizons", "fit_trend"]
