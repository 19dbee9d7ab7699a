"""The views of `adaptive horizon` and `adaptive budget`."""
