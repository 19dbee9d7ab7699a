"""Copies of a study that keep no journal, to be run on simulated subjects."""

from collections.abc import Sequence

from adaptive.core.stop import Stop
from adaptive.journal import events as ev
from adaptive.kinds.design import Design
from adaptive.ledger.ledger import Ledger
from adaptive.ledger.recorder import Recorder
from adaptive.study.study import Study


def past_of(study: Study) -> list[ev.Event]:
    """Events that bring a copy to where the study is. Its unfinished trials are offered again."""
    now = {"at": 0.0, "elapsed": 0.0}
    events: list[ev.Event] = []
    with study._lock:
        ledger = study._ledger
        for method, trial in ledger.calls:
            fields = {**now, "trial": trial.id}
            asked = {"context": trial.context, "item": trial.item and trial.item.id}
            if method == "asked":
                events.append(ev.Asked(**fields, **asked, seed=trial.seed, private=trial.private))
            elif method == "told":
                events.append(ev.Told(**fields, outcome=ledger.outcomes[trial.id]))
            else:
                events.append(ev.Added(**fields, **asked, outcome=ledger.outcomes[trial.id]))
        return events + [ev.Released(**now, trial=each.id) for each, _ in study.unfinished]


def copy_of(design: Design, stop: Stop, seed: int, past: Sequence[ev.Event] = ()) -> Study:
    """A study of this design with another seed, which starts after the `past` events."""
    recorder = Recorder(Ledger(design.model_copy(update={"seed": seed})), None)
    recorder.limit(stop)
    for event in past:
        recorder.ledger.apply(event)
    return Study._of(recorder)
