"""`adaptive serve` under load, under kills, and on a long journal: server.py PART

The server is the real command, on loopback. Its CPU time is read from /proc, so this needs Linux.
"""

import argparse
import asyncio
import json
import math
import multiprocessing
import os
import random
import re
import socket
import statistics
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from adaptive import Axis, Stop, Study
from adaptive.cli.main import main

# Each server is a fork of a process that has only imported the code, which makes a restart quick.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["adaptive.cli.main", "adaptive.server.app", "adaptive.curves.threshold.measure"]
)
TOKEN = uuid.uuid4().hex
AXIS = Axis(name="minutes", low=0.25, high=4096, scale="log")
API, PAGE = "/api/studies/run", "/studies/run"
PAGES = [PAGE, PAGE, PAGE, "/", f"{PAGE}/trials?outcome=failure"]
PERIOD = 0.8  # seconds between a page's updates, as in its script
COST = 0.25  # exact in binary, so that sums can be compared exactly


def solved(minutes, seed):
    return random.Random(seed).random() < 1 / (1 + math.exp(0.6 * math.log2(minutes / 30)))


def serve(folder, port, token):
    os.environ["ADAPTIVE_TOKEN"] = token
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.argv = ["adaptive", "serve", folder, "--port", str(port)]
    main()


class Server:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.folder, self.port = folder, probe.getsockname()[1]
        self.start()

    def start(self):
        self.process = FORKS.Process(target=serve, args=(self.folder, self.port, TOKEN))
        self.process.start()

    def kill(self):
        self.process.kill()
        self.process.join()

    def cpu(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(past=0, trials=None):
    with tempfile.TemporaryDirectory() as folder:
        journal, rng = Path(folder) / "run.db", random.Random(0)
        with Study([AXIS], Stop(max_trials=trials), journal=journal) as study, study.batch():
            for seed in range(past):
                minutes = 30 * 2 ** rng.uniform(-3, 3)
                study.add({"minutes": minutes}, solved(minutes, seed), COST)
        server = Server(folder)
        try:
            yield server, journal
        finally:
            server.kill()


class Client:
    """One kept connection, light enough to leave the cores to the server. It repeats a request
    until it is answered, and counts in `cut` those that were sent and got no answer."""

    def __init__(self, server):
        self.port, self.streams, self.cut = server.port, None, 0

    async def __call__(self, path, body=None):
        content = b"" if body is None else json.dumps(body).encode()
        head = (
            f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {TOKEN}\r\nIdempotency-Key: {uuid.uuid4().hex}\r\n"
            f"X-Update: 1\r\nContent-Length: {len(content)}\r\n\r\n"
        )
        while True:
            try:
                self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
                reader, writer = self.streams
                writer.write(head.encode() + content)
                top = await reader.readuntil(b"\r\n\r\n")
                answer = await reader.readexactly(int(re.search(rb"length: (\d+)", top)[1]))
                break
            except (OSError, asyncio.IncompleteReadError):
                self.cut, self.streams = self.cut + bool(self.streams), None
                await asyncio.sleep(0.1)
        assert top.split()[1] == b"200", (path, top, answer[:500])
        return json.loads(answer) if path.startswith("/api") else answer.decode()


async def work(client, name, ran, going=lambda: True):
    while going() and not (asked := await client(f"{API}/ask", {"worker": name}))["done"]:
        for trial in asked["trials"]:
            score = solved(trial["context"]["minutes"], trial["seed"])
            ran.append((trial["id"], score))
            await client(f"{API}/tell", {"trial": trial["id"], "score": score, "cost": COST})
        if not asked["trials"]:
            await asyncio.sleep(0.05)


async def watch(client, path, delays, shown=lambda page: None):
    seen = set()
    while True:
        began = time.perf_counter()
        page = await client(path)
        delays.append(time.perf_counter() - began)
        for figure in set(re.findall(r"/figures/\w+\.svg", page)) - seen:
            seen.add(figure)
            await client(figure)
        shown(page)
        await asyncio.sleep(0.4 if "data-loading" in page else PERIOD)


async def settle(client):
    while "data-loading" in await client(PAGE):
        await asyncio.sleep(0.2)


def in_process(trials):
    with tempfile.TemporaryDirectory() as folder:
        study = Study([AXIS], Stop(max_trials=trials), journal=Path(folder) / "run.db")
        wall, cpu = time.perf_counter(), time.process_time()
        while trial := study.ask(lease=600):
            study.tell(trial, solved(trial.context["minutes"], trial.seed), COST)
        return trials / (time.perf_counter() - wall), trials / (time.process_time() - cpu)


async def load(quick):
    trials, warm = 300 if quick else 3000, 30
    alone = in_process(trials // 5)  # each of its trials waits twice for the disk
    with serving(past=warm, trials=trials + warm) as (server, journal):
        await settle(Client(server))
        ran, delays = [], []
        pages = [asyncio.create_task(watch(Client(server), path, delays)) for path in PAGES]
        wall, cpu = time.perf_counter(), server.cpu()
        await asyncio.gather(*(work(Client(server), f"w{n}", ran) for n in range(64)))
        served = trials / (time.perf_counter() - wall), trials / (server.cpu() - cpu)
        assert not any(page.done() for page in pages)
        assert Study.open(journal).result().trials - warm == len(ran) == trials
        for page in pages:
            page.cancel()
    print("case | trials a second | trials a CPU-second")
    print(f"ask and tell in one process | {alone[0]:.0f} | {alone[1]:.0f}")
    print(f"64 workers and five pages | {served[0]:.0f} | {served[1]:.0f}")
    print(f"ratio | {served[0] / alone[0]:.2f} | {served[1] / alone[1]:.2f}")
    print(f"a page's update: median {statistics.median(delays):.2f} s, most {max(delays):.2f} s")


async def kills(quick):
    times, ran, rng = 3 if quick else 50, [], random.Random(0)
    with serving() as (server, journal):
        clients, killed = [Client(server) for _ in range(8)], 0
        workers = asyncio.gather(
            *(work(each, f"w{n}", ran, lambda: killed < times) for n, each in enumerate(clients))
        )
        while killed < times:
            before = len(ran)
            while len(ran) < before + 4:
                await asyncio.wait([workers], timeout=0.01)
                assert not workers.done(), workers.result()
            await asyncio.sleep(rng.uniform(0, 0.1))
            server.kill()
            server.start()
            killed += 1
        await workers
        study = Study.open(journal)
        result = study.result()
    stored = {trial.id: outcome.score for trial, outcome, _ in study.records}
    print(f"kills {killed}; requests cut off {sum(each.cut for each in clients)}; run {len(ran)}")
    print(f"lost {sum(stored.get(trial) != score for trial, score in ran)}")
    print(f"run twice {sum(n - 1 for n in Counter(trial for trial, _ in ran).values())}")
    print(f"handed out and never run {result.pending}")
    print(f"cost billed {COST * len(ran)}; cost in the journal {result.cost}")


async def update(quick):
    print("trials | updates | median ms to answer | CPU ms for each, figures included")
    for past in (1000, 2000 if quick else 100_000):
        with serving(past) as (server, _):
            client, delays = Client(server), []
            await settle(client)
            updates = max(30, past // 200 + 2)  # enough for the figures to fall due
            trials = (await client(f"{API}/ask", {"count": updates}))["trials"]
            await settle(client)
            await asyncio.sleep(2)
            cpu = server.cpu()
            for trial in trials:
                await asyncio.sleep(0.025)  # with the sleep above: no rush, which puts figures off
                score = solved(trial["context"]["minutes"], trial["seed"])
                await client(f"{API}/tell", {"trial": trial["id"], "score": score, "cost": COST})
                began = time.perf_counter()
                page = await client(PAGE)
                delays.append(time.perf_counter() - began)
                if "data-loading" in page:
                    await settle(client)
            each = (server.cpu() - cpu) / updates
        print(f"{past} | {updates} | {1000 * statistics.median(delays):.1f} | {1000 * each:.1f}")


async def delay(quick):
    past, trials, rng = 60, 5 if quick else 60, random.Random(0)
    patterns = {"numbers": r"<dt>Trials</dt><dd>(\d+)", "figures": r"drawn after (\d+)"}
    told, shown = {}, {part: {} for part in patterns}

    def note(page):
        for part, pattern in patterns.items():
            for number in range(past + 1, int(re.search(pattern, page)[1]) + 1):
                shown[part].setdefault(number, time.perf_counter())

    with serving(past) as (server, _):
        await settle(client := Client(server))
        page = asyncio.create_task(watch(Client(server), PAGE, [], note))
        asked = await client(f"{API}/ask", {"count": trials})
        for number, trial in enumerate(asked["trials"], past + 1):
            await asyncio.sleep(rng.expovariate(1))
            score = solved(trial["context"]["minutes"], trial["seed"])
            told[number] = time.perf_counter()
            await client(f"{API}/tell", {"trial": trial["id"], "score": score, "cost": COST})
        while len(shown["figures"]) < trials:
            assert not page.done(), page.result()
            await asyncio.sleep(0.1)
        page.cancel()
    print("part of the page | median seconds from a tell until it shows | most")
    for part, times in shown.items():
        waits = [times[number] - at for number, at in told.items()]
        print(f"{part} | {statistics.median(waits):.2f} | {max(waits):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["load", "kills", "update", "delay"])
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    asyncio.run(globals()[options.part](options.quick))
