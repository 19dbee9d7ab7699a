import os
import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.importorskip("fastapi")
pytest.importorskip("uvicorn")

import httpx

from adaptive.server import app, folder
from adaptive.server.access import Tokens

TOKEN = "test-token-0123456789"
SPEC = '[[axes]]\nname = "size"\nlow = 0\nhigh = 10\n\n[stop]\nmax_trials = 50\n'


class Site(httpx.Client):
    """A real server on loopback, for a folder that holds `s.toml`, and a client of it."""

    def __init__(self, path):
        self.folder, self.tokens, self.port = path, Tokens(TOKEN), 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}"
        headers = {"Authorization": f"Bearer {TOKEN}"}
        # Without TLS there is nothing to verify, and loading the certificates is slow.
        super().__init__(
            base_url=self.url, headers=headers, timeout=60, verify=False, trust_env=False
        )

    def start(self):
        listener = app.listen("127.0.0.1", self.port)
        self.port, self.app = listener.getsockname()[1], app.build(self.folder, self.tokens)
        self._server = app.server(self.app)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()

    def stop(self, wait=True):
        self._server.should_exit = True
        if wait:  # uvicorn takes up to 0.2 s
            self._thread.join()

    @contextmanager
    def away(self):
        """Stop the server, and start one that knows only the files."""
        self.stop()
        yield
        self.start()

    def edit(self, old, new):
        spec = self.folder / "s.toml"
        spec.write_text(spec.read_text().replace(old, new))
        os.utime(spec, (time.time(), time.time()))  # a file's own clock is coarser

    def call(self, route, name="s", key=None, **body):
        headers = {"Idempotency-Key": key} if key else {}
        response = self.post(f"/api/studies/{name}/{route}", json=body, headers=headers)
        assert response.status_code == 200, response.text
        return response.json()

    def ids(self, **body):
        return [trial["id"] for trial in self.call("ask", **body)["trials"]]

    def read(self, route="", name="s", **query):
        return self.get(f"/api/studies/{name}{route}", params=query).raise_for_status().json()


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_RESCAN_SECONDS", 0)
    monkeypatch.setenv("ADAPTIVE_TOKEN", TOKEN)
    (path := tmp_path / "lab").mkdir()
    (path / "s.toml").write_text(SPEC)
    with Site(path) as made:
        yield made
        made.stop(wait=False)


@pytest.fixture
def no_images(monkeypatch):
    monkeypatch.setattr("adaptive.report.plotting.svg", lambda plot: b"<svg/>")


@pytest.fixture
def proxy(site, tmp_path):
    """nginx with TLS on loopback, set up as the guide says, and the file of both of its logs."""
    if not (nginx := shutil.which("nginx")):
        pytest.skip("there is no nginx on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    guide = (Path(__file__).parents[2] / "docs/guides/serve.md").read_text()
    server = re.search(r"```nginx\n(.*?)```", guide, re.DOTALL)[1]
    server = server.replace("443", f"127.0.0.1:{address[1]}").replace("/etc/ssl/", "")
    server = server.replace("http://127.0.0.1:8750", site.url)
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; error_log log; events {}\n"
        f"http {{ access_log log; {temporary} {server} }}"
    )
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-keyout", "studies.key", "-out", "studies.pem"]
    subprocess.run([*certify.split(), *files], cwd=tmp_path, check=True, capture_output=True)
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "log"]) as process:
        while not (tmp_path / "pid").exists():  # it is written once the port is open
            assert process.poll() is None
            time.sleep(0.02)
        yield SimpleNamespace(url=f"https://127.0.0.1:{address[1]}", log=tmp_path / "log")
        process.terminate()
