"""Puts the routes together, and runs them."""

import gc
import logging
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, closing, suppress
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from adaptive.core.errors import AdaptiveError, InputError
from adaptive.core.redaction import redact
from adaptive.core.version import __version__
from adaptive.server import api, pages
from adaptive.server.access import Guard, Tokens, is_api
from adaptive.server.drawing import Drawings
from adaptive.server.folder import Folder, NotFound
from adaptive.server.rendering import failure_page

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]

_FAULTS = 5  # of one request, that its answer names
_YOUNG_OBJECTS = 10_000  # between collections. Python's 700 takes 3% of a busy server's time
_CLOSING_SECONDS = 5  # for the requests under way, at Ctrl-C


def _refuse(request: Request, status: int, message: str) -> Response:
    message = redact(message.encode(errors="backslashreplace").decode())
    if is_api(request):
        response = api.as_json({"error": message}, status)
    else:
        response = failure_page(request, status, message)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _fault(error: dict[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"the body is not JSON: {error['ctx']['error']} at character {error['loc'][1]}"
    field = ".".join(map(str, error["loc"][1:3] or error["loc"]))
    return f"{field:.80}: {error['msg'].removeprefix('Value error, ')}"


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return _refuse(request, 422, "; ".join(map(_fault, error.errors()[:_FAULTS])))
    if isinstance(error, HTTPException):
        cause = f": {error.__cause__}" if error.__cause__ else ""  # such as bytes that are no UTF-8
        response = _refuse(request, error.status_code, str(error.detail).lower() + cause)
        response.headers.update(error.headers or {})
        return response
    status = 404 if isinstance(error, NotFound) else 422 if isinstance(error, InputError) else 409
    return _refuse(request, status, str(error))


def build(folder: Path, tokens: Tokens, lifespan: Lifespan | None = None) -> FastAPI:
    """The ASGI application that serves a folder."""
    # FastAPI's own pages for the API would load their scripts from another host.
    app = FastAPI(
        title="adaptive", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan
    )
    app.state.folder, app.state.drawings = Folder(folder), Drawings()
    app.state.tokens = tokens
    app.include_router(api.router)
    app.include_router(pages.router, include_in_schema=False)
    for kind in (AdaptiveError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, tokens=tokens, refuse=_refuse)
    describe = app.openapi

    def with_security() -> dict[str, Any]:
        document = describe()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document | {"security": [{"token": []}]}

    app.openapi = with_security  # type: ignore[method-assign]
    return app


def listen(host: str, port: int) -> socket.socket:
    """A socket that already accepts connections, so that its address can be given out at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error.strerror}. Give another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listener


def server(app: FastAPI) -> uvicorn.Server:
    """The server of an application. It keeps no log of requests, of which each page makes many."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            access_log=False,
            log_level=logging.WARNING,
            server_header=False,
            http="h11",  # it limits the size of headers
            ws="none",
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
    )


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until Ctrl-C."""
    gc.freeze()  # spares each full collection a pass over the imported modules
    gc.set_threshold(_YOUNG_OBJECTS)
    with listener, closing(app.state.drawings), suppress(KeyboardInterrupt):
        server(app).run([listener])
