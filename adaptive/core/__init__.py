"""The frozen values that every layer shares: axes, trials, outcomes, stops and results."""
