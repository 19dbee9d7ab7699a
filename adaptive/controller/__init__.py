"""Drives a study with a subject: concurrency, rate limits, retries, errors and interrupts."""
