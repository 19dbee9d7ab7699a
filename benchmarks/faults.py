"""10,000 trials, 256 in flight, against a chat server that fails a fifth of its requests.

The server keeps its own books, which the journal must match.
"""

import argparse
import asyncio
import json
import math
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from email.utils import formatdate
from pathlib import Path

import adaptive
from adaptive import Axis, Stop, Study
from adaptive.subjects import OpenAIChat, Prices
from adaptive.tasks import Arithmetic, Prompt
from benchmarks.loopback import completion, serve

THRESHOLD = 8.3
FAULT_RATE = 0.2
IN_FLIGHT = 256
LATENCY = 0.3
PRICES = Prices(input=1, output=4)
BILL = (20 * 1 + 5 * 4) / 1e6  # of the 20 input and 5 output tokens that each completion reports
UNBILLED = ["429", "429 seconds", "429 ms", "429 date", "503", "529"]
BILLED = ["500", "502", "reset", "stall", "cut off", "not JSON", "null", "no usage", "huge"]


class FaultyModel:
    """Adds by a known logistic curve. It bills every request that it did not turn away."""

    def __init__(self, seed, patience):
        self.rng, self.patience, self.full = random.Random(seed), patience, asyncio.Event()
        self.faults, self.answers = Counter(), Counter()
        self.requests, self.billed, self.open, self.most_open = 0, 0.0, 0, 0

    async def __call__(self, request):
        self.requests += 1
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        if self.open == IN_FLIGHT:
            self.full.set()
        with suppress(TimeoutError):  # the first answers wait until every place is taken
            await asyncio.wait_for(self.full.wait(), self.patience)
        self.full.set()
        await asyncio.sleep(LATENCY)
        self.open -= 1
        question = request.body["messages"][-1]["content"]
        a, b = question.split(" + ")
        right = self.rng.random() < 1 / (1 + math.exp(len(a) - THRESHOLD))
        reply = str(int(a) + int(b) + (not right))
        fault = self.rng.choice(UNBILLED + BILLED) if self.rng.random() < FAULT_RATE else None
        self.billed += 0 if fault in UNBILLED else BILL
        if fault:
            self.faults[fault] += 1
        if fault in (None, "no usage"):
            self.answers[hash((question, reply))] += 1
            request.respond(completion(reply, usage=None if fault else (20, 5)))
        else:
            await self._misbehave(request, fault)

    async def _misbehave(self, request, fault):
        waits = {
            "429 seconds": {"retry-after": "0.02"},
            "429 ms": {"retry-after-ms": "20"},
            "429 date": {"retry-after": formatdate(time.time() + 0.1, usegmt=True)},
        }
        match fault:
            case "reset":
                request.reset()
            case "stall":
                await asyncio.sleep(600)
            case "cut off":
                request.respond(b'{"choices": [', length=500)
                request.writer.close()
            case "not JSON":
                request.respond(b"<html>Bad gateway</html>")
            case "null":
                request.respond(completion(None))
            case "huge" if self.faults[fault] % 10 == 1:
                await request.flood()
            case "huge":
                request.respond(b" " * 2**16, length=2**33)
            case _:
                request.respond({"error": {"message": fault}}, int(fault[:3]), waits.get(fault))


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(folder, stop, *, seed=0, stall=20.0):
    """Run a study against the faulty model, and compare the reopened journal with its books."""
    model, journal, memory = FaultyModel(seed, stall / 2), Path(folder) / "faults.db", []
    study = Study([Axis(name="digits", low=4, high=16, integer=True)], stop, journal=journal)
    with serve(model) as url:
        subject = OpenAIChat(
            model="mock",
            base_url=url,
            max_tokens=8,
            prices=PRICES,
            timeout=stall,
            task=Arithmetic(),
            prompt=Prompt(template="{question}"),
        )
        adaptive.run_blocking(
            study,
            subject,
            IN_FLIGHT,
            backoff=0.01,
            on_trial=lambda *_: memory.append(peak_megabytes()),
        )
    stored = Study.open(journal)
    result = stored.result()
    scored = [record.outcome for record in stored.records if record.outcome.error is None]
    told = Counter(hash((outcome.prompt[-1]["content"], outcome.reply)) for outcome in scored)
    return {
        **result.model_dump(
            include={"trials", "errors", "stop_reason", "threshold", "low", "high"}
        ),
        "requests": model.requests,
        "faults": dict(model.faults),
        "most_in_flight": model.most_open,
        "lost": (model.answers - told).total(),
        "doubled": (told - model.answers).total(),
        "billed": model.billed,
        "counted": result.cost + result.unconfirmed_cost,
        "peak_megabytes_by_quarter": [memory[len(memory) * k // 4 - 1] for k in (1, 2, 3, 4)],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    stops = [Stop(max_trials=300 if quick else 10_000), Stop(max_cost=0.01 if quick else 0.1)]
    for stop in stops:
        with tempfile.TemporaryDirectory() as folder:
            wall, cpu = time.perf_counter(), time.process_time()
            figures = measure(folder, stop, stall=2.0 if quick else 20.0)
            figures["seconds"] = time.perf_counter() - wall
            figures["cpu_seconds_with_server"] = time.process_time() - cpu
        print(json.dumps({"stop": stop.model_dump(exclude_defaults=True), **figures}))


if __name__ == "__main__":
    main()
