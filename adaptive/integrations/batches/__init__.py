"""Drives a harness that runs a batch of items and writes a log or a table."""
