"""Calls a function, async or not, without blocking the event loop."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


def is_async(function: object) -> bool:
    """Whether calling it only makes a coroutine."""
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


def in_thread(function: Callable[..., Any], *arguments: object) -> Future[Any]:
    """Start a call in a thread of its own.

    A pool would cap the concurrency, and would keep the process alive while a call hangs.
    """
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            # asyncio cannot pass StopIteration through a future.
            future.set_exception(
                RuntimeError(repr(error)) if isinstance(error, StopIteration) else error
            )

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future


async def settled(answer: Any) -> Any:
    """The value of a future or an awaitable. Anything else is its own value."""
    if isinstance(answer, Future):
        answer = await asyncio.wrap_future(answer)
    return await answer if inspect.isawaitable(answer) else answer


def start(function: Callable[..., Any], *arguments: object) -> Any:
    """Begin a call, for `settled` to wait on."""
    return function(*arguments) if is_async(function) else in_thread(function, *arguments)
