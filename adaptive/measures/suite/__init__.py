"""The time horizon that a full run of a fixed suite would give."""
