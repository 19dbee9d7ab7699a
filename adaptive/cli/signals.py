"""Ends a command's work in good order when it is asked to terminate."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def run_until_terminated(
    work: Coroutine[Any, Any, T], interrupt: Callable[[], bool] | None = None
) -> T:
    """Cancel the work at SIGTERM or SIGHUP, since dying would leave its commands spending.

    `interrupt` hears each Ctrl-C, and says whether to cancel then too.
    """

    async def main() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        with suppress(AttributeError, NotImplementedError, RuntimeError):  # Windows; a thread
            if interrupt:
                loop.add_signal_handler(signal.SIGINT, lambda: interrupt() and task.cancel())
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) == signal.SIG_DFL:  # nohup keeps its meaning
                    loop.add_signal_handler(number, task.cancel)
        return await work

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
