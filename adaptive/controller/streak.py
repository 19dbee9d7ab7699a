"""Notices a run of errors."""


class Streak:
    """Counts failed attempts in trials that were started one after another.

    Errors come back sooner than answers. Counted in the order of finishing, a few errors among
    many trials in flight would look like an outage.
    """

    def __init__(self) -> None:
        # At each end of an unbroken stretch of failed trials: its other end, and its attempts.
        self._ends: dict[int, tuple[int, int]] = {}

    def fail(self, turn: int, attempts: int) -> int:
        """Note that the `turn`-th trial failed. Returns the attempts of the stretch it is in."""
        first, before = self._ends.pop(turn - 1, (turn, 0))
        last, after = self._ends.pop(turn + 1, (turn, 0))
        total = before + attempts + after
        self._ends[first], self._ends[last] = (last, total), (first, total)
        return total
