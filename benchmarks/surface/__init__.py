"""Surfaces with known truth, measured by us, by AEPsych and by a quasi-random design."""
