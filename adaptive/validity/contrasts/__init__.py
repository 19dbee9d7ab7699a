"""Comparisons and elicitation searches, run live or read from what was recorded."""
