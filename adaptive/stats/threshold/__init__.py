"""A falling or rising curve along one axis: its posterior, and the tests of it."""
