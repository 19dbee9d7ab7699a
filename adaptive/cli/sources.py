"""Finds the studies that a command is about: in journals, or in the journals of a spec."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from adaptive.core.errors import InputError, JournalError, suggest
from adaptive.journal.locks import taking_turn
from adaptive.journal.store import is_journal
from adaptive.study.study import Study

if TYPE_CHECKING:
    from adaptive.spec import Setup, Spec

_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".eval"}


class Opened(NamedTuple):
    """Read-only snapshots by name. `several` says whether they are shown as a list."""

    named: dict[str, Study]
    several: bool
    inputs: list[Path]
    title: str | None
    report: Path

    @property
    def studies(self) -> Study | dict[str, Study]:
        return self.named if self.several else next(iter(self.named.values()))


def is_spec(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def open_sources(
    paths: Sequence[Path], level: float | None = None, missing: list[str] | None = None
) -> Opened:
    """Open each journal, and the journals of each spec.

    With `missing`, a journal that does not exist is left out, and noted there.
    """
    journals: list[tuple[str, Path]] = []
    inputs, title, report, several = list(paths), None, paths[0].with_suffix(".html"), False
    for path in paths:
        if path.suffix.lower() in _TABLES and not is_journal(path):
            raise InputError(
                f"{path} is not a study's journal or spec. For runs that you already have, use "
                "`adaptive fit`, `horizon`, `series` or `compare`"
            )
        if not is_spec(path):
            journals.append((path.stem, path))
            continue
        from adaptive.spec import load_spec, setups

        spec = load_spec(path)
        journals += [(setup.name, setup.journal) for setup in setups(spec)]
        inputs += spec.inputs
        several |= spec.has_several_studies
        if len(paths) == 1:
            title, report = spec.title, spec.report_path
    if len(dict(journals)) < len(journals):
        journals = [(str(journal), journal) for _, journal in journals]
    if len(paths) > 1:
        several, report = True, Path("report.html")
    if missing is not None:
        missing += [f"there is no journal at {j} yet" for _, j in journals if not j.exists()]
        journals = [(name, journal) for name, journal in journals if journal.exists()]
    named = {name: Study.open(journal, level=level) for name, journal in journals}
    return Opened(named, several, inputs, title, report)


def one_setup(path: Path, subject: str | None) -> "Setup | None":
    """The setup of a spec's only subject, or of the one named. None if `path` is a journal."""
    if not is_spec(path):
        if subject is not None:
            raise InputError(
                "--subject picks one of a spec's subjects; a journal holds one, so leave it out"
            )
        return None
    from adaptive.spec import load_spec

    return pick_setup(load_spec(path), subject)


def pick_setup(spec: "Spec", subject: str | None) -> "Setup":
    """The setup of the spec's only subject, or of the one named."""
    from adaptive.spec import setups

    path, named = spec.path, {setup.name: setup for setup in setups(spec)}
    if subject is None and len(named) > 1:
        raise InputError(f"{path} has several subjects: give --subject, one of {', '.join(named)}")
    if subject is not None and subject not in named:
        raise InputError(f"{path} has no subject {subject!r}: {suggest(subject, named)}")
    return named[subject or next(iter(named))]


@contextmanager
def open_to_write(source: "Setup | Path", wait: float) -> Iterator[Study]:
    """The study of a setup or a journal, once other `ask` and `tell` commands have had a turn."""
    journal = source if isinstance(source, Path) else source.journal
    if isinstance(source, Path) and not journal.exists():
        raise JournalError(f"there is no journal at {journal}. `adaptive ask SPEC.toml` makes one.")
    with taking_turn(journal, wait):
        opened = (
            Study.open(source, write=True, wait=wait)
            if isinstance(source, Path)
            else source.study()
        )
        with opened as study:
            yield study
