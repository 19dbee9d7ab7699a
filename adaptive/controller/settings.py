"""How a run is paced, and what it does about failures."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from pydantic import NonNegativeInt, PositiveInt

from adaptive.core.frozen import Frozen, NonNegative, Positive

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
