"""The synchronous ask/tell loop and its bookkeeping."""
