"""Talks to a served study. Every request is safe to repeat, so a failed one is tried again."""

import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any, Self
from urllib.parse import quote

import httpx

from adaptive.core.errors import AdaptiveError, InputError
from adaptive.core.limits import MAX_TRIALS_PER_REQUEST
from adaptive.core.redaction import declare
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.server import messages as m

# A command's argument has been through `Path`, which makes one slash of two.
_URL = re.compile(r"(https?):[/\\]+(.*)", re.IGNORECASE)
_STUDY = re.compile(r"(.*?)(?:/api)?/studies/([^/]+)(?:/(?:trials|report).*|/)?")
_PASSING = (408, 429, 502, 503, 504)  # what a proxy answers while the server is away
_FIRST_DELAY, _LONGEST_DELAY = 0.25, 10.0
_TIMEOUT = httpx.Timeout(120, connect=10)


class Unreachable(AdaptiveError):
    """The server gave no answer for as long as the client would wait."""


def as_url(source: str | os.PathLike[str]) -> str | None:
    """The web address that a command's argument is, or None if it is a file's name."""
    found = _URL.fullmatch(os.fspath(source))
    return found and f"{found[1]}://{found[2]}".replace("\\", "/")


class RemoteStudy:
    """A study by the address of its page or its API, with the token of the link or the environment.

    A request is repeated for up to `patience` seconds. `notify` hears of its first failure.
    """

    def __init__(
        self, url: str, patience: float, notify: Callable[[str], None] = lambda _: None
    ) -> None:
        try:
            given = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InputError(f"the study's URL is not valid: {error}") from None
        path = given.raw_path.decode().partition("?")[0]
        if not (given.host and (found := _STUDY.fullmatch(path))):
            raise InputError("give a study's URL, such as http://127.0.0.1:8750/studies/NAME")
        linked = httpx.QueryParams(url.partition("#")[2]).get("token") or given.params.get("token")
        token = (linked or os.environ.get("ADAPTIVE_TOKEN", "")).strip()
        if not (token and token.isascii() and token.isprintable()):
            raise InputError("set ADAPTIVE_TOKEN to the token that `adaptive serve` has")
        declare(token)
        self._studies = f"{given.scheme}://{given.netloc.decode()}{found[1]}/api/studies"
        self.url, self.patience, self._notify = f"{self._studies}/{found[2]}", patience, notify
        self._http = httpx.Client(headers={"Authorization": f"Bearer {token}"}, timeout=_TIMEOUT)

    def _request(self, url: str, body: Any = None, key: str = "", *, urgent: bool = False) -> Any:
        """An `urgent` request also outwaits a journal that cannot be written for the moment."""
        deadline, delay = time.monotonic() + self.patience, _FIRST_DELAY
        headers = {"Idempotency-Key": key} if key else {}
        content = body and body.model_dump_json(exclude_none=True)
        while True:
            try:
                method = "POST" if body else "GET"
                response = self._http.request(method, url, content=content, headers=headers)
                if response.status_code not in (*_PASSING, 409 if urgent else None):
                    return _document(response)
                cause = _complaint(response)
            except httpx.TransportError as error:
                cause = str(error) or type(error).__name__
            if time.monotonic() + delay > deadline:
                raise Unreachable(f"cannot reach {self.url}: {cause}")
            if delay == _FIRST_DELAY:
                self._notify(f"Trying {self.url} again for up to {self.patience:g} s: {cause}")
            time.sleep(delay)
            delay = min(2 * delay, _LONGEST_DELAY)

    def status(self) -> dict[str, Any]:
        return self._request(self.url)

    def stop(self, name: str | None = None) -> Stop:
        """The stop of this study, or of another on the same server."""
        base = f"{self._studies}/{quote(name, safe='')}" if name else self.url
        return Stop.model_validate(self._request(f"{base}/stop"))

    @property
    def pending(self) -> list[Trial]:
        """The trials in flight."""
        return [trial for trial, _ in self.unfinished]

    @property
    def unfinished(self) -> list[tuple[Trial, float]]:
        """The trials in flight, each with when it was asked."""
        leases = self._request(f"{self.url}/leases")
        return [(Trial.model_validate(each["trial"]), each["since"]) for each in leases]

    def rows(self) -> Iterator[dict[str, Any]]:
        """The finished trials, as in an export."""
        offset = 0
        while offset is not None:
            page = self._request(
                f"{self.url}/trials?offset={offset}&limit={MAX_TRIALS_PER_REQUEST}"
            )
            yield from page["trials"]
            offset = page["next"]

    def ask(self, request: m.Ask) -> m.AskResponse:
        return m.AskResponse.model_validate(
            self._request(f"{self.url}/ask", request, uuid.uuid4().hex)
        )

    def tell(self, trial: int, outcome: Outcome, worker: str | None = None) -> bool:
        body = m.Tell(trial=trial, worker=worker, **dict(outcome))
        return self._request(f"{self.url}/tell", body, uuid.uuid4().hex, urgent=True)["counted"]

    def renew(self, request: m.Renew) -> bool:
        return self._request(f"{self.url}/renew", request)["renewed"]

    def release(self, request: m.Release) -> bool:
        return self._request(f"{self.url}/release", request)["released"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()


def _complaint(response: httpx.Response) -> str:
    try:
        return str(response.json()["error"])
    except (ValueError, LookupError, TypeError):
        return f"HTTP {response.status_code}, and not the answer of `adaptive serve`"


def _document(response: httpx.Response) -> Any:
    if response.status_code == 401:
        raise AdaptiveError("the server refuses the token: set ADAPTIVE_TOKEN to the server's")
    if response.status_code != 200 or "json" not in response.headers.get("content-type", ""):
        raise AdaptiveError(_complaint(response))
    return response.json()
