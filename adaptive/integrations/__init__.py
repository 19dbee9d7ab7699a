"""Lets other eval frameworks drive a study."""
