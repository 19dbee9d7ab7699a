"""Time horizons: METR's fit of existing runs, its trend, and studies of new agents."""
