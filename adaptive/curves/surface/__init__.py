"""Chooses trials on several axes, and fits a surface to them."""
