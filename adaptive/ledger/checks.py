"""The health checks that every kind of study gets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from adaptive.core.axis import Axis
from adaptive.core.identity import Identity
from adaptive.core.result import FINE, Check
from adaptive.core.trial import Record

# Counts that differ from the axis by less than this share move a threshold by under 0.2 doublings.
_TOKEN_TOLERANCE = 0.15
_TOKEN_TRIALS = 100  # the latest trials, which lie near the threshold


def shared_checks(
    axes: Sequence[Axis], identity: Identity, records: Sequence[Record], subject_axis: str | None
) -> tuple[Check, ...]:
    by_subject = defaultdict(list)
    for record in records:
        by_subject[record.trial.context[subject_axis] if subject_axis else None].append(record)
    served = [check for own in by_subject.values() for check in _served(own)]
    worst = sorted(served, key=lambda check: check.ok)[:1]
    return (*_judge_checks(identity), *worst, *_token_counts(axes, records))


def _judge_checks(identity: Identity) -> tuple[Check, ...]:
    """A model's verdicts are not the truth, so a result that rests on them says so."""
    if "judge" not in identity.scorer:
        return ()
    message = (
        "A model scored these replies, and this result does not allow for its errors. "
        "Check and correct it with: adaptive judge REFERENCE --study JOURNAL. To make a reference "
        "set from its own replies: adaptive judge JOURNAL --labels REFERENCE.db"
    )
    return (Check(name="unchecked_judge", ok=False, message=message),)


def _served(records: Sequence[Record]) -> tuple[Check, ...]:
    """Whether the server named one model and fingerprint throughout, if it named any."""
    names = {outcome.model for _, outcome, _ in records if outcome.model}
    prints = {outcome.fingerprint for _, outcome, _ in records if outcome.fingerprint}
    if not names | prints:
        return ()
    changed = [", ".join(sorted(seen)[:5]) for seen in (names, prints) if len(seen) > 1]
    message = (
        f"More than one model or build answered ({'; '.join(changed)}), and the result mixes "
        "them. Pin a dated version of the model, and measure again in a new journal."
    )
    return (Check(name="served_drift", ok=not changed, message=message if changed else FINE),)


def _token_counts(axes: Sequence[Axis], records: Sequence[Record]) -> Iterator[Check]:
    """Sets an axis of prompt length against the lengths that the server counted."""
    if not any(axis.name == "tokens" and axis.numeric for axis in axes):
        return
    lengths = [
        (outcome.usage["input"], float(trial.context["tokens"]))
        for trial, outcome, _ in records[-_TOKEN_TRIALS:]
        if outcome.usage and "input" in outcome.usage
    ]
    if lengths:
        counted, declared = map(median, zip(*lengths, strict=True))
        ok = abs(counted - declared) <= _TOKEN_TOLERANCE * declared
        message = (
            f"Where the axis says {declared:,.0f} tokens, the server counted {counted:,.0f} in the "
            "whole prompt. The result is in the axis's tokens."
        )
        yield Check(name="token_count", ok=ok, message=message)
