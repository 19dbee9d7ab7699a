"""Generalizability studies: how much of a score's variance each facet of the design brings."""
