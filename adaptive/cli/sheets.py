"""`ask --sheet` and `tell --sheet`, for trials that a person grades in a spreadsheet."""

from pathlib import Path
from typing import Any

from adaptive.cli.answers import describe
from adaptive.cli.common import note
from adaptive.core.errors import InputError
from adaptive.core.reading import Reading
from adaptive.integrations.batches.sheets import read_sheet, sheet_output, write_sheet
from adaptive.report.answer import ending
from adaptive.report.wording import count
from adaptive.study.study import Study

Answer = tuple[dict[str, Any], str]


def needs_journal(served: object) -> None:
    if served:
        raise InputError("--sheet needs the study's journal or spec, and not its URL")


def ask_sheet(study: Study, path: Path, rows: int, lease: float, ceiling: float | None) -> Answer:
    """Write the rows that are still open, and new ones up to so many `rows`."""
    if not study.design.pool:
        raise InputError("the study has no items, so it has no replies for a sheet")
    output, before = sheet_output(path), len(study.unfinished)
    with study.batch():
        while len(study.unfinished) < rows and study.ask(lease=lease, ceiling=lambda _: ceiling):
            pass
    if not (total := len(study.unfinished)):
        return {"sheet": None, "rows": 0, "new": 0}, ending(study.result())
    write_sheet(study, output)
    earlier = f", with {before:,} that were still open" * bool(before)
    text = (
        f"Wrote {count(total, 'row')} to {path}{earlier}. "
        "Under `label`, write yes (1) or no (0), in the sense of the judge's verdicts. Then: "
        f"adaptive tell {study.journal} --sheet {path}"
    )
    return {"sheet": path, "rows": total, "new": total - before}, text


def tell_sheet(
    study: Study, path: Path, reading: Reading, cost: float | None, *, relabel: bool
) -> Answer:
    new, differ, notes = read_sheet(study, path, reading, cost)
    with study.batch():
        for trial, outcome in new.items():
            study.tell(trial, outcome)
    if relabel:
        study.revise(study.identity, {}, None, differ)
    for text in notes:
        note(f"note: {text}")
    told, still = count(len(new), "new label"), len(study.unfinished)
    lines = [f"Recorded {told}."]
    if differ:
        what = "Replaced" if relabel else "Without --relabel, kept"
        lines.append(f"{what} {count(len(differ), 'earlier label')} that the sheet has otherwise.")
    if still:
        lines.append(f"{count(still, 'row')} still open: the interval holds for any label there.")
    document = {"told": len(new), "differ": len(differ), "pending": still}
    return document, f"{' '.join(lines)}\n{describe(study)[1]}"
