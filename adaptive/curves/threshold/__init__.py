"""Chooses trials on one axis, and finds where the curve crosses the level."""
