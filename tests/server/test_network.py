"""A server and a worker on two hosts, which are network namespaces joined by a veth pair."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from adaptive import Study
from tests.server.conftest import SPEC, TOKEN

ADAPTIVE = [sys.executable, "-m", "adaptive"]
SERVER, WORKER = "192.0.2.1", "192.0.2.2"  # reserved for documentation, and routed nowhere
# The first trial takes the link down for longer than an idle connection is kept.
AGENT = """
if grep -q '"id": 0'; then ip link set wire down; sleep 6; fi
echo '{"score": 1, "cost": 2}'
"""


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


@pytest.fixture
def hosts():
    """The names of the server's namespace and the worker's. Each reaches only the other."""
    if not shutil.which("ip") or os.geteuid() != 0:
        pytest.skip("network namespaces need root, and iproute2's ip on PATH")
    names = [f"adaptive-{role}-{os.getpid()}" for role in ("server", "worker")]
    with ExitStack() as made:
        for name in names:
            if subprocess.run(["ip", "netns", "add", name]).returncode:
                pytest.skip("this machine does not let root make a network namespace")
            made.callback(ip, f"netns delete {name}")
        ip(f"-n {names[0]} link add wire type veth peer name wire netns {names[1]}")
        for name, address in zip(names, (SERVER, WORKER), strict=True):
            ip(f"-n {name} address add {address}/30 dev wire")
            ip(f"-n {name} link set wire up")
        yield names


@pytest.mark.slow
def test_a_worker_on_another_host_loses_no_trial_when_its_link_drops(hosts, tmp_path):
    (tmp_path / "s.toml").write_text(SPEC.replace("= 50", "= 3"))
    own = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}

    with ExitStack() as running:

        def start(host, *arguments):
            process = subprocess.Popen(
                ["ip", "netns", "exec", host, *ADAPTIVE, *arguments],
                env=own | {"ADAPTIVE_TOKEN": TOKEN},
                cwd=tmp_path,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            running.enter_context(process)
            running.callback(process.terminate)
            return process

        server = start(hosts[0], "serve", "--host", SERVER)
        assert "without TLS" in server.stderr.readline()
        url = f"http://{SERVER}:8750/studies/s"
        worker = start(hosts[1], "work", url, "--wait", "60", "--json", "--", "sh", "-c", AGENT)
        assert any("again for up to" in line for line in worker.stderr)
        ip(f"-n {hosts[1]} link set wire up")
        ran = json.loads(worker.communicate(timeout=120)[0])

    assert ran == {"trials": 3, "errors": 0, "cost": 6, "stop_reason": "max_trials"}
    result = Study.open(tmp_path / "s.db").result()
    assert (result.trials, result.cost, result.pending) == (3, 6, 0)
