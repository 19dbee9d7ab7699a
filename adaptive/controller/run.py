"""Run a study to its stop."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterable, Sequence
from concurrent.futures import Executor, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, Unpack

from pydantic import ValidationError

from adaptive.controller import executors
from adaptive.controller.dispatch import Dispatcher
from adaptive.controller.executors import AnySubject
from adaptive.controller.interrupts import INTERRUPTS, announce
from adaptive.controller.limiter import Limiter
from adaptive.controller.runner import RunContext
from adaptive.controller.settings import Options, RunSettings, identity_of
from adaptive.core.errors import InputError, check_type, suggest
from adaptive.core.result import Result
from adaptive.core.trial import Outcome, Trial
from adaptive.study.study import Study, require_study
from adaptive.subjects.base import Subject
from adaptive.subjects.calling import in_thread

T = TypeVar("T")

_WAKE_SECONDS = 0.1  # on some systems a signal does not end a wait for a thread


async def run(
    study: Study,
    subject: AnySubject,
    concurrency: int = 16,
    *,
    on_trial: Callable[[Trial, Outcome], object] | None = None,
    executor: Executor | str | None = None,
    **options: Unpack[Options],
) -> Result:
    """Give the study's trials to `subject` until it stops, and return the result.

    `subject(trial)` returns a bool, a score or an Outcome. It may be async; if not, it runs in
    threads. An exception from it is an error, never a wrong answer. `on_trial(trial, outcome)`,
    async or not, is called after each tell. `executor` is a `concurrent.futures.Executor`, or the
    address of a Dask scheduler. The options are `requests_per_minute`, `tokens_per_minute`,
    `timeout`, `retries`, `backoff`, `max_errors` and `count_as_wrong`.

    Ctrl-C, a permanent error and a run of errors each let the trials in flight finish, and return a
    result whose `stop_reason` says so. Running the study again goes on from there.
    """
    tell = (lambda _, trial, outcome: on_trial(trial, outcome)) if on_trial else None
    pairs = [(study, subject)]
    return (await run_many(pairs, concurrency, on_trial=tell, executor=executor, **options))[0]


def run_blocking(
    study: Study,
    subject: AnySubject,
    concurrency: int = 16,
    *,
    on_trial: Callable[[Trial, Outcome], object] | None = None,
    executor: Executor | str | None = None,
    **options: Unpack[Options],
) -> Result:
    """`run`, for code that is not async. It also works inside a running loop, as in a notebook."""
    return block(run(study, subject, concurrency, on_trial=on_trial, executor=executor, **options))


async def run_many(
    pairs: Iterable[tuple[Study, AnySubject]],
    concurrency: int = 16,
    *,
    on_trial: Callable[[int, Trial, Outcome], object] | None = None,
    executor: Executor | str | None = None,
    **options: Unpack[Options],
) -> list[Result]:
    """`run` several (study, subject) pairs at once, under one set of rate limits.

    `concurrency` is for each study. `on_trial` gets the pair's index first. Errors stop only the
    study that met them.
    """
    settings, pairs = _settings({"concurrency": concurrency, **options}), list(pairs)
    for pair in pairs:
        check_type("each pair", pair, Sequence, "a study and its subject")
        require_study(pair[0])
    if len({id(study) for study, _ in pairs}) < len(pairs):
        raise InputError("each subject needs a study of its own")
    loop = asyncio.get_running_loop()
    limiter = Limiter(settings.requests_per_minute, settings.tokens_per_minute)
    try:
        for study, subject in pairs:
            _prepare(study, subject, settings)
        async with executors.starter(executor) as start:
            await _drive(
                [
                    Dispatcher(
                        RunContext(study, subject, start, settings, limiter, loop.create_future()),
                        partial(on_trial, index) if on_trial else None,
                    )
                    for index, (study, subject) in enumerate(pairs)
                ]
            )
        return [study.result() for study, _ in pairs]
    finally:
        for study, _ in pairs:
            study.close()
        for subject in {id(subject): subject for _, subject in pairs}.values():
            await executors.close(subject)


def _settings(options: dict[str, Any]) -> RunSettings:
    try:
        return RunSettings(**options)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if name not in RunSettings.model_fields:
            hint = suggest(name, RunSettings.model_fields)
            raise InputError(f"run has no option {name!r}; {hint}") from None
        raise InputError(f"{name} = {first['input']!r}: {first['msg']}") from None


def _prepare(study: Study, subject: AnySubject, settings: RunSettings) -> None:
    if not callable(subject):
        raise InputError(f"a subject is called with a trial; {subject!r:.80} cannot be")
    if isinstance(subject, Subject):
        subject.check(study.design, study.stop)
    if identity := identity_of(subject, settings):
        unit = study.identity.cost_unit or identity.cost_unit  # the user's, over a default
        study.identify(identity.model_copy(update={"cost_unit": unit}))
    study.resume()


async def _drive(dispatchers: list[Dispatcher]) -> None:
    loop = asyncio.get_running_loop()

    def drain() -> None:
        for dispatcher in dispatchers:
            dispatcher.halt("interrupted")

    def interrupt() -> None:
        loop.call_soon_threadsafe(drain)
        loop.call_soon_threadsafe(announce)

    async def dispatch(dispatcher: Dispatcher) -> None:
        await dispatcher.run()
        if dispatcher.failure:
            drain()

    with INTERRUPTS.heard_by(interrupt):
        async with asyncio.TaskGroup() as group:
            for dispatcher in dispatchers:
                group.create_task(dispatch(dispatcher))
    for dispatcher in dispatchers:
        if dispatcher.failure:
            raise dispatcher.failure


def block(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, in a thread of its own if this one already runs a loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _beside(coroutine)
    return asyncio.run(coroutine)


def _beside(coroutine: Coroutine[Any, Any, T]) -> T:
    ready, cancels = threading.Event(), []

    async def main() -> T:
        task = asyncio.ensure_future(coroutine)
        cancels.append(partial(task.get_loop().call_soon_threadsafe, task.cancel))
        ready.set()
        return await task

    # The outer loop is blocked, so its own way to quit, a cancellation, would never arrive.
    with INTERRUPTS.caught(quit=True):
        future = in_thread(asyncio.run, main())
        try:
            while not wait([future], _WAKE_SECONDS).done:
                pass
        except BaseException:
            ready.wait()
            with suppress(RuntimeError):  # the loop has closed meanwhile
                cancels[0]()
            wait([future])
            raise
    return future.result()
