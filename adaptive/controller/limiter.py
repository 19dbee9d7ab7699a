"""Rate limits, which any number of studies in one event loop may share."""

import asyncio
from collections import deque
from dataclasses import dataclass

from asyncio_throttle.throttler import Throttler

_MINUTE = 60.0
_POLL_SECONDS = 0.05  # how often the first in line looks for tokens that were given back


@dataclass(slots=True)
class Ticket:
    """The tokens that one attempt holds until `expires`."""

    tokens: int
    expires: float


def request_window(per_minute: float) -> tuple[int, float]:
    """A count and a period that spread requests evenly and put no more than asked in any minute.

    Providers enforce a minute's limit over shorter spans, so the period is about one second.
    """
    count = max(1, int(per_minute / _MINUTE))
    return count, _MINUTE / (per_minute // count or per_minute)


class Limiter:
    """Requests and tokens per minute, and a pause for all after a 429."""

    def __init__(self, requests_per_minute: float | None, tokens_per_minute: float | None) -> None:
        window = request_window(requests_per_minute) if requests_per_minute else None
        self._requests = Throttler(*window) if window else None
        self.tokens_per_minute = tokens_per_minute
        self._clock = asyncio.get_running_loop().time
        self._line = asyncio.Lock()  # the throttler polls and keeps no order, so one waits on it
        self._tickets: deque[Ticket] = deque()
        self._held = 0
        self._paused_until = 0.0

    def pause(self, seconds: float) -> None:
        """Start no attempt for this long."""
        self._paused_until = max(self._paused_until, self._clock() + seconds)

    def _wait(self, tokens: int) -> float:
        """The seconds to sleep before looking again, or 0 if an attempt may start."""
        now = self._clock()
        while self._tickets and self._tickets[0].expires < now:
            self._held -= self._tickets.popleft().tokens
        if now < self._paused_until:
            return self._paused_until - now
        # An attempt larger than the whole limit goes alone.
        full = (
            self.tokens_per_minute and self._held and self._held + tokens > self.tokens_per_minute
        )
        return _POLL_SECONDS if full else 0.0

    def is_open(self, tokens: int) -> bool:
        """Whether `turn` has nothing to wait for."""
        return not (self._requests or self._line.locked() or self._wait(tokens))

    async def turn(self, tokens: int) -> None:
        """Wait in line until a request of this size may start, and count the request."""
        async with self._line:
            while True:
                while seconds := self._wait(tokens):
                    await asyncio.sleep(seconds)
                if self._requests:
                    await self._requests.acquire()  # type: ignore[no-untyped-call]
                if not self._wait(tokens):
                    return

    def take(self, tokens: int) -> Ticket | None:
        """Hold tokens for an attempt that starts now. None if it must wait for another turn."""
        if self._wait(tokens):
            return None
        ticket = Ticket(tokens, self._clock() + _MINUTE)
        if self.tokens_per_minute:
            self._tickets.append(ticket)
            self._held += tokens
        return ticket

    def settle(self, ticket: Ticket, used: int) -> None:
        """Replace what an attempt held by what it used."""
        if not self.tokens_per_minute:
            return
        if ticket.expires >= self._clock():
            self._held += used - ticket.tokens
            ticket.tokens = used
        elif used > ticket.tokens:
            self._tickets.append(Ticket(used - ticket.tokens, self._clock() + _MINUTE))
            self._held += used - ticket.tokens
