"""The routes for people. An open page fetches its own address again to stay up to date."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, get_args
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse
from pydantic import Field, TypeAdapter, ValidationError

from adaptive.core.errors import InputError
from adaptive.core.frozen import Finite
from adaptive.core.limits import MAX_COMPARED_STUDIES
from adaptive.core.redaction import redacted
from adaptive.core.trial import Flag, Record
from adaptive.report.answer import GROUPS
from adaptive.report.export import encoded, trial_row
from adaptive.report.identity import study_title
from adaptive.report.study import report_view
from adaptive.report.trials import links, trial_columns
from adaptive.report.view import Note, Status
from adaptive.server import sections
from adaptive.server.access import link_part
from adaptive.server.api import folder_of
from adaptive.server.drawing import MATPLOTLIB
from adaptive.server.folder import NotFound, Served
from adaptive.server.rendering import render, report_page, study_url, with_query
from adaptive.server.selection import PageFilter, ranged
from adaptive.server.state import decided, reason, state_of
from adaptive.server.watcher import Snapshot
from adaptive.study.shared import SharedStudy
from adaptive.study.study import Study

router = APIRouter()

_PATIENCE = 0.5  # seconds that a page waits for a journal, before it shows what it has
_PAGE, _LATEST, _IN_FLIGHT = 50, 8, 100  # rows of trials
_CELL = 80  # characters of a prompt, a reply or an error in a row
_MEDIA = {"csv": "text/csv", "jsonl": "application/jsonl"}

_STEP = TypeAdapter(Finite)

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

    def matches(self, search: str) -> bool:
        """Whether each word is in what the row says of the study's name and state."""
        now, said = self.now, [self.name, self.title, self.state.name]
        if now:
            said += filter(None, (reason(now), now.result.stop_reason, decided(now)))
        else:
            said.append(self.state.detail)
        return all(word in " ".join(said).casefold() for word in search.casefold().split())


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
    now = served.watcher.snapshot
    source = now.source if now else served.source
    setup = None if now and now.fault else source.setup  # its title may be of another measurement
    title = setup and setup.spec.title
    if setup and source.group:
        title = f"{title or source.group}: {setup.name}"
    if now:
        return Row(source.name, title or study_title(now.study, now.result), state_of(now), now)
    failure = served.watcher.failure
    loading = Status("Loading", "quiet", "Reading the journal. A long one takes a while.")
    state = Status("Failed", "bad", failure) if failure else loading
    return Row(source.name, title or source.name, state, None)


def _rows(studies: Sequence[Served]) -> list[Row]:
    wait([served.watcher.update() for served in studies], _PATIENCE)
    return [_row(served) for served in studies]


def _loading(rows: Sequence[Row]) -> bool:
    return any(row.state.name == "Loading" for row in rows)


@router.get("/")
def overview(
    request: Request,
    q: str = "",
    sort: Column = "name",
    desc: bool = False,
    study: Annotated[list[str] | None, Query()] = None,
) -> Response:
    every = _rows(list(folder_of(request).scan().values()))
    rows = [row for row in sorted(every, key=_ORDERS[sort], reverse=desc) if row.matches(q)]
    ticked = [row.name for row in every if row.name in (study or ())]
    values: dict[str, Any] = {"every": every, "q": q, "sort": sort, "desc": desc, "ticked": ticked}
    return render(request, "studies.html", rows=rows, loading=_loading(rows), **values)


@router.get("/link")
def read_only_link(request: Request) -> Response:
    """What turns any page's address into a link that may only read."""
    return PlainTextResponse(link_part(request.app.state.tokens.read))


def _steps(request: Request, names: Sequence[str]) -> dict[str, float]:
    """The places in a series that the address gives, as step.NAME=NUMBER."""
    steps = {}
    for name in names:
        if given := request.query_params.get(f"step.{name}"):
            try:
                steps[name] = _STEP.validate_python(given)
            except ValidationError:
                raise InputError(f"the step of {name} is no number: {given!r:.80}") from None
    return steps


@router.get("/compare")
def compare(
    request: Request,
    study: Annotated[list[str] | None, Query(max_length=MAX_COMPARED_STUDIES)] = None,
    view: Literal["together", "series"] = "together",
    by: Literal["", "date"] = "",
) -> Response:
    folder, names = folder_of(request), list(dict.fromkeys(study or ()))
    chosen, missing = {}, []
    for name in names:
        try:
            chosen[name] = folder.find(name)
        except (NotFound, InputError) as error:
            missing.append(Row(name, name, Status("Missing", "warning", str(error)), None))
    if missing and not chosen:
        raise NotFound(missing[0].state.detail)
    rows = _rows(list(chosen.values()))
    shown = {row.name: each for row, each in zip(rows, chosen.values(), strict=True) if row.now}
    steps = _steps(request, list(shown))
    rows += missing
    absent = [row.name for row in rows if not row.now]

    def draw() -> Any:
        with ExitStack() as held:
            moments = {
                name: held.enter_context(each.watcher.held()) for name, each in shown.items()
            }
            if view == "series":
                return sections.series(moments, by or None, steps, absent)
            return sections.together(moments)

    page = (view, by, *steps.items(), *shown)
    version = tuple(row.now and (row.now.version, row.now.fault) for row in rows)
    drawing = request.app.state.drawings.get(page, version, draw) if shown else None
    values: dict[str, Any] = {
        "names": names,
        "view": view,
        "by": by,
        "steps": steps,
        "drawing": drawing,
    }
    loading = _loading(rows) or bool(drawing and drawing.busy)
    return render(request, "compare.html", rows=rows, loading=loading, **values)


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
    own = {"given": {}, **values(served, row.now)}  # `given` is the filter that links keep
    return render(request, template, row=row, now=row.now, writes=writes, **own)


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
            "leading": 2 + any(table.name == GROUPS for table in now.view.tables),  # cards
            "leases": now.leases[:_IN_FLIGHT],
            **_table(now, now.study.finished[-_LATEST:]),
        }

    return _study_page(request, name, "study.html", values)


class Window(PageFilter):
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
            "given": window.conditions(),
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
    request: Request,
    name: str,
    form: Literal["csv", "jsonl"],
    wanted: Annotated[PageFilter, Query()],
) -> Response:
    watcher = folder_of(request).find(name).watcher
    now = watcher.current()
    picked, identity = list(watcher.selections.select(now.study, wanted)), now.result.identity
    content = encoded([trial_row(each, name, identity.fingerprint) for each in picked], f".{form}")
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}-trials.{form}"
    return Response(content, headers={"Content-Disposition": disposition}, media_type=_MEDIA[form])


def _beside(records: Sequence[Record], number: int) -> dict[str, int]:
    """The trials that were told before and after this one, if it is among the records."""
    ids = [record.trial.id for record in records]
    if number not in ids:
        return {}
    places = {"Previous": ids.index(number) - 1, "Next": ids.index(number) + 1}
    return {label: ids[place] for label, place in places.items() if 0 <= place < len(ids)}


@router.get("/studies/{name}/trials/{number}")
def one_trial(
    request: Request, name: str, number: int, wanted: Annotated[PageFilter, Query()]
) -> Response:
    def values(served: Served, now: Snapshot) -> dict[str, Any]:
        record = now.study.record(number)
        lease = next((each for each in now.leases if each.trial.id == number), None)
        unfinished = (trial for trial, _ in now.study.unfinished if trial.id == number)
        if not (trial := record.trial if record else next(unfinished, None)):
            raise NotFound(f"{name} has no trial {number}")
        picked = served.watcher.selections.select(now.study, wanted)
        return {
            "trial": trial,
            "given": wanted.conditions(),
            "runs": [
                run._replace(outcome=run.outcome and redacted(run.outcome))
                for run in now.study.runs(number)
            ],
            "record": record,
            "lease": lease,
            "outcome": record and redacted(record.outcome),  # an older journal may hold a key
            "links": links(record.outcome) if record else [],
            "worker": now.study.worker_of(number),
            "beside": _beside(picked, number),
        }

    return _study_page(request, name, "trial.html", values)


@router.get("/studies/{name}/report")
def report(request: Request, name: str) -> Response:
    served = folder_of(request).find(name)
    now = served.watcher.current()
    study: Study = now.study
    if study.journal:  # a copy of its own, since a report takes long and the pages go on meanwhile
        study = own = SharedStudy.open(study.journal)
        if now.spec_stop == now.study.stop:
            own.preview(now.study.stop, now.source.edited)
    with MATPLOTLIB:
        view = report_view(study, _row(served).title)
        if now.fault:
            view = replace(view, warnings=[Note(now.fault.detail), *view.warnings])
        return report_page(view, study_url(name))


@router.get("/figures/{name}.svg")
def figure(request: Request, name: str) -> Response:
    if not (image := request.app.state.drawings.images.get(name)):
        raise NotFound("this figure has been replaced by a newer one")
    headers = {"Cache-Control": "private, max-age=600, immutable"}
    return Response(image(), headers=headers, media_type="image/svg+xml")
