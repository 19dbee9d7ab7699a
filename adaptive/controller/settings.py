"""How a run is paced, and what it does about failures."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from pydantic import NonNegativeInt, PositiveInt

from adaptive.core.frozen import Frozen, NonNegative, Positive
from adaptive.core.identity import Identity
from adaptive.subjects.command import Command

Unfinished = Literal["timeout", "cut_off", "refused"]


class RunSettings(Frozen):
    """The options of `run`, and a spec's [run] table.

    `timeout` is the seconds that one attempt may take. A transient error is tried `retries` more
    times, after waits that start near `backoff` seconds and double. `max_errors` failed attempts in
    a row end the run. An error with a flag in `count_as_wrong` is scored 0 instead. `executor` is
    the address of a Dask scheduler.
    """

    concurrency: PositiveInt = 16
    requests_per_minute: Positive | None = None
    tokens_per_minute: Positive | None = None
    timeout: Positive | None = None
    retries: NonNegativeInt = 5
    backoff: NonNegative = 0.5
    max_errors: PositiveInt = 20
    count_as_wrong: tuple[Unfinished, ...] = ()
    executor: str | None = None


class Options(TypedDict, total=False):
    """The settings that `run` takes by keyword alone, for type checkers."""

    requests_per_minute: float | None
    tokens_per_minute: float | None
    timeout: float | None
    retries: int
    backoff: float
    max_errors: int
    count_as_wrong: Sequence[Unfinished]


def identity_of(subject: object, settings: RunSettings) -> Identity | None:
    """The subject's identity, if it has one, with what the settings count as a wrong answer.

    Where a time-out is a wrong answer, its length decides scores, so a resume must keep it too.
    """
    if not isinstance(identity := getattr(subject, "identity", None), Identity):
        return None
    if not settings.count_as_wrong:
        return identity
    policy: dict[str, Any] = {"count_as_wrong": sorted(set(settings.count_as_wrong))}
    if "timeout" in settings.count_as_wrong:
        own = subject.timeout if isinstance(subject, Command) else None
        policy["timeout"] = min(filter(None, [settings.timeout, own]), default=None)
    part = "scorer" if identity.scorer else "subject"  # a blank part is not compared on resume
    return identity.model_copy(update={part: getattr(identity, part) | policy})
