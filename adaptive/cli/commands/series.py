from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from adaptive.cli.common import AsJson, Confidence, Force, emit, note, page_output
from adaptive.cli.findings import IgnoreErrors, ScoreColumn
from adaptive.cli.gating import BetterFlag, Deterministic
from adaptive.core.errors import InputError
from adaptive.core.reading import PLAIN, Reading, beside

if TYPE_CHECKING:
    from adaptive.tracking.series.points import Measured


def command(
    sources: Annotated[
        list[Path], typer.Argument(help="Journals or specs; or one table of runs, or eval logs.")
    ],
    by: Annotated[
        str | None, typer.Option(help="step or date. By default, from the names.")
    ] = None,
    at: Annotated[
        Path | None, typer.Option(help="A table of each name's step or date, and perhaps its line.")
    ] = None,
    step: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=NUMBER", help="The step of a name that has none. Repeatable."),
    ] = None,
    score: ScoreColumn = None,
    ignore_errors: IgnoreErrors = None,
    better: BetterFlag = None,
    deterministic: Deterministic = False,
    confidence: Confidence = 0.95,
    report: Annotated[Path, typer.Option(help="Write the page here.")] = Path("series.html"),
    force: Force = False,
    as_json: AsJson = False,
    reading: Reading = PLAIN,
) -> None:
    """Plot results against step or date, and mark the changes that are real."""
    from adaptive.report.page import write_page
    from adaptive.report.text import as_text
    from adaptive.tracking.series.analysis import analyse, check_size
    from adaptive.tracking.series.places import order_note, places
    from adaptive.tracking.series.view import view

    page, steps = page_output(report, [*sources, at], force), dict(map(_step, step or ()))
    assert page is not None
    notes: list[str] = []
    try:
        results = _results(sources, reading, score, ignore_errors or [], notes)
        check_size(len(results))
        where = places(results, by, at and beside(reading).of(at), steps)
        notes += order_note(results, where)
    finally:
        for text in notes:
            note(f"note: {text}")
    series = analyse(results, where, confidence, better, deterministic)
    shown = view(series, notes)
    document = {"answer": shown.sentence, **dict(series), "notes": notes, "report": report}
    write_page(page, shown)
    emit(document, f"{as_text(replace(shown, warnings=()))}\nReport: {page}", as_json=as_json)


def _step(entry: str) -> tuple[str, float]:
    name, _, number = entry.rpartition("=")
    with suppress(ValueError):
        if name and 0 <= float(number) < float("inf"):
            return name.removesuffix(".db"), float(number)
    raise InputError(f"write each --step as NAME=NUMBER, such as final=9000, not {entry!r}")


def _results(
    sources: list[Path],
    reading: Reading,
    score: str | None,
    ignore_errors: list[str],
    notes: list[str],
) -> list["Measured"]:
    """A checkpoint that has no journal yet is left out, with a note."""
    from adaptive.cli.sources import is_spec, open_sources
    from adaptive.evidence.tables import both_ways
    from adaptive.journal.store import is_journal
    from adaptive.readers import load_runs
    from adaptive.tracking.series.analysis import check_size
    from adaptive.tracking.series.points import from_runs, from_studies

    first, *others = [found for path in sources for found in sorted(path.glob("*.db")) or [path]]
    if not others and not first.exists():
        raise InputError(f"there is no journal or table at {first}")
    if not others and not (is_spec(first) or (first.is_file() and is_journal(first))):
        runs = load_runs(reading.of(first), score=score)
        notes += runs.scored().notes
        if errors := int(runs.counts_both_ways(ignore_errors).sum()):
            notes.append(both_ways(errors, len(runs)).message)
        return from_runs(runs, ignore_errors)
    if score or ignore_errors:
        raise InputError("--score and --ignore-errors are for a table or logs: a study has its own")
    check_size(max(len(others) + 1, 2))
    return from_studies(open_sources([first, *others], missing=notes).named, notes)
