import json
import time
from pathlib import Path
from typing import Annotated

import typer

from adaptive.cli.common import AsJson, Force, Overrides, ReportPath, page_output
from adaptive.cli.findings import IgnoreErrors
from adaptive.cli.gating import (
    Agent,
    BaselineFlag,
    BetterFlag,
    Deterministic,
    Margin,
    SummaryPath,
    gate_answer,
    gate_arguments,
    summary_output,
)
from adaptive.core.reading import PLAIN, Reading


def command(
    spec: Annotated[Path, typer.Argument(help="The spec file.")],
    overrides: Overrides = None,
    journal: Annotated[Path | None, typer.Option(help="Use this journal, not the spec's.")] = None,
    report: ReportPath = None,
    force: Force = False,
    as_json: AsJson = False,
    baseline: BaselineFlag = None,
    margin: Margin = None,
    better: BetterFlag = None,
    deterministic: Deterministic = False,
    agent: Agent = None,
    summary: SummaryPath = None,
    ignore_errors: IgnoreErrors = None,
    reading: Reading = PLAIN,
) -> None:
    """Run a spec's study, or resume it, and write its report.

    Exits with 0 if the target was met, 3 if it stopped short, 4 for "below", 1 on an error.
    With --baseline and --margin it is a gate: 0 is a pass, 4 a regression, and 3 undecided.
    """
    from adaptive.cli.answers import finish
    from adaptive.cli.running import run_setups
    from adaptive.core.gate import BaselineSource
    from adaptive.spec import load_spec, setups

    if agent and baseline is None:
        raise typer.BadParameter("--agent names the baseline in a table: give --baseline")
    if ignore_errors:
        texts = json.dumps(ignore_errors, ensure_ascii=False)
        overrides = [*(overrides or ()), f"stop.ignore_errors={texts}"]
    began, loaded = time.time(), load_spec(spec, overrides or ())
    each = setups(loaded, journal)
    report = report or (journal.with_suffix(".html") if journal else loaded.report_path)
    stored = Path(baseline) if baseline else None
    inputs = [*loaded.inputs, *(setup.journal for setup in each), stored]
    page = page_output(report, inputs, force)
    gate = gate_arguments(margin, better, deterministic)
    if baseline:
        source = reading.of(baseline) if Path(baseline).exists() else baseline
        gate["baseline"] = BaselineSource(source, agent)
    elif margin is not None and loaded.baseline is None:
        raise typer.BadParameter("a gate needs both --baseline and --margin")
    gated = (margin, loaded.margin) != (None, None)
    markdown = summary_output(summary, [*inputs, report], force)
    studies = run_setups(each, **gate)
    finish(
        studies if loaded.has_several_studies else studies[each[0].name],
        report=page,
        as_json=as_json,
        title=loaded.title,
        more=gate_answer(studies, markdown) if gated or markdown else None,
        began=began,
    )
