"""The routes for programs."""

import hashlib
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import Field
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool

from adaptive.core.errors import InputError
from adaptive.core.limits import MAX_TRIALS_PER_REQUEST
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome
from adaptive.report.answer import status_document
from adaptive.report.export import trial_row
from adaptive.server import messages as m
from adaptive.server.folder import Folder, Served
from adaptive.server.selection import Filter
from adaptive.server.source import Unavailable
from adaptive.server.writer import T
from adaptive.study.shared import SharedStudy

router = APIRouter(
    prefix="/api/studies",
    responses={
        code: {"model": m.Failure, "description": meaning}
        for code, meaning in {
            401: "The token is missing or wrong.",
            403: "The token may only read, or the request comes from another site's page.",
            404: "There is no such study.",
            409: "The spec or the journal cannot be used, or another process runs the study.",
            413: "The body is too large.",
            422: "A field is wrong.",
        }.items()
    },
)


Key = Annotated[m.Label | None, Header(description="A request with the same key is a repeat.")]


class Paging(Filter):
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=MAX_TRIALS_PER_REQUEST)


def as_json(document: object, status: int = 200) -> Response:
    content = to_json(document, inf_nan_mode="null") + b"\n"
    return Response(content, status, media_type="application/json")


def folder_of(request: Request) -> Folder:
    return request.app.state.folder


async def _find(request: Request, name: str, trial: int | None = None) -> Served:
    folder = folder_of(request)
    served = folder.known(name) or await run_in_threadpool(folder.find, name)
    if trial is not None and not served.source.journal.exists():
        if served.source.problem:  # the spec may name another journal, so the worker tries again
            raise Unavailable(served.source.problem)
        raise InputError(f"trial {trial} was never asked by this study")
    return served


async def _steer(request: Request, name: str, make: Callable[[SharedStudy], T]) -> T:
    """Make a change on top of the spec as it is saved this second, so that it discards no edit."""
    await run_in_threadpool(folder_of(request).scan)
    return await (await _find(request, name)).writer.change(make, spec="wanted")


def _hashed(key: str | None) -> str | None:
    """A key is any text of the caller's, so the journal gets only its hash."""
    return key and hashlib.sha256(key.encode()).hexdigest()[:32]


def _status(served: Served) -> dict[str, Any]:
    with served.watcher.exact() as (study, result):
        document = status_document(study, result) | {"journal": served.source.journal}
        fault = served.watcher.snapshot and served.watcher.snapshot.fault
        return document | {"spec_error": fault.detail} if fault else document


@router.get("")
def studies(request: Request) -> Response:
    """Every study's name with its result, or with the `error` that keeps it from opening."""
    listed = []
    for name, served in folder_of(request).scan().items():
        try:
            listed.append({"name": name, **_status(served)})
        except Unavailable as error:
            listed.append({"name": name, "error": str(error)})
    return as_json({"studies": listed})


@router.get("/{name}")
def status(request: Request, name: str) -> Response:
    """The result so far, as `adaptive status --json` prints it."""
    folder = folder_of(request)
    if not folder.known(name):
        folder.scan()
    if group := folder.groups.get(name):
        named = ((each.source.subject, each) for each in group)
        return as_json({"subjects": [{"name": own, **_status(each)} for own, each in named]})
    return as_json(_status(folder.find(name)))


@router.post("/{name}/ask", response_model=m.AskResponse)
async def ask(request: Request, name: str, body: m.Ask, idempotency_key: Key = None) -> Response:
    """Hand out trials. A spec's journal is made on first use."""
    key = _hashed(idempotency_key)

    def lend(study: SharedStudy) -> m.AskResponse:
        trials = study.lend(body.count, body.lease, body.ceiling, body.worker, key)
        done = not trials and not study.paused and study.done
        stopped = study.stopped if done or study.paused else None
        return m.AskResponse(
            trials=trials, done=done, stop_reason=stopped.reason if stopped else None
        )

    served = await _find(request, name)
    return as_json(await served.writer.change(lend, spec="needed"))


@router.post("/{name}/tell", response_model=m.TellResponse)
async def tell(request: Request, name: str, body: m.Tell, idempotency_key: Key = None) -> Response:
    """Record an outcome. A trial has one score, and each time it was handed out adds a cost."""
    outcome = Outcome(**{field: getattr(body, field) for field in Outcome.model_fields})
    writer, key = (await _find(request, name, body.trial)).writer, _hashed(idempotency_key)
    counted = await writer.change(lambda s: s.take_in(body.trial, outcome, body.worker, key))
    return as_json(m.TellResponse(trial=body.trial, counted=counted))


@router.post("/{name}/renew", response_model=m.RenewResponse)
async def renew(request: Request, name: str, body: m.Renew) -> Response:
    """Keep a trial for longer."""
    writer = (await _find(request, name, body.trial)).writer
    held = await writer.change(lambda study: study.renew(body.trial, body.lease, body.worker))
    return as_json(m.RenewResponse(trial=body.trial, renewed=held))


@router.post("/{name}/release", response_model=m.ReleaseResponse)
async def release(request: Request, name: str, body: m.Release) -> Response:
    """Give a trial back, to be offered again. An outcome that comes later still counts."""
    writer = (await _find(request, name, body.trial)).writer
    held = await writer.change(
        lambda study: study.take_back(body.trial, body.worker, lost=body.lost)
    )
    return as_json(m.ReleaseResponse(trial=body.trial, released=held))


@router.post("/{name}/pause", response_model=m.Paused)
async def pause(request: Request, name: str) -> Response:
    """Hand out no more trials. Those in flight finish and count. A study that is done stays so."""
    return as_json(m.Paused(paused=await _steer(request, name, SharedStudy.pause)))


@router.post("/{name}/resume", response_model=m.Resumed)
async def resume(request: Request, name: str) -> Response:
    """Lift a pause, or a halt."""
    resumed = await _steer(request, name, SharedStudy.resume)
    return as_json(m.Resumed(paused=False, resumed=resumed))


@router.get("/{name}/stop", response_model=Stop)
def stop(request: Request, name: str) -> Response:
    """The target and the limits in force."""
    return as_json(folder_of(request).find(name).watcher.current().study.stop)


@router.post("/{name}/stop", response_model=Stop)
async def change_stop(request: Request, name: str, body: m.NewStop) -> Response:
    """Change the width, the budget or the limit on trials."""

    def limit(study: SharedStudy) -> Stop:
        new = study.stop.model_copy(update=body.model_dump(exclude_unset=True))
        if new != study.stop and not study.would_end(new):
            raise InputError(
                "the study would never stop: keep a width, a budget (max_cost) or a limit on "
                "trials (max_trials)"
            )
        study.limit(new)
        return study.stop

    return as_json(await _steer(request, name, limit))


@router.get("/{name}/leases", response_model=list[m.InFlight])
def leases(request: Request, name: str) -> Response:
    """The trials in flight, the oldest first."""
    now = folder_of(request).find(name).watcher.current()
    return as_json([lease._asdict() for lease in now.leases])


@router.get("/{name}/trials", response_model=m.TrialPage)
def trials(request: Request, name: str, page: Annotated[Paging, Query()]) -> Response:
    """A page of the finished trials that meet a filter. New trials come last."""
    watcher = folder_of(request).find(name).watcher
    now = watcher.current()
    picked, identity = watcher.selections.select(now.study, page), now.result.identity.fingerprint
    total, end = len(picked), page.offset + page.limit
    rows = [trial_row(record, name, identity) for record in picked[page.offset : min(end, total)]]
    return as_json({"trials": rows, "total": total, "next": end if end < total else None})
