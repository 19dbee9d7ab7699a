"""Studies of the shipped recordings, with workers that take their time over each trial."""

import asyncio
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI

from adaptive.core.errors import AdaptiveError
from adaptive.core.trial import Outcome, Trial
from adaptive.server.folder import Served
from adaptive.study.shared import SharedStudy

FIRST = "equals"
# For each wording of the sums: its workers, and the mean seconds that a trial is made to take.
# The first study lasts a minute or two, and the last is soon done.
_PACES = {FIRST: (4, 3.0), "what_is": (2, 3.0), "calculate": (4, 0.1)}
_BUDGET = 60_000  # tokens, over twice what a study needs
_LEASE = 60.0


def write_specs(folder: Path) -> None:
    """The spec of `adaptive demo`, once for each wording."""
    text = (files("adaptive.spec") / "templates" / "demo.toml").read_text(encoding="utf-8")
    text = text.replace("[stop]\n", f"[stop]\nmax_cost = {_BUDGET}\n")
    for wording in _PACES:
        own = text.replace(f'"{FIRST}"', f'"{wording}"')
        own = own.replace("(a replay)", f"({wording})")
        (folder / f"{wording}.toml").write_text(own, encoding="utf-8")


def _take(worker: str, study: SharedStudy) -> list[Trial]:
    return [] if study.done else study.lend(1, _LEASE, None, worker, None)


def _tell(trial: Trial, outcome: Outcome, study: SharedStudy) -> None:
    study.take_in(trial.id, outcome, None, None)


async def _work(served: Served, worker: str, seconds: float) -> None:
    """It never ends, so that a narrower width or a larger budget sets the study going again."""
    setup = served.source.setup
    assert setup and setup.subject
    while True:
        trials = []
        with suppress(AdaptiveError):
            trials = await served.writer.change(partial(_take, worker), spec="needed")
            for trial in trials:
                await asyncio.sleep(seconds * random.uniform(0.3, 1.7))
                await served.writer.change(partial(_tell, trial, await setup.subject(trial)))
        if not trials:
            await asyncio.sleep(1)


@asynccontextmanager
async def working(app: FastAPI) -> AsyncIterator[None]:
    """Keep the workers going for as long as the server runs."""
    tasks = [
        asyncio.create_task(_work(app.state.folder.find(wording), f"replay-{number + 1}", seconds))
        for wording, (workers, seconds) in _PACES.items()
        for number in range(workers)
    ]
    yield
    for task in tasks:
        task.cancel()
