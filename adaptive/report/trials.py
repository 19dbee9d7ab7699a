"""Single trials as a reader sees them: their text, and the links to their transcripts."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from adaptive.core.redaction import redact
from adaptive.core.trial import Outcome, Record
from adaptive.core.units import PERCENT, money
from adaptive.report.view import Block, Link, Section, Table
from adaptive.study.study import Study

Verdict = Literal["success", "failure", "partial", "error"]

CELL = 300  # characters of a reply or an error
_LATEST = 10  # trials and kinds of error shown; an export has them all
_FAILED = 25  # the same for trials that ended in an error, and for those that scored 0
_WEB_ADDRESS = re.compile(r"https?://[^\s/\\\x00-\x1f][^\s\x00-\x1f]{0,4000}", re.IGNORECASE)


def verdict(outcome: Outcome) -> Verdict:
    named: dict[float | None, Verdict] = {None: "error", 0.0: "failure", 1.0: "success"}
    return named.get(outcome.score, "partial")


def clipped(text: str, limit: int) -> str:
    """The start of a text, without any key that an older journal may hold."""
    text = redact(text[: 8 * limit])
    return text if len(text) <= limit else f"{text[:limit]}…"


def as_text(value: object) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def links(outcome: Outcome) -> list[Link]:
    """The http and https addresses among the values of `data`, with "transcript" first."""
    data = outcome.data if isinstance(outcome.data, dict) else {"transcript": outcome.data}
    found = [
        Link(clipped(name, 40), redact(value))
        for name, value in data.items()
        if isinstance(value, str) and _WEB_ADDRESS.fullmatch(value)
    ]
    return sorted(found, key=lambda link: link.text != "transcript")


def _transcript(outcome: Outcome) -> Link | str | None:
    """A link, or else the place in words: a browser cannot open a harness's log."""
    place = outcome.data.get("transcript") if isinstance(outcome.data, dict) else None
    return next(iter(links(outcome)), clipped(place, CELL) if isinstance(place, str) else None)


def with_transcript(outcome: Outcome, place: str | None) -> Outcome:
    """The outcome with a link or a place in its data, unless it has its own."""
    if place is None:
        return outcome
    data = {} if outcome.data is None else outcome.data
    kept = data if isinstance(data, dict) else {"value": data}
    return outcome.model_copy(update={"data": {"transcript": place, **kept}})


def _question(prompt: object) -> str:
    """The last turn of a chat prompt; the turns before it are in the identity."""
    if isinstance(prompt, list) and prompt and isinstance(prompt[-1], dict):
        prompt = prompt[-1].get("content", prompt[-1])
    return "" if prompt is None else as_text(prompt)


def trial_columns(
    study: Study, records: Sequence[Record], limit: int = CELL
) -> list[tuple[str, Sequence[object]]]:
    """The title and the cells of each column in which one of the records has a value."""
    outcomes, cost = [record.outcome for record in records], money(study.identity.cost_unit)
    columns: list[tuple[str, Sequence[object]]] = [
        ("Trial", [r.trial.id for r in records]),
        *((a.name, [r.trial.context.get(a.name) for r in records]) for a in study.design.axes),
        ("Item", [r.trial.item.id if r.trial.item else None for r in records]),
        ("Prompt", [clipped(_question(o.prompt), limit) or None for o in outcomes]),
        ("Reply", [o.reply and clipped(o.reply, limit) for o in outcomes]),
        ("Score", [None if o.score is None else PERCENT(o.score) for o in outcomes]),
        ("Error", [o.error and clipped(o.error, limit) for o in outcomes]),
        ("Flag", [o.flag for o in outcomes]),
        ("Cost", [None if o.cost is None else cost(o.cost) for o in outcomes]),
        ("Transcript", list(map(_transcript, outcomes))),
    ]
    return [(title, cells) for title, cells in columns if any(c is not None for c in cells)]


def _table(study: Study, records: Sequence[Record], most: int, which: str = "") -> Table:
    titles, cells = zip(*trial_columns(study, records[-most:]), strict=True)
    caption = f"The last {len(cells[0])} of {len(records):,}{which}. An export has them all."
    return Table(titles, list(zip(*cells, strict=True)), caption)


def trials_section(study: Study) -> Section:
    """The latest trials with their replies, and the commonest errors."""
    records = study.records
    blocks: list[Block] = [_table(study, records, _LATEST)]
    errors = Counter(clipped(r.outcome.error, CELL) for r in records if r.outcome.error)
    if errors:
        caption = "An error is not a wrong answer, and does not count towards the estimate."
        blocks.append(Table(["Error", "Trials"], errors.most_common(_LATEST), caption))
    return Section("Latest trials", blocks)


def failed_section(study: Study) -> Section:
    """The latest errors and wrong answers, with their links."""
    records = study.records
    groups = {
        " that ended in an error": [r for r in records if r.outcome.score is None],
        " that scored 0": [r for r in records if r.outcome.score == 0],
    }
    tables = [_table(study, found, _FAILED, which) for which, found in groups.items() if found]
    return Section("Failed trials", tables)
