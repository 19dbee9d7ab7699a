"""A study's state, the rules that follow from it, and what can be read from it."""
