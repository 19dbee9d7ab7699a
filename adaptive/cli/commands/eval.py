from typing import Annotated, Any

import typer

from adaptive.cli.evaluating import CostFlag, measure, with_shared_flags
from adaptive.cli.gating import Agent


@with_shared_flags
def command(
    context: typer.Context,
    task: Annotated[
        list[str],
        typer.Argument(
            metavar="TASK... [OPTIONS OF INSPECT EVAL]",
            help="A file, file.py@name or a name in Inspect's registry. Several are a suite.",
        ),
    ],
    cost: CostFlag = "tokens",
    agent: Agent = None,
    **shared: Any,
) -> None:
    """Estimate an Inspect task's score, threshold or horizon, or a suite's, from some samples.

    Other options, such as -T and --log-dir, are those of `inspect eval`. The same command resumes.
    Exits with 0 if the target was met, 3 if it stopped short, 4 for "below", 1 on an error.
    """
    measure(_evaluate, context, task, cost, agent, **shared)


def _evaluate(*arguments: Any) -> Any:
    from adaptive.integrations.inspect.unedited import evaluate

    return evaluate(*arguments)
