import os
from typing import TYPE_CHECKING, Annotated

import typer

from adaptive.cli.common import AsJson, emit, note

if TYPE_CHECKING:
    from adaptive.server.worker import Worker


def command(
    url: Annotated[str, typer.Argument(help="A study of `adaptive serve`.")],
    program: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND", help="Runs one trial, with no shell.")
    ],
    trials: Annotated[int | None, typer.Option(min=1, help="Leave after this many trials.")] = None,
    lease: Annotated[
        float, typer.Option(help="Seconds after this worker dies until its trial is offered again.")
    ] = 600.0,
    timeout: Annotated[float | None, typer.Option(help="Seconds that one trial may take.")] = None,
    ceiling: Annotated[
        float | None, typer.Option(min=0, help="The most a trial can cost: makes the budget hard.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="What the pages call this worker; by default HOST:PID.")
    ] = None,
    transcript: Annotated[
        str | None, typer.Option(help="Each trial's web address, with {id} for its id.")
    ] = None,
    wait: Annotated[
        float, typer.Option(min=0, help="Seconds to keep trying a server that does not answer.")
    ] = 600.0,
    as_json: AsJson = False,
) -> None:
    """Run a served study's trials with a command, until the study is done.

    The command reads a trial as JSON and prints a score or an outcome. The token is ADAPTIVE_TOKEN.
    """
    import socket

    from adaptive.cli.remote import checked_link
    from adaptive.cli.signals import run_until_terminated
    from adaptive.core.units import number
    from adaptive.report.wording import count
    from adaptive.server.client import RemoteStudy
    from adaptive.server.messages import Ask
    from adaptive.server.worker import Worker
    from adaptive.subjects.command import Command

    request = Ask(
        lease=lease, ceiling=ceiling, worker=name or f"{socket.gethostname()}:{os.getpid()}"
    )
    subject = Command(command=tuple(program), timeout=timeout)
    with RemoteStudy(url, wait, note) as study:
        for variable in ("ADAPTIVE_TOKEN", "ADAPTIVE_READ_TOKEN"):
            os.environ.pop(variable, None)  # an agent that is being tested must not score itself
        worker = Worker(study, subject, request, note, checked_link(transcript))
        run_until_terminated(worker.run(trials), lambda: _interrupt(worker))
    document = {key: getattr(worker, key) for key in ("trials", "errors", "cost", "stop_reason")}
    done = f"The study is done ({worker.stop_reason}). " if worker.stop_reason else ""
    ran = f"{count(worker.trials, 'trial')} and {count(worker.errors, 'error')}"
    emit(document, f"{done}This worker told {ran}, costing {number(worker.cost)}.", as_json=as_json)


def _interrupt(worker: "Worker") -> bool:
    """As in a run, a first Ctrl-C lets the trial finish, and a second gives it back."""
    if not (again := worker.stopping.is_set()):
        note("Leaving after this trial. Press Ctrl-C again to give it back instead.")
        worker.stopping.set()
    return again
