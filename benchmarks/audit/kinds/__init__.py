"""One module for each kind, with a list `ROWS`."""
