"""The first Ctrl-C drains every run in the process. The second is left to do what it always did."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


class _Interrupts:
    def __init__(self) -> None:
        self._listeners: list[Callable[[], object]] = []
        self._users = 0  # in the main thread, which alone may set a handler
        self._previous: Any = None
        self._second: Any = None
        self._pressed = False

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._pressed or not self._listeners:
            self._second(number, frame)
            return
        self._pressed = True
        for listener in list(self._listeners):
            listener()

    @contextmanager
    def caught(self, *, quit: bool = False) -> Iterator[None]:
        """Route Ctrl-C to the listeners, if this thread can and the signal is not ignored.

        With `quit`, a second one raises KeyboardInterrupt, whichever handler was there before.
        """
        main = threading.current_thread() is threading.main_thread()
        if not main or signal.getsignal(signal.SIGINT) in (signal.SIG_IGN, None):
            yield
            return
        if not self._users:
            self._pressed = False
            self._previous = signal.signal(signal.SIGINT, self._handle)
            usable = callable(self._previous) and not quit
            self._second = self._previous if usable else signal.default_int_handler
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users and signal.getsignal(signal.SIGINT) == self._handle:
                signal.signal(signal.SIGINT, self._previous)

    @contextmanager
    def heard_by(self, listener: Callable[[], object]) -> Iterator[None]:
        """Call `listener` at the first Ctrl-C. It runs in the main thread, at any moment."""
        self._listeners.append(listener)
        try:
            with self.caught():
                yield
        finally:
            self._listeners.remove(listener)


INTERRUPTS = _Interrupts()


def announce() -> None:
    """Tell the user what the first Ctrl-C has done."""
    logging.getLogger("adaptive").warning(
        "Waiting for the trials in flight. Press Ctrl-C again to quit without them."
    )
