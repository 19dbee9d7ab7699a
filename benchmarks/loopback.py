"""A real HTTP server on loopback whose handler writes raw bytes, and so can misbehave."""

import asyncio
import json
import socket
import struct
import threading
from contextlib import contextmanager, suppress
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict
    writer: asyncio.StreamWriter

    def respond(self, body, status=200, headers=None, *, length=None):
        """Send a response. A `length` other than the body's makes it a broken one."""
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        fields = {"content-length": length or len(raw), **(headers or {})}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.writer.write(f"HTTP/1.1 {status} -\r\n{head}\r\n".encode() + raw)

    def reset(self):
        no_linger = struct.pack("ii", 1, 0)
        self.writer.get_extra_info("socket").setsockopt(
            socket.SOL_SOCKET, socket.SO_LINGER, no_linger
        )
        self.writer.transport.abort()

    async def flood(self):
        """Send a body with no declared length and no end."""
        self.writer.write(b"HTTP/1.1 200 -\r\n\r\n")
        while True:
            self.writer.write(b" " * 2**16)
            await self.writer.drain()


def completion(content, *, finish="stop", usage=(20, 5), **fields):
    """The body of an OpenAI chat completion."""
    message = {"role": "assistant", "content": content}
    return {
        "model": "mock",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]},
        **fields,
    }


@contextmanager
def serve(handler):
    """Serve `async handler(request)` from a thread, on a free port. Yields the base URL."""

    async def connection(reader, writer):
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
                while not writer.is_closing():
                    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
                    pairs = (line.split(": ", 1) for line in lines if line)
                    headers = {name.lower(): value for name, value in pairs}
                    body = json.loads(await reader.readexactly(int(headers["content-length"])))
                    await handler(Request(first.split()[1], headers, body, writer))
        finally:
            writer.close()

    async def main():
        async with await asyncio.start_server(connection, sock=listener, backlog=1024):
            await asyncio.to_thread(done.wait)

    listener, done = socket.create_server(("127.0.0.1", 0), backlog=1024), threading.Event()
    thread = threading.Thread(target=asyncio.run, args=(main(),), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        done.set()
        thread.join(5)
