"""Lets finished trials count by another scorer, or on another scale, without a second run.

The journal keeps each outcome as it was told, and a later event says how it is graded since.
"""

from collections.abc import Sequence

from adaptive.core.trial import Outcome
from adaptive.journal import events as ev

_GRADING = "score", "error", "flag", "ignorable", "scores", "data"


def is_graded(outcome: Outcome) -> bool:
    """Whether a scorer has seen the run."""
    return outcome.score is not None or outcome.flag == "unscored"


def grading(outcome: Outcome) -> Outcome:
    """The part of an outcome that another scorer changes."""
    return Outcome(**{name: getattr(outcome, name) for name in _GRADING})


def rescored(events: Sequence[ev.Event]) -> list[ev.Event]:
    """The events, with each outcome as it was last graded."""
    latest: dict[int, Outcome] = {}
    found = []
    for event in reversed(events):
        if isinstance(event, ev.Identified) and event.rescored:
            latest = event.rescored | latest
        elif (
            isinstance(event, ev.Told | ev.Added)
            and event.trial in latest
            and is_graded(event.outcome)
        ):
            fields = {name: getattr(latest[event.trial], name) for name in _GRADING}
            event = event.model_copy(update={"outcome": event.outcome.model_copy(update=fields)})
        found.append(event)
    return found[::-1]
