"""Runs a harness's unedited benchmark as a study: what `adaptive eval` and `harbor` share."""
