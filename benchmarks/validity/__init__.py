"""Benchmarks of comparisons, elicitation and the other validity tools."""
