"""Turns a template into a page. Its style and its one script are inside it, allowed by hash."""

import hashlib
import json
import time
from base64 import b64encode
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from markupsafe import Markup

from adaptive.core.units import PERCENT, money
from adaptive.report import wording
from adaptive.report.page import templates
from adaptive.server.selection import verdict
from adaptive.server.state import decided

_TITLES = {401: "Sign in", 404: "Not found", 409: "This study cannot be opened"}


def study_url(name: str, rest: str = "", **query: object) -> str:
    """The address of a study's page, or of one below it."""
    return with_query(f"/studies/{quote(name, safe='')}{rest}", **query)


def with_query(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def _turns(value: Any) -> list[tuple[str, str]]:
    """A chat as each turn's role and text. Any other value is one text with no role."""
    if not (value and isinstance(value, list)) or not all(
        isinstance(turn, dict) and turn.keys() == {"role", "content"} for turn in value
    ):
        value = [{"role": "", "content": value}]
    plain = partial(json.dumps, indent=2, ensure_ascii=False)
    return [
        (turn["role"], text if isinstance(text := turn["content"], str) else plain(text))
        for turn in value
    ]


_TEMPLATES = templates("adaptive.server")
_TEMPLATES.globals.update(study_url=study_url, with_query=with_query, verdict=verdict)
_TEMPLATES.globals.update(decided=decided, money=money, count=wording.count)
_TEMPLATES.filters.update(
    duration=wording.duration,
    moment=lambda at: f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC",
    percent=PERCENT,
    turns=_turns,
)
_STYLE, _SCRIPT = (
    Markup(_TEMPLATES.get_template(name).render()) for name in ("live.css", "live.js")
)


def _hashed(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


_POLICY = (
    f"default-src 'none'; script-src {_hashed(_SCRIPT)}; style-src {_hashed(_STYLE)}; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


def as_html(html: str, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(html.encode(errors="backslashreplace"), status, headers, "text/html")


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    """The page. An open page asks for its own address again, and then needs no style or script."""
    right = getattr(request.state, "right", None)
    html = _TEMPLATES.get_template(template).render(
        {"loading": False, **values},
        assets=None if "x-update" in request.headers else (_STYLE, _SCRIPT),
        right=right,
        folder=right and request.app.state.folder.path,
        origin=str(request.base_url).rstrip("/"),
        clock=time.time(),
    )
    return as_html(html, status, {"Content-Security-Policy": _POLICY})


def failure_page(request: Request, status: int, message: str) -> Response:
    title = _TITLES.get(status, "This request cannot be met")
    wrong = "token" in request.query_params
    return render(request, "failure.html", status, title=title, message=message, wrong=wrong)
