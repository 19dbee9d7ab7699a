"""The saving and coverage of horizon studies."""
