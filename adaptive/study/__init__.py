"""The synchronous ask/tell loop, and the baseline that it may be set against."""
