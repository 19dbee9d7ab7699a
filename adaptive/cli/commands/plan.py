from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adaptive.cli.common import AsJson, Overrides, emit

if TYPE_CHECKING:
    from adaptive.study.study import Study


def command(
    spec: Annotated[Path, typer.Argument(help="The spec to plan. Its subject is never called.")],
    threshold: Annotated[
        float | None, typer.Option(help="A guess at the threshold or score.")
    ] = None,
    slope: Annotated[
        float | None, typer.Option(help="A guess: log odds for each unit or doubling.")
    ] = None,
    cost: Annotated[float | None, typer.Option(min=0, help="The cost of one trial.")] = None,
    judge_agreement: Annotated[
        float | None,
        typer.Option(help="Is a judge that is right this often worth it, for a score?"),
    ] = None,
    judge_cost: Annotated[float, typer.Option(min=0, help="The cost of one verdict.")] = 0.0,
    repeats: Annotated[int, typer.Option(min=1, help="Simulated studies for each subject.")] = 20,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Forecast the trials, cost and width of a study, before any spend."""
    from adaptive.kinds.simulated import Cost
    from adaptive.report.text import as_text
    from adaptive.simulate.planning import plan
    from adaptive.simulate.views import plan_view
    from adaptive.spec import load_spec, setups
    from adaptive.study.study import Study

    if judge_cost and judge_agreement is None:
        raise typer.BadParameter("--judge-cost goes with --judge-agreement")
    judge = None if judge_agreement is None else (judge_agreement, judge_cost)
    plans, texts = [], []
    for setup in setups(load_spec(spec, overrides=overrides or [])):
        study, basis = setup.study(journal=None), "as declared"
        if setup.journal.exists():
            for trial, outcome, _ in Study.open(setup.journal).records:
                study.add(trial.context, outcome, item=trial.item.id if trial.item else None)
                basis = basis if outcome.cost is None else "as in the journal"
        price: float | Cost | None = cost
        if cost is not None:
            basis = "as given"
        elif basis == "as declared" and study.design.aim.has_costs and not _declares_cost(study):
            basis = "as in the history"
        elif basis == "as declared" and setup.subject and not _declares_cost(study):
            price, basis = setup.subject.ceiling, "each trial at its ceiling"
        scenarios = plan(
            study, threshold=threshold, slope=slope, cost=price, repeats=repeats, judge=judge
        )
        plans.append({"name": setup.name, "cost_basis": basis, "scenarios": scenarios})
        texts.append(as_text(plan_view(setup.name, scenarios, basis)))
    emit({"plans": plans}, "\n\n".join(texts), as_json=as_json)


def _declares_cost(study: "Study") -> bool:
    pool = study.design.pool
    return bool(study.design.cost or (pool and any(item.cost for item in pool.items)))
