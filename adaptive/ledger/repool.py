"""Lets a study resume on a pool that is in another order, has lost a few items, or has gained
a whole group or a candidate, and with other weights for its groups.

An item is known by its content, since ids that are positions move with every such change. The
journal keeps each trial under the id that it had, and `moved` says what became of that id.
"""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from adaptive.core.errors import JournalError
from adaptive.core.identity import differences
from adaptive.core.pool import Item
from adaptive.core.redaction import redact
from adaptive.core.trial import Outcome
from adaptive.journal import events as ev
from adaptive.kinds.design import Design
from adaptive.ledger.pairing import CHANCE
from adaptive.ledger.rescoring import rescored

Moved = dict[str, str | None]  # old ids that have changed, with None for an item that is gone

# Earlier draws' chances included the lost items, which biases a score by about their share of the
# pool times the error of its predictions. Up to this share, that is far below any interval's width.
_MOST_LOST = 0.1
_RANGE = {"low", "high", "levels"}  # an axis may take these from its items
_GAINED = "note: the %s has gained %s. The trials so far all count, towards the budget too"


def _keys(old: Sequence[Item], new: Sequence[Item]) -> Iterator[Callable[[Item], Hashable]]:
    """What to pair items by, the surest first. None pairs with nothing."""
    if old[0].checksums and new[0].checksums:
        yield lambda item: (item.id, str(item.checksums))
        yield lambda item: str(item.checksums)
        yield lambda item: (item.id, (item.checksums or {}).get("input"))
        yield lambda item: (item.checksums or {}).get("input")
    elif {item.id for item in new} <= {item.id for item in old}:  # as ids by position always are
        counts = Counter(map(_data, old))
        yield lambda item: text if item.data and counts[text := _data(item)] == 1 else None
    yield lambda item: item.id


def _data(item: Item) -> str:
    return json.dumps(redact(item.data), sort_keys=True)


def _pairs(old: Sequence[Item], new: Sequence[Item]) -> dict[str, Item]:
    """The old item for each new id that has one."""
    pairs: dict[str, Item] = {}
    for key in _keys(old, new):
        free = defaultdict(list)
        for item in reversed(old):
            free[key(item)].append(item)
        free.pop(None, None)
        pairs |= {item.id: match.pop() for item in new if (match := free.get(key(item)))}
        taken = {item.id for item in pairs.values()}
        old = [item for item in old if item.id not in taken]
        new = [item for item in new if item.id not in pairs]
    return pairs


def _some(ids: Sequence[str]) -> str:
    listed = ", ".join(map(repr, ids[:5])) + (", ..." if len(ids) > 5 else "")
    return f"the item {listed}" if len(ids) == 1 else f"{len(ids):,} items ({listed})"


def reconcile(old: Design, new: Design) -> tuple[Design, Moved, list[str]]:
    """The design to go on with, the ids that moved, and the changes that forbid a resume.

    Items keep the journal's checksums. Whoever holds their content compares it: see `Study.revise`.
    """
    old = _with_subjects(old, new)
    if not (old.pool and new.pool and new.aim.any_order) or old.pool == new.pool:
        return new, {}, list(differences(_fixed(old), _fixed(new)))
    added = _added(old, new)
    before, after = old.pool.items, [item for item in new.pool.items if item.group not in added]
    pairs = _pairs(before, after)
    now = {item.id: name for name, item in pairs.items()}
    lost = [item.id for item in before if item.id not in now]
    if gained := [item.id for item in after if item.id not in pairs]:
        return new, {}, [f"the pool has gained {_some(gained)}, which earlier draws could not pick"]
    if len(lost) > max(1, _MOST_LOST * len(before)):
        return new, {}, [f"the pool has lost {_some(lost)}, more than {_MOST_LOST:.0%} of it"]
    kept = {item.id: replace(item, checksums=pairs[item.id].checksums) for item in after}
    new = with_items(new, [kept.get(item.id, item) for item in new.pool.items])
    was = _fixed(with_items(old, [replace(pairs[item.id], id=item.id) for item in after]))
    definition = _fixed(with_items(new, list(kept.values())))
    for fields in was, definition:
        free = {"family": None} if added else {}  # the first group with families gives all one
        fields["pool"]["items"] = {item["id"]: item | free for item in fields["pool"]["items"]}
        for axis in fields["axes"] if lost else ():
            axis |= dict.fromkeys(_RANGE)
    moved = {item.id: now.get(item.id) for item in before if now.get(item.id) != item.id}
    if not (changes := list(differences(was, definition))):
        order = [now[item.id] for item in before if item.id in now]
        _announce(lost, added, reordered=order != [item.id for item in after])
    return new, moved, changes


def _fixed(design: Design) -> dict[str, Any]:
    """Each group's draws hold on their own, so a suite may be weighed anew."""
    fields = design.definition()
    fields["target"].pop("group_weights", None)
    return fields


def _with_subjects(old: Design, new: Design) -> Design:
    """`old` with the subjects of `new`, if it has lost none. Each one's draws hold on their own."""
    if not (old.pool and old.aim.subject_axis and new.aim.subject_axis):
        return old
    before, after = (design.axes[0].levels or () for design in (old, new))
    if lost := [name for name in before if name not in after]:
        raise JournalError(
            f"the journal has the candidate {lost[0]!r}, and a resume can add candidates but not "
            "drop one. List it again, or start a new journal."
        )
    if added := [repr(name) for name in after if name not in before]:
        logging.getLogger("adaptive").warning(_GAINED, "selection", ", ".join(added))
    items = [
        replace(item, max_uses=item.max_uses and item.max_uses // len(before) * len(after))
        for item in old.pool.items
    ]
    return with_items(old, items).model_copy(update={"axes": new.axes})


def _added(old: Design, new: Design) -> set[str | None]:
    """The groups that a pool of groups has gained."""
    if not (old.pool and new.pool):
        return set()
    before, after = ({item.group for item in pool.items} for pool in (old.pool, new.pool))
    return set() if None in before | after or not before & after else after - before


def _announce(lost: Sequence[str], added: set[str | None], *, reordered: bool) -> None:
    note = logging.getLogger("adaptive").warning
    if added:
        note(_GAINED, "suite", ", ".join(sorted(map(repr, added))))
    if lost:
        note(
            "note: the pool has lost %s. The answer is about the items that are left, and their "
            "trials all count",
            _some(lost),
        )
    if reordered:
        note("note: the pool's items are in another order. Each trial stays with its item")


def with_items(design: Design, items: Sequence[Item]) -> Design:
    assert design.pool
    pool = design.pool.model_copy(update={"items": tuple(items)})
    return design.model_copy(update={"pool": pool})


def _is_regrouped(old: Design, new: Design) -> bool:
    return bool(old.pool) and (bool(_added(old, new)) or old.aim.weighing != new.aim.weighing)


def _within_groups(events: Sequence[ev.Event], design: Design) -> Iterator[ev.Event]:
    """A draw from before the groups or their weights changed speaks only for its own group."""
    other = False
    for event in events:
        if isinstance(event, ev.Designed):
            other = _is_regrouped(event.design, design)
        elif other and isinstance(event, ev.Asked) and event.private:
            private = {name: each for name, each in event.private.items() if name != CHANCE}
            event = event.model_copy(update={"private": private})
        yield event


def follow(
    events: Sequence[ev.Event], design: Design, moved: Moved | None = None
) -> Sequence[ev.Event]:
    """The events in terms of `design`, to which the ids of their last one have `moved`."""
    events, moved = rescored(list(_within_groups(events, design))), dict(moved or {})
    if not moved and not any(isinstance(e, ev.Designed) and e.moved for e in events):
        return events
    renamed: list[ev.Event] = []
    lost: dict[int, str] = {}
    for event in reversed(events):
        if isinstance(event, ev.Designed) and event.moved:
            moved |= {old: new and moved.get(new, new) for old, new in event.moved.items()}
        elif isinstance(event, ev.Asked | ev.Added) and event.item and event.item in moved:
            if moved[event.item] is None:
                lost[event.trial] = event.item
            event = event.model_copy(update={"item": moved[event.item]})
        renamed.append(event)
    return list(_set_aside(renamed[::-1], lost))


def _set_aside(events: Sequence[ev.Event], lost: dict[int, str]) -> Iterator[ev.Event]:
    """A trial of a lost item keeps its number and its cost, as an error that leaves no mark."""
    own = defaultdict(list)
    for event in events:
        if (trial := getattr(event, "trial", None)) in lost:
            own[trial].append(event)
    for event in events:
        if (trial := getattr(event, "trial", None)) not in lost:
            yield event
        elif isinstance(event, ev.Asked | ev.Added) and event is own[trial][0]:
            cause = f"the item {lost[trial]!r} has left the pool"
            outcome = Outcome(error=cause, ignorable=True, cost=_cost(own[trial]))
            yield ev.Added(
                at=event.at,
                elapsed=event.elapsed,
                trial=trial,
                context=event.context,
                outcome=outcome,
            )


def _cost(events: Sequence[ev.Event]) -> float:
    """What one trial's attempts were billed."""
    total = metered = 0.0
    for event in events:
        if isinstance(event, ev.Asked):
            total, metered = total + metered, 0.0
        elif isinstance(event, ev.Charged) and event.partial:
            metered += event.cost or 0.0
        elif isinstance(event, ev.Charged | ev.Told | ev.Added):
            bill = event.cost if isinstance(event, ev.Charged) else event.outcome.cost
            total, metered = total + max(bill or 0.0, metered), 0.0
    return total + metered
