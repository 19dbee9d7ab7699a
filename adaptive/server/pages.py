"""The routes for people. An open page fetches its own address again to stay up to date."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import ExitStack
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, get_args
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_COMPARED_STUDIES
from adaptive.core.redaction import redacted
from adaptive.core.trial import Flag, Record
from adaptive.report.export import encoded, trial_row
from adaptive.report.identity import study_title
from adaptive.report.page import as_page
from adaptive.report.study import report_view
from adaptive.report.trials import links, trial_columns
from adaptive.report.view import Link, Status
from adaptive.server import sections
from adaptive.server.api import folder_of
from adaptive.server.drawing import MATPLOTLIB
from adaptive.server.folder import NotFound, Served
from adaptive.server.rendering import as_html, render, study_url, with_query
from adaptive.server.selection import Filter, ranged
from adaptive.server.state import meters, placed, spend, state_of, warnings
from adaptive.server.watcher import Snapshot
from adaptive.study.study import Study

router = APIRouter()

_PATIENCE = 0.5  # seconds that a page waits for a journal, before it shows what it has
_PAGE, _LATEST, _IN_FLIGHT = 50, 8, 100  # rows of trials
_CELL = 80  # characters of a prompt, a reply or an error in a row
_MEDIA = {"csv": "text/csv", "jsonl": "application/jsonl"}

Column = Literal["name", "state", "estimate", "trials", "spend", "activity"]


class Row(NamedTuple):
    """A study as a page lists it. It has no snapshot while it loads, or if it has failed."""

    name: str
    title: str
    state: Status
    now: Snapshot | None

    @property
    def activity(self) -> float:
        told = self.now.study.finished if self.now else ()
        return told[-1].at if told else 0.0


_ORDERS: dict[Column, Callable[[Row], Any]] = {
    "name": lambda row: row.name.casefold(),
    "state": lambda row: row.state.name,
    "estimate": lambda row: (
        -math.inf if not row.now or row.now.result.value is None else row.now.result.value
    ),
    "trials": lambda row: row.now.result.trials if row.now else -1,
    "spend": lambda row: row.now.result.cost if row.now else -1,
    "activity": lambda row: row.activity,
}


def _row(served: Served) -> Row:
    source, now = served.source, served.watcher.snapshot
    title = source.setup and source.setup.spec.title
    if source.setup and source.group:
        title = f"{title or source.group}: {source.setup.name}"
    if now:
        return Row(source.name, title or study_title(now.study, now.result), state_of(now), now)
    failure = served.watcher.failure
    loading = Status("Loading", "quiet", "Reading the journal. A long one takes a while.")
    state = Status("Failed", "bad", failure) if failure else loading
    return Row(source.name, title or source.name, state, None)


def _rows(studies: Sequence[Served]) -> list[Row]:
    wait([served.watcher.update() for served in studies], _PATIENCE)
    return [_row(served) for served in studies]


def _listing(request: Request, template: str, rows: list[Row], **values: Any) -> Response:
    loading = values.pop("loading", False) or any(row.state.name == "Loading" for row in rows)
    return render(
        request, template, rows=rows, loading=loading, spend=spend, placed=placed, **values
    )


@router.get("/")
def overview(request: Request, q: str = "", sort: Column = "name", desc: bool = False) -> Response:
    every = _rows(list(folder_of(request).scan().values()))
    rows = [
        row
        for row in sorted(every, key=_ORDERS[sort], reverse=desc)
        if all(
            word in f"{row.name} {row.title} {row.state.name}".casefold()
            for word in q.casefold().split()
        )
    ]
    return _listing(request, "studies.html", rows, every=every, q=q, sort=sort, desc=desc)


@router.get("/compare")
def compare(
    request: Request,
    study: Annotated[list[str] | None, Query(max_length=MAX_COMPARED_STUDIES)] = None,
    view: Literal["together", "series"] = "together",
) -> Response:
    folder, names = folder_of(request), list(dict.fromkeys(study or ()))
    chosen = [folder.find(name) for name in names]
    rows = _rows(chosen)
    shown = {row.name: each for row, each in zip(rows, chosen, strict=True) if row.now}

    def draw() -> Any:
        with ExitStack() as held:
            moments = {
                name: held.enter_context(each.watcher.held()) for name, each in shown.items()
            }
            return (sections.series if view == "series" else sections.together)(moments)

    version = tuple(row.now and row.now.version for row in rows)
    drawing = request.app.state.drawings.get((view, *shown), version, draw) if shown else None
    loading = bool(drawing and drawing.busy)
    values = {"names": names, "view": view, "drawing": drawing, "loading": loading}
    return _listing(request, "compare.html", rows, **values)


def _study_page(
    request: Request, name: str, template: str, values: Callable[[Served, Snapshot], dict[str, Any]]
) -> Response:
    """One of a study's pages, or the page that says why there is none."""
    folder = folder_of(request)
    try:
        served = folder.find(name)
    except InputError:  # a spec with several subjects
        names = [each.source.name for each in folder.groups[name]]
        return RedirectResponse(with_query("/compare", study=names), 303)
    (row,) = _rows([served])
    if not row.now:
        failed = row.state.name == "Failed"
        return render(request, "absent.html", 409 if failed else 200, row=row, loading=not failed)
    writes = request.state.right == "write" and not row.now.run_elsewhere
    return render(request, template, row=row, now=row.now, writes=writes, **values(served, row.now))


def _table(now: Snapshot, records: Sequence[Record]) -> dict[str, Any]:
    """Trials for the template, the newest first. It shows their ids and outcomes itself."""
    records = records[::-1]
    columns = trial_columns(now.study, records, _CELL)[1:]
    return {"records": records, "columns": [c for c in columns if c[0] != "Score"]}


@router.get("/studies/{name}")
def one_study(request: Request, name: str) -> Response:
    def values(served: Served, now: Snapshot) -> dict[str, Any]:
        drawing = None
        if now.result.trials:
            draw = partial(sections.of_study, served.watcher)
            drawing = request.app.state.drawings.get(served, now.version, draw)
        return {
            "drawing": drawing,
            "loading": bool(drawing and drawing.busy),
            "meters": meters(now),
            "warnings": warnings(now, served.source.problem or served.writer.refusal),
            "leases": now.leases[:_IN_FLIGHT],
            **_table(now, now.study.finished[-_LATEST:]),
        }

    return _study_page(request, name, "study.html", values)


class Window(Filter):
    upto: int | None = Field(None, ge=1)  # counted from the oldest, so that new trials move no page


@router.get("/studies/{name}/trials")
def trials(request: Request, name: str, window: Annotated[Window, Query()]) -> Response:
    def values(served: Served, now: Snapshot) -> dict[str, Any]:
        selections = served.watcher.selections
        picked = selections.select(now.study, window)
        total = len(picked)
        end = min(window.upto or total, total)
        start = max(0, end - _PAGE)
        return {
            "window": window,
            "flags": get_args(Flag),
            "families": selections.families(now.study),
            "ranged": ranged(now.study),
            "total": total,
            "start": start,
            "end": end,
            "newer": end + _PAGE if end + _PAGE < total else None,
            **_table(now, picked[start:end]),
        }

    return _study_page(request, name, "trials.html", values)


@router.get("/studies/{name}/trials.{form}")
def download(
    request: Request, name: str, form: Literal["csv", "jsonl"], wanted: Annotated[Filter, Query()]
) -> Response:
    watcher = folder_of(request).find(name).watcher
    now = watcher.current()
    picked, identity = list(watcher.selections.select(now.study, wanted)), now.result.identity
    content = encoded([trial_row(each, name, identity.fingerprint) for each in picked], f".{form}")
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}-trials.{form}"
    return Response(content, headers={"Content-Disposition": disposition}, media_type=_MEDIA[form])


@router.get("/studies/{name}/trials/{number}")
def one_trial(request: Request, name: str, number: int) -> Response:
    def values(_: Served, now: Snapshot) -> dict[str, Any]:
        record = now.study.record(number)
        lease = next((each for each in now.leases if each.trial.id == number), None)
        if not (shown := record or lease):
            raise NotFound(f"trial {number} of {name} is neither finished nor in flight")
        return {
            "trial": shown.trial,
            "record": record,
            "lease": lease,
            "outcome": record and redacted(record.outcome),  # an older journal may hold a key
            "links": links(record.outcome) if record else [],
            "worker": now.study.worker_of(number),
            "beside": [n for n in (number - 1, number + 1) if now.study.record(n)],
        }

    return _study_page(request, name, "trial.html", values)


@router.get("/studies/{name}/report")
def report(request: Request, name: str) -> Response:
    served = folder_of(request).find(name)
    study: Study = served.watcher.current().study
    if study.journal:  # a copy of its own, since a report takes long and the pages go on meanwhile
        study = Study.open(study.journal)
    back = Link("The live page", study_url(name))
    with MATPLOTLIB:
        return as_html(as_page(report_view(study, _row(served).title), back))


@router.get("/figures/{name}.svg")
def figure(request: Request, name: str) -> Response:
    if not (image := request.app.state.drawings.image(name)):
        raise NotFound("this figure has been replaced by a newer one")
    headers = {"Cache-Control": "private, max-age=600, immutable"}
    return Response(image, headers=headers, media_type="image/svg+xml")
