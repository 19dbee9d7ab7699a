"""The saving and width of horizon studies."""
