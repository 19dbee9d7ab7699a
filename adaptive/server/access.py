"""Decides who gets in, before any route sees a request.

A program sends a bearer token. A browser posts the token to a page's address and gets a cookie,
which only pages of the server's own origin may use for a change. A link holds its token after the
"#", which browsers never send, so no token is in an address that a proxy could log.
"""

import hmac
import secrets
from collections.abc import Callable
from typing import Literal
from urllib.parse import parse_qs, quote, urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_REPLY_BYTES, MAX_REQUEST_BYTES
from adaptive.core.redaction import declare

Right = Literal["write", "read"]
Refuse = Callable[[Request, int, str], Response]

_COOKIE_SECONDS = 30 * 86_400
_HEADERS = {
    b"cache-control": b"no-store",
    b"content-security-policy": b"default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    b"frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
}


def _derived(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), purpose.encode(), "sha256").hexdigest()[:32]


def link_part(token: str) -> str:
    """What follows a page's address in a link that signs in."""
    return f"#token={quote(token, safe='')}"


def _match(offered: str, known: dict[Right, str]) -> Right | None:
    given = offered.encode(errors="replace")
    return next((r for r, each in known.items() if hmac.compare_digest(given, each.encode())), None)


class Tokens:
    """The token that may write, and the one that may only read.

    By default the first is random, and the second follows from it but does not give it away.
    """

    def __init__(self, write: str | None = None, read: str | None = None) -> None:
        if not all(each.isascii() and each.isprintable() for each in (write, read) if each):
            raise InputError("a token may hold only printable ASCII, since a header carries it")
        self.write = write or secrets.token_hex(16)
        self.read = read or _derived(self.write, "read")
        if self.read == self.write:
            raise InputError("ADAPTIVE_READ_TOKEN must differ from ADAPTIVE_TOKEN")
        self._tokens: dict[Right, str] = {"write": self.write, "read": self.read}
        self.cookies = {right: _derived(token, "cookie") for right, token in self._tokens.items()}
        # Browsers share a host's cookies among its ports, so two servers need two names.
        self.cookie_name = f"adaptive-{_derived(self.write, 'name')[:8]}"
        for secret in (self.write, self.read, *self.cookies.values()):
            declare(secret)

    def right(self, token: str) -> Right | None:
        return _match(token.strip(), self._tokens)

    def right_of(self, request: Request) -> Right | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.right(token)
        return _match(request.cookies.get(self.cookie_name, ""), self.cookies)


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/openapi.json")))


def _from_another_site(request: Request) -> bool:
    """Browsers name where a request comes from, and no page can change that. Programs name none."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    try:
        return origin is not None and urlsplit(origin).netloc != request.headers.get("host")
    except ValueError:
        return True


class Guard:
    """ASGI middleware that checks the token, the origin and the size of each request."""

    def __init__(self, app: ASGIApp, tokens: Tokens, refuse: Refuse) -> None:
        self._app, self._tokens, self._refuse = app, tokens, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                message["headers"] = [*(_HEADERS | own).items()]
            await send(message)

        request = Request(scope, receive)
        try:
            admitted = await self._admit(request)
        except ClientDisconnect:
            return None
        if isinstance(admitted, Response):
            return await admitted(scope, receive, send_guarded)
        unread: list[Message] = [{"type": "http.request", "body": admitted or b"{}"}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        # Every body is JSON, whatever `curl -d` calls it.
        headers = [pair for pair in scope["headers"] if pair[0] != b"content-type"]
        scope["headers"] = [*headers, (b"content-type", b"application/json")]
        return await self._app(scope, receive_again, send_guarded)

    async def _admit(self, request: Request) -> Response | bytes:
        """The answer that ends the request here, or else its body."""
        reads = request.method in ("GET", "HEAD")
        signs_in = request.method == "POST" and not is_api(request)
        right = request.state.right = self._tokens.right_of(request)
        if right is None and not signs_in:
            message = "this needs a valid token: send the header Authorization: Bearer TOKEN"
            return self._refuse(request, 401, message)
        if reads:
            return b""
        if _from_another_site(request):
            return self._refuse(request, 403, "a page of another site may not change a study")
        if right != "write" and not signs_in:
            return self._refuse(request, 403, "this token may only read")
        tells = is_api(request) and request.scope["path"].endswith("/tell")
        limit = MAX_REPLY_BYTES if tells else MAX_REQUEST_BYTES
        if int(request.headers.get("content-length", 0)) <= limit:
            body = bytearray()
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    break
            else:
                return self._sign_in(request, bytes(body)) if signs_in else bytes(body)
        return self._refuse(request, 413, f"the body is over the limit of {limit:,} bytes")

    def _sign_in(self, request: Request, form: bytes) -> Response:
        """Set the cookie, and go back to the same view. One who may write keeps that right."""
        token = parse_qs(form.decode(errors="replace")).get("token", [""])[0]
        if (right := self._tokens.right(token)) is None:
            return self._refuse(request, 401, "this token is not valid")
        path, query = "/" + quote(request.scope["path"].lstrip("/")), request.scope["query_string"]
        response = RedirectResponse(f"{path}?{query.decode('latin-1')}" if query else path, 303)
        if request.state.right == "write":
            return response
        response.set_cookie(
            self._tokens.cookie_name,
            self._tokens.cookies[right],
            max_age=_COOKIE_SECONDS,
            secure=request.scope["scheme"] == "https",
            httponly=True,
            samesite="lax",
        )
        return response
