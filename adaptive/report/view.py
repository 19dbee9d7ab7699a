"""What a result shows, whatever its kind. The renderers know these types and nothing else."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from adaptive.core.units import Quantity, Unit
from adaptive.report.charts import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Plot


@dataclass(frozen=True)
class Link:
    """A table's cell that leads elsewhere. A user's address must come through `links`."""

    text: str
    url: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    """Rows of text, links, numbers, bools or None. A quantity comes as its `Unit` writes it.

    A table with a `name` can be saved under it as Markdown and as CSV. The CSV holds `records`, if
    there are any, so that it can give plain numbers where the page gives words.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    name: str = ""
    records: Sequence[dict[str, Any]] = ()

    def trimmed(self) -> "Table":
        """The table without the columns that hold only None."""
        kept = [n for n in range(len(self.columns)) if any(r[n] is not None for r in self.rows)]
        rows = [[row[n] for n in kept] for row in self.rows]
        return Table([self.columns[n] for n in kept], rows, self.caption, self.name, self.records)


@dataclass(frozen=True)
class Figure:
    """A picture. `alt` says what it shows, for those who cannot see it.

    `plot` is a chart, a function that makes one when a renderer draws it, or a matplotlib figure.
    A figure with a `name` can be saved under it as SVG and as PDF.
    """

    plot: "Callable[[], Chart] | Chart | Plot"
    alt: str
    caption: str = ""
    name: str = ""

    def made(self) -> "Chart | Plot":
        return self.plot() if callable(self.plot) else self.plot


@dataclass(frozen=True)
class Note:
    """A paragraph that stands out: a warning, a check that passed, or something not examined."""

    text: str
    tone: Literal["warning", "good", "neutral"] = "warning"
    title: str = ""
    code: str = ""  # a command, on a line of its own that never breaks


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. Text is a paragraph, and a section inside one is a subsection.

    A `folded` section shows only its heading until it is opened.
    """

    title: str
    blocks: Sequence["Block | None"] = ()
    folded: bool = False

    @property
    def shown(self) -> list["Block"]:
        """The blocks that have something in them."""
        return [block for block in self.blocks if block and not _is_empty(block)]


Block = str | Table | Figure | Note | Section


def _is_empty(block: Block) -> bool:
    if isinstance(block, Section):
        return not block.shown
    return isinstance(block, Table) and not block.rows


class Fact(NamedTuple):
    """One of the figures beside the answer, with a remark in small type."""

    label: str
    value: str
    remark: str = ""


class Status(NamedTuple):
    """A word for what a study is doing, and a sentence that says what it means or what to do."""

    name: str
    tone: Literal["live", "good", "warning", "bad", "quiet"]
    detail: str


@dataclass(frozen=True, kw_only=True)
class View:
    """A result as its reader meets it. The fields are in the order of a page.

    The first screen runs from `title` to `figure`: `about` says what was measured, and `warnings`
    are those that change the reading. `notes` say what was assumed or left out, and are folded.
    A view is made at each `tell`, so what takes time is left to `details` and to the figures.

    `headline` is a study's estimate. Its interval's width is in `width_unit`, if that is not the
    usual one for the headline's unit. `status` replaces the state that a live page would show.
    """

    title: str = ""
    about: str = ""
    sentence: str = ""
    facts: Sequence[Fact] = ()
    warnings: Sequence[Note] = ()
    figure: Figure | None = None
    tables: Sequence[Table] = ()
    details: Callable[[], Iterable[Section]] = tuple
    notes: Sequence[str] = ()
    headline: Quantity | None = None
    own: Quantity | None = None  # the subject's estimate, also where the headline is its change
    whose: str = ""  # the candidate that the headline is of, where a study picks one
    width_unit: Unit | None = None
    width_name: str = "Interval width"  # another, if the width is not that of the headline
    status: Status | None = None

    def sections(self) -> list[Section]:
        """All that follows the main figure."""
        notes = Section("Notes on reading", self.notes, folded=True)
        return [each for each in (Section("", self.tables), *self.details(), notes) if each.shown]

    def as_section(self, title: str, *, folded: bool = False) -> Section:
        """The view as a part of another."""
        blocks = [self.sentence, *self.warnings, self.figure, *self.sections()]
        return Section(title, blocks, folded)


def merged(messages: Iterable[str]) -> list[str]:
    """Messages of the form "name: finding", with the names that share a finding put together."""
    names: dict[str, list[str]] = {}
    for message in dict.fromkeys(messages):
        name, colon, finding = message.partition(": ")
        names.setdefault(colon + finding or message, []).append(name if colon else "")
    return ["; ".join(group) + finding for finding, group in names.items()]
