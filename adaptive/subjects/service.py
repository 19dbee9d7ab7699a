"""A harness behind a URL."""

from typing import Any, Literal

from pydantic import JsonValue, PrivateAttr

from adaptive.core.frozen import Positive
from adaptive.core.keys import read_key
from adaptive.core.stop import Stop
from adaptive.kinds.design import Design
from adaptive.subjects.harness import Harness
from adaptive.subjects.transport import Connections, Url, address


class Http(Harness):
    """Posts the trial as JSON to `url`, and reads the outcome from the response.

    The key in the variable `api_key_env` is sent as a bearer token. A response that takes over
    `timeout` seconds is a time-out. `cost_ceiling` is the most that
    one attempt can cost, and makes a budget hard. Change `version` when the service changes.
    """

    kind: Literal["http"] = "http"
    url: Url
    api_key_env: str | None = None
    timeout: Positive = 600.0

    _connections: Connections = PrivateAttr(default_factory=Connections)

    def _key(self) -> str:
        return read_key(self.api_key_env) if self.api_key_env else ""

    def _describe(self) -> dict[str, JsonValue]:
        return super()._describe() | {"url": address(self.url)}

    def check(self, design: Design, stop: Stop) -> None:
        super().check(design, stop)
        self._key()

    async def _exchange(self, request: dict[str, Any]) -> Any:
        headers = {"authorization": f"Bearer {key}"} if (key := self._key()) else {}
        return await self._connections.post(
            self.url, request, headers=headers, timeout=self.timeout
        )

    async def aclose(self) -> None:
        await self._connections.aclose()
