from typing import Annotated, Any

import typer

from adaptive.cli.evaluating import CostFlag, measure, with_shared_flags


@with_shared_flags
def command(
    context: typer.Context,
    dataset: Annotated[
        list[str],
        typer.Argument(
            metavar="DATASET... [OPTIONS OF HARBOR RUN]",
            help="A folder of tasks, or a name in Harbor's registry. Several are a suite.",
        ),
    ],
    cost: CostFlag = "dollars",
    baseline_agent: Annotated[
        str | None, typer.Option(help="The baseline, among jobs of several agents.")
    ] = None,
    **shared: Any,
) -> None:
    """Estimate a Harbor dataset's score or time horizon from some of its tasks.

    Other options, such as --agent and --env, are those of `harbor run`. The same command resumes.
    Exits with 0 if the target was met, 3 if it stopped short, 4 for "below", 1 on an error.
    """
    measure(_evaluate, context, dataset, cost, baseline_agent, **shared)


def _evaluate(*arguments: Any) -> Any:
    from adaptive.integrations.harbor.unedited import evaluate

    return evaluate(*arguments)
