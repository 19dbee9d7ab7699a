"""The chance of success over several axes: its prior, its posterior, and what is read from it."""
