"""Hands trials out, and takes back those whose holder has gone."""

import math
import time

from adaptive.core.errors import InputError
from adaptive.core.trial import Trial
from adaptive.journal import events as ev
from adaptive.ledger.admission import Ceiling, Offer, admit
from adaptive.ledger.recorder import Recorder
from adaptive.ledger.states import Cause


def hand_out(
    recorder: Recorder,
    ceiling: Ceiling | None,
    lease: float | None,
    worker: str | None = None,
    request: str | None = None,
) -> Trial | None:
    """The next trial, or None. A stop that is met with nothing in flight is recorded."""
    if lease is not None and not 0 < lease < math.inf:
        raise InputError(f"a lease is a number of seconds above 0, not {lease}")
    ledger, now = recorder.ledger, time.time()
    for asked in list(ledger.running.values()) if recorder.writable else ():
        if asked.lease_until is not None and asked.lease_until <= now:
            recorder.write(ev.Released, trial=asked.trial, lost=True)
    if ledger.stopped:
        return None
    if not isinstance(offer := admit(ledger, recorder.elapsed(), ceiling), Offer):
        if recorder.writable and not ledger.running:
            recorder.change(Cause.RULE, *offer)
        return None
    trial, design = offer.trial, ledger.design
    if trial.item and trial.item.id in recorder.redacted:
        raise InputError(
            f"the data of item {trial.item.id!r} holds a key, which a journal does not "
            "store. Go on from the spec, or from the code that made the study."
        )
    recorder.write(
        ev.Asked,
        trial=trial.id,
        context=trial.context,
        seed=trial.seed,
        item=trial.item.id if trial.item else None,
        reserve=offer.cost or 0.0,
        ceiling=offer.is_ceiling,
        lease_until=None if lease is None else time.time() + lease,
        declared=design.cost and design.declared_cost(trial.context, trial.item),
        worker=worker,
        request=request,
        private=trial.private,
    )
    return trial


def release_unleased(recorder: Recorder) -> None:
    """A trial with no lease belongs to the writer that asked for it, and that one has gone."""
    for asked in list(recorder.ledger.running.values()):
        if asked.lease_until is None:
            recorder.write(ev.Released, trial=asked.trial, lost=True)
