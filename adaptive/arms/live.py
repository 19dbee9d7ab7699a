"""Puts several subjects behind one, so that they share a study, a journal and a budget."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import InstanceOf

from adaptive.arms.frames import frame, same_frames
from adaptive.arms.levels import ByArm
from adaptive.controller.executors import AnySubject, close
from adaptive.core.axis import Axis
from adaptive.core.errors import InputError
from adaptive.core.identity import Identity, joined
from adaptive.core.pool import Item, Pool
from adaptive.core.result import Check, Result
from adaptive.core.stop import Stop
from adaptive.core.trial import Outcome, Trial
from adaptive.evidence.sources import unchecked_judge
from adaptive.kinds.design import Design
from adaptive.study.study import Study, with_journal
from adaptive.subjects.base import Subject
from adaptive.subjects.calling import settled, start
from adaptive.subjects.faults import checked


@dataclass(frozen=True)
class LiveArm:
    """One arm. With no `pool` it makes fresh items. `pinned` is an axis held at its one level."""

    subject: AnySubject
    pool: Pool | None = None
    pinned: Axis | None = None


def live_arms(
    subjects: Mapping[str, AnySubject], pool: Pool | Mapping[str, Pool] | None
) -> dict[str, LiveArm]:
    """Arms with one pool for all, or with a pool for each of those named."""
    if not isinstance(subjects, Mapping) or not all(map(callable, subjects.values())):
        raise InputError("give the subjects as a dict, from a name to what is called with a trial")
    pools = pool if isinstance(pool, Mapping) else dict.fromkeys(subjects, pool)
    for name in pools.keys() - subjects.keys():
        raise InputError(f"there is a pool for {name!r}, but no subject of that name")
    return {str(name): LiveArm(subject, pools.get(name)) for name, subject in subjects.items()}


class ArmRouter(Subject):
    """Hands each trial to the arm that it names. The arm is never told which it is.

    Without `twins`, the arms share the study's pool, if it has one.
    """

    kind: str = "arms"
    by: str
    arms: dict[str, InstanceOf[LiveArm]]
    twins: dict[str, InstanceOf[dict[str, Item]]]  # for each arm with a pool, its own items

    def _route(self, trial: Trial) -> tuple[AnySubject, Trial]:
        name = str(trial.context[self.by])
        live_arm = self.arms[name]
        context = {key: value for key, value in trial.context.items() if key != self.by}
        if live_arm.pinned and live_arm.pinned.levels:
            context[live_arm.pinned.name] = live_arm.pinned.levels[0]
        item = trial.item
        if item and self.twins:
            item = self.twins[name][item.id] if name in self.twins else None
        return live_arm.subject, Trial(id=trial.id, context=context, seed=trial.seed, item=item)

    async def __call__(self, trial: Trial) -> Outcome:
        return checked(await settled(start(*self._route(trial))))

    def _ask(self, method: str, trial: Trial) -> Any:
        subject, own = self._route(trial)
        return answer(own) if callable(answer := getattr(subject, method, None)) else None

    def ceiling(self, trial: Trial) -> float | None:
        return self._ask("ceiling", trial)

    def tokens(self, trial: Trial) -> int:
        return self._ask("tokens", trial) or 0

    def identities(self) -> dict[str, Identity]:
        """Each arm's. Where the arms' items are not the same, the task says which they are."""
        pools = [live_arm.pool for live_arm in self.arms.values()]
        found = {}
        for name, live_arm in self.arms.items():
            own = getattr(live_arm.subject, "identity", None)
            found[name] = own if isinstance(own, Identity) else Identity()
            if any(pool != pools[0] for pool in pools):
                task = found[name].task | {"items": _digest(live_arm.pool)}
                found[name] = found[name].model_copy(update={"task": task})
            if live_arm.pinned and live_arm.pinned.levels:
                prompt = found[name].prompt | {
                    "held": {live_arm.pinned.name: live_arm.pinned.levels[0]}
                }
                found[name] = found[name].model_copy(update={"prompt": prompt})
        return found

    @property
    def identity(self) -> Identity:
        return joined(self.identities())

    def check(self, design: Design, stop: Stop) -> None:
        shared = [axis for axis in design.axes if axis.name != self.by]
        for live_arm in self.arms.values():
            if isinstance(live_arm.subject, Subject):
                axes = (*shared, *filter(None, [live_arm.pinned]))
                pool = live_arm.pool if self.twins else design.pool
                own = design.model_copy(update={"axes": axes, "pool": pool})
                live_arm.subject.check(own, stop)

    async def aclose(self) -> None:
        for live_arm in self.arms.values():
            await close(live_arm.subject)


def _digest(pool: Pool | None) -> str:
    if pool is None:
        return "fresh"
    text = json.dumps([(item.id, item.context, item.data) for item in pool.items], sort_keys=True)
    return f"pool {hashlib.sha256(text.encode()).hexdigest()[:12]}"


def _twins(pools: Mapping[str, Pool], axes: Sequence[Axis]) -> dict[str, dict[str, Item]]:
    """Each pool's items under the first pool's ids: matched by id, or else by context and order."""
    by_id = bool(set.intersection(*({item.id for item in pool.items} for pool in pools.values())))
    keyed: dict[str, dict[Hashable, Item]] = {name: {} for name in pools}
    for name, pool in pools.items():
        seen: Counter[Hashable] = Counter()
        for item in pool.items:
            place = tuple(item.context.get(axis.name) for axis in axes)
            seen[place] += 1
            keyed[name][place, item.id if by_id else seen[place]] = item
    first = next(iter(keyed.values()))
    shared = [key for key in first if all(key in own for own in keyed.values())]
    if not shared:
        raise InputError("the pools have no items to match: twins need the same value on each axis")
    return {name: {first[key].id: own[key] for key in shared} for name, own in keyed.items()}


def prepare(
    arms: Mapping[str, LiveArm],
    target: ByArm,
    axes: Sequence[Axis],
    *,
    allow_different_frames: bool,
    journal: Any,
    **settings: Any,
) -> tuple[Study, ArmRouter]:
    """The study and its one subject. Whatever cannot run is refused before the journal exists."""
    pools = {name: live_arm.pool for name, live_arm in arms.items() if live_arm.pool}
    twins = _twins(pools, axes) if pools else {}
    pool = None
    if twins:
        # An item needs a value on every axis. The one for the arms' axis is never read.
        filler, (name, own) = {target.by: next(iter(arms))}, next(iter(twins.items()))
        items = tuple(replace(item, context=item.context | filler) for item in own.values())
        pool = Pool(items=items, max_uses=pools[name].max_uses)
    router = ArmRouter(by=target.by, arms=dict(arms), twins=twins)
    frames = [frame(identity) for identity in router.identities().values()]
    same_frames(frames, question=getattr(target, "question", ""), allow=allow_different_frames)
    all_axes = [*axes, Axis(name=target.by, levels=tuple(arms), ordered=False)]
    settings |= {"axes": all_axes, "pool": pool, "target": target}
    unsaved = Study(**settings)
    router.check(unsaved.design, unsaved.stop)
    return with_journal(unsaved, journal), router


def run_checks(result: Result) -> list[Check]:
    """What a live run's errors may hide, why it ended early, and whether a model scored it."""
    checks = unchecked_judge(result)
    checks += [check for check in result.health if check.name in ("overspent", "hidden_outcomes")]
    if result.stop_message:
        checks.append(Check(name="halted", ok=False, message=f"Halted: {result.stop_message}"))
    return checks
