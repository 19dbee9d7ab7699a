"""Any view as text for a terminal, or as Markdown. Neither has the figures."""

import re
from collections.abc import Iterator, Sequence
from numbers import Integral, Real

from adaptive.core.units import number
from adaptive.report.view import Note, Section, Table, View

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$]")
_FIGURE = re.compile(r"[-−+×$]?\d[\d,.]*%?|–")  # one number, as a unit writes it


def cell(value: object) -> str:
    """A table's value as text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if value is None or isinstance(value, Real):
        return number(None if value is None else float(value))
    return str(value)


def numeric_columns(table: Table) -> list[bool]:
    """For each column, whether it holds only numbers, which stand on the right."""
    return [
        all(_FIGURE.fullmatch(cell(row[column])) for row in table.rows)
        for column in range(len(table.columns))
    ]


def table_text(table: Table) -> str:
    """Rows as lines of columns. A name's line breaks become spaces, so that it forges no row."""
    rows = [[cell(v).replace("\n", " ") for v in row] for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join(filter(None, [*lines, table.caption]))


def warning_text(note: Note) -> str:
    return f"Warning ({note.title}): {note.text}" if note.title else f"Warning: {note.text}"


def _tables(section: Section, title: str = "") -> Iterator[tuple[str, Table]]:
    """Each table, with the heading that it is the first under."""
    title = section.title or title
    for block in section.shown:
        if isinstance(block, Section):
            yield from _tables(block, title)
        elif isinstance(block, Table):
            yield title, block
            title = ""


def as_text(view: View) -> str:
    """The answer, the warnings, the tables and the notes."""
    parts = ["\n".join([view.sentence, *map(warning_text, view.warnings)]).strip()]
    for title, table in _tables(Section("", view.sections())):
        parts.append(f"{title}:\n" * bool(title) + table_text(table))
    return "\n\n".join(filter(None, [*parts, "\n".join(view.notes)]))


def _escaped(text: str) -> str:
    """Text on one line, which Markdown shows as it is. A word joiner keeps "@name" from being a
    mention."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split())).replace("@", "@\u2060")


def table_markdown(table: Table) -> str:
    def line(values: Sequence[object]) -> str:
        return f"| {' | '.join(_escaped(cell(value)) for value in values)} |\n"

    notes = "".join(f"\n{_escaped(note)}\n" for note in table.caption.splitlines())
    rule = ["---:" if numeric else "---" for numeric in numeric_columns(table)]
    return "".join(map(line, [table.columns, rule, *table.rows])) + notes


def as_markdown(view: View) -> str:
    """The same as `as_text`, under the view's title. Users' text is escaped."""
    lines = [*view.sentence.splitlines(), *map(warning_text, view.warnings), *view.notes]
    parts = [f"### {_escaped(view.title)}", *map(_escaped, filter(None, lines))]
    for title, table in _tables(Section("", view.sections())):
        parts.append(f"#### {_escaped(title)}\n\n" * bool(title) + table_markdown(table).rstrip())
    return "\n\n".join(parts) + "\n"
