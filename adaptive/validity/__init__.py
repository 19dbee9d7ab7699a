"""Tools that say what a threshold means."""
