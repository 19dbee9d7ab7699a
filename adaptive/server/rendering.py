"""Turns a template into a page. Its style and its one script are inside it, allowed by hash."""

import hashlib
import time
from base64 import b64encode
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from markupsafe import Markup

from adaptive.core.units import PERCENT, money
from adaptive.report import wording
from adaptive.report.page import templates
from adaptive.report.trials import verdict
from adaptive.report.view import View
from adaptive.server import state
from adaptive.server.selection import turns

_TITLES = {401: "Sign in", 404: "Not found", 409: "This study cannot be opened"}


def study_url(name: str, rest: str = "", **query: object) -> str:
    """The address of a study's page, or of one below it."""
    return with_query(f"/studies/{quote(name, safe='')}{rest}", **query)


def with_query(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "", [])}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


_TEMPLATES = templates("adaptive.server")
_TEMPLATES.globals.update(
    study_url=study_url,
    with_query=with_query,
    verdict=verdict,
    money=money,
    count=wording.count,
    state=state,
)
_TEMPLATES.filters.update(
    duration=wording.duration, moment=state.moment, percent=PERCENT, turns=turns
)
_STYLE, _SCRIPT, _SHARING = (
    Markup(_TEMPLATES.get_template(name).render()) for name in ("live.css", "live.js", "sharing.js")
)


def _hashed(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _page(html: str, status: int, script: str, styles: str) -> Response:
    policy = (
        f"default-src 'none'; script-src {_hashed(script)}; style-src {styles}; "
        "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    )
    content = html.encode(errors="backslashreplace")
    return Response(content, status, {"Content-Security-Policy": policy}, "text/html")


def report_page(view: View, back: str) -> Response:
    """A report as it is written to a file, with a way `back` and the button that shares it."""
    html = _TEMPLATES.get_template("report.html").render(view=view, back=back, script=_SHARING)
    return _page(html, 200, _SHARING, "'unsafe-inline'")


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
    return _page(html, status, _SCRIPT, _hashed(_STYLE))


def failure_page(request: Request, status: int, message: str) -> Response:
    title = _TITLES.get(status, "This request cannot be met")
    wrong = request.method == "POST"
    return render(request, "failure.html", status, title=title, message=message, wrong=wrong)
