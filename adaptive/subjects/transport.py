"""Posts JSON over HTTP. No other module imports httpx."""

import asyncio
import re
import socket
import ssl
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import httpx
from pydantic import AfterValidator

from adaptive.core.keys import is_secret
from adaptive.core.limits import MAX_REPLY_BYTES
from adaptive.readers.files import parse_json
from adaptive.subjects.base import RuntimeState
from adaptive.subjects.faults import (
    PermanentError,
    TimedOut,
    TransientError,
    TrialError,
    http_error,
    quote,
)
from adaptive.tasks.code import digest

_CONNECT_SECONDS = 15.0
# Routers drop a connection that has been idle for some minutes, as one is while a model thinks.
_KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), 60)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPINTVL")
    if hasattr(socket, name)
]
# A gateway that gives up after this long, with a 504 or by closing, was waiting for a long reply.
_GATEWAY_SECONDS = 55.0
_GAVE_UP = re.compile("HTTP (408|504|524)|the connection broke")
_STREAM_BYTES = 16 * MAX_REPLY_BYTES  # each token comes in an envelope of its own
_LOOPBACK = ("127.0.0.1", "::1", "0.0.0.0")


def _checked(url: str) -> str:
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise ValueError(f"not a URL: {error}") from None
    if parts.scheme not in ("http", "https") or not parts.host:
        raise ValueError("a URL starts with http:// or https:// and names a host")
    if parts.userinfo:
        raise ValueError("keep credentials out of the URL: use api_key_env")
    return url


Url = Annotated[str, AfterValidator(_checked)]


def public(url: str) -> str:
    """A URL without its query, which can hold a key."""
    return url.partition("?")[0].rstrip("/")


def address(url: str) -> str:
    """A URL as an identity holds it.

    A server that restarts on another port is the same subject. A query can pick another subject
    and can hold a key under any name, so it stands as a hash.
    """
    parts = httpx.URL(url)
    host = "localhost" if parts.host in _LOOPBACK else parts.host
    query = sorted(pair for pair in parts.params.multi_items() if not is_secret(*pair))
    return host + parts.path.rstrip("/") + (f"?{digest(repr(query))}" if query else "")


def joined(base: str, path: str) -> str:
    """`path` under `base`, keeping the query of `base`."""
    _, mark, query = base.partition("?")
    return f"{public(base)}/{path}{mark}{query}"


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Connections(RuntimeState):
    """Idle clients, by event loop.

    Each request takes a whole client, with one connection: the time that httpx's own pool needs to
    place a request grows with the square of its size.
    """

    async def post(
        self,
        url: str,
        body: object,
        *,
        headers: dict[str, str],
        timeout: float,
        brief: bool = False,
        join: Callable[[list[Any]], Any] = list,
    ) -> Any:
        """The JSON document that answers `body`. Every failure is raised as a TrialError.

        `timeout` is the longest silence. Only where the answer is sure to be `brief` is a long one
        the connection's fault, and worth another attempt. `join` makes one document of a stream.
        """
        loop = asyncio.get_running_loop()
        idle, began = self.setdefault(loop, []), loop.time()
        client = idle.pop() if idle else httpx.AsyncClient(verify=_certificates())
        try:
            return await _document(client, url, body, headers, timeout, join)
        except TimeoutError:
            fault = TransientError if brief else TimedOut
            raise fault(f"the server gave no full response in {timeout:g} s") from None
        except TransientError as error:
            waited = loop.time() - began
            if (
                brief
                or error.cost == 0
                or waited < _GATEWAY_SECONDS
                or not _GAVE_UP.match(str(error))
            ):
                raise
            raise TimedOut(f"{error}, after {waited:.0f} s") from None
        finally:
            idle.append(client)

    async def aclose(self) -> None:
        idle = self.get(loop := asyncio.get_running_loop(), [])
        while idle:
            await idle.pop().aclose()
        self.pop(loop, None)


async def _document(
    client: httpx.AsyncClient,
    url: str,
    body: object,
    headers: dict[str, str],
    timeout: float,
    join: Callable[[list[Any]], Any],
) -> Any:
    headers = {"accept-encoding": "identity", **headers}
    limits = httpx.Timeout(None, connect=_CONNECT_SECONDS)
    try:
        async with (
            asyncio.timeout(timeout) as deadline,
            client.stream(
                "POST",
                url,
                json=body,
                headers=headers,
                timeout=limits,
                extensions={"trace": _keep_alive},
            ) as response,
        ):
            if response.is_success and "event-stream" in response.headers.get("content-type", ""):
                return join(await _events(response, deadline, timeout))
            text = (await _content(response)).decode("utf-8-sig", errors="replace")
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        cause = f"cannot connect to {public(url)}: {str(error) or 'timed out'}"
        fault = PermanentError if "CERTIFICATE_VERIFY_FAILED" in cause else TransientError
        raise fault(cause, cost=0.0) from None
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise TransientError(f"the connection broke: {quote(cause)}") from None
    if not response.is_success:
        raise http_error(response.status_code, response.headers, text)
    return _parsed(text)


async def _keep_alive(event: str, info: dict[str, Any]) -> None:
    """A hook of httpx. Its own option for this would turn off the environment's proxies."""
    if event.endswith("connect_tcp.complete"):
        for option in _KEEP_ALIVE:
            info["return_value"].get_extra_info("socket").setsockopt(*option)


def _parsed(text: str) -> Any:
    try:
        return parse_json(text, "the response")
    except ValueError as error:
        raise TransientError(f"{error}: {quote(text)}") from None


async def _content(response: httpx.Response) -> bytearray:
    declared, content = int(response.headers.get("content-length", 0)), bytearray()
    if declared <= MAX_REPLY_BYTES:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                break
        else:
            return content
    del content  # the traceback would keep it for as long as the error lives
    raise TransientError(f"the response is larger than {MAX_REPLY_BYTES >> 20} MiB")


async def _events(response: httpx.Response, deadline: asyncio.Timeout, timeout: float) -> list[Any]:
    """The documents of a stream of server-sent events. Each piece puts the deadline off."""
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        deadline.reschedule(asyncio.get_running_loop().time() + timeout)
        if len(content) > _STREAM_BYTES:
            raise TrialError(f"the stream is larger than {_STREAM_BYTES >> 20} MiB")
    data = (line[5:].strip() for line in bytes(content).splitlines() if line.startswith(b"data:"))
    return [_parsed(each.decode(errors="replace")) for each in data if each not in (b"", b"[DONE]")]
