"""The one way to tell that two runs are of the same item: by its content, or else by its id."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from adaptive.core.errors import InputError
from adaptive.readers.run_table import Runs

Key = tuple[str, str]  # an item's id, and the hash of its content or "" if that is not known

_NUMBER = re.compile(r"(.*/)?\d+( #\w+)?")
_MARK = re.compile(r" #[0-9a-f]{6}$")  # parts the items of one table that were logged under one id


class UnlikeItems(InputError):
    """Two sets of runs have the same ids for other questions, or another task version or score."""


class Matches(NamedTuple):
    """`same` maps new items to known ones, `moved` of them under another id.

    `changed` holds the other new items whose ids are known with other content.
    """

    same: dict[Key, Key]
    moved: int
    changed: list[Key]


def _plain(name: str) -> str:
    return _MARK.sub("", name)


def _by_content(items: Iterable[Key], media: bool) -> dict[str, list[Key]]:
    found = defaultdict(list)
    for item in items:
        if item[1]:
            found[item[1] if media else item[1].partition("+")[0]].append(item)
    return found


def match_items(known: Iterable[Key], new: Iterable[Key]) -> Matches:
    """Match items one to one: by content where both have it, and else by id.

    Items that share their content, as agents' tasks with one prompt do, are told apart by id. If
    other items show that the ids are only positions, they are matched in order.
    """
    known, new = list(dict.fromkeys(known)), list(dict.fromkeys(new))
    # The hash of an item's images follows a "+". Where a source lacks them, words are compared.
    media = not any(content.endswith("+") for _, content in (*known, *new))
    theirs, same = _by_content(known, media), dict[Key, Key]()
    shared = [(own, theirs[c]) for c, own in _by_content(new, media).items() if c in theirs]
    unique = [(own[0][0], others[0][0]) for own, others in shared if len(own) == len(others) == 1]
    moves = [ids for ids in unique if _plain(ids[0]) != _plain(ids[1])]
    # One move between named items shows nothing: two tasks with one prompt may each have run alone.
    positional = len(moves) > 1 or any(all(map(_NUMBER.fullmatch, ids)) for ids in moves)
    for own, others in shared:
        free = {_plain(item[0]): item for item in others}
        same |= {item: free.pop(_plain(item[0])) for item in own if _plain(item[0]) in free}
        if positional:
            rest = (item for item in own if item not in same)
            same |= dict(zip(rest, free.values(), strict=False))
    moved = sum(_plain(item[0]) != _plain(other[0]) for item, other in same.items())
    taken, changed = set(same.values()), []
    free = {_plain(item[0]): item for item in known if item not in taken}
    for item in new:
        if item not in same and (other := free.pop(_plain(item[0]), None)):
            if item[1] and other[1]:
                changed.append(item)
            else:
                same[item] = other
    return Matches(same, moved, changed)


def _apart(item: Key, taken: Collection[str]) -> str:
    """The id of an item that matches no other."""
    return f"{_plain(item[0])} #{item[1].rstrip('+')[-6:]}" if item[0] in taken else item[0]


@dataclass
class ItemNames:
    """Gives each item of several logs one id: that of the first log which has it."""

    known: dict[str, str] = field(default_factory=dict)
    moved: int = 0
    changed: int = 0

    def add(self, items: Sequence[Key]) -> dict[Key, str]:
        """The ids that differ from the log's own."""
        same, moved, changed = match_items(self.known.items(), items)
        self.moved, self.changed = self.moved + moved, self.changed + len(changed) * (not moved)
        names = {item: known[0] for item, known in same.items()}
        for item in (item for item in dict.fromkeys(items) if item not in same):
            names[item] = name = _apart(item, self.known)
            self.known[name] = item[1]
        return {item: name for item, name in names.items() if name != item[0]}

    def notes(self) -> list[str]:
        moved = "the logs number their items in different orders, so items are matched by content"
        changed = (
            f"{self.changed:,} ids have other content in a later log, and count as other items"
        )
        return [moved] * bool(self.moved) + [changed] * bool(self.changed)


def _benchmarks(runs: Runs) -> list[str]:
    names = {name: name.rpartition("/")[2] for name in set(runs.benchmark)}
    return [names[name] for name in runs.benchmark]


def _check_versions(first: Runs, second: Runs) -> None:
    versions: list[dict[str, set[str]]] = [defaultdict(set), defaultdict(set)]
    for runs, own in zip((first, second), versions, strict=True):
        for name, version in set(zip(_benchmarks(runs), runs.version, strict=True)):
            own[name] |= {version} - {""}
    names = [(name, name) for name in sorted(versions[0].keys() & versions[1].keys())]
    if all(len(own) == 1 for own in versions) and any("" in own for own in versions):
        names = list(zip(*versions, strict=True))  # a journal does not name its task
    for name, other in names:
        one, two = (" and ".join(sorted(own)) for own in (versions[0][name], versions[1][other]))
        if one and two and one != two:
            raise UnlikeItems(
                f"{first.name} is of version {one} of {name or other or 'the task'}, and "
                f"{second.name} of version {two}. A task's version changes when its scores stop "
                "being comparable"
            )


def _check_scores(first: Runs, second: Runs) -> None:
    names: list[dict[str, str]] = []
    for runs in (first, second):
        read = (each.get("task", {}).get("score") for each in runs.settings)
        names.append(
            {task: name for task, name in zip(_benchmarks(runs), read, strict=True) if name}
        )
    for task in sorted(names[0].keys() & names[1].keys()):
        if names[0][task] != names[1][task]:
            raise UnlikeItems(
                f"{first.name} scores {task} by {names[0][task]!r}, and {second.name} by "
                f"{names[1][task]!r}. Name a score that both have"
            )


def _keys(runs: Runs, shared: Collection[str]) -> list[Key]:
    """Two tasks can ask about one document in two ways, so content is matched within a task."""
    rows = zip(runs.task, runs.content, _benchmarks(runs), strict=True)
    return [
        (name, content and f"{task * (task in shared)} {content}") for name, content, task in rows
    ]


def align(runs: Runs, to: Runs, *, by_id: bool = False, fresh: bool = False) -> Runs:
    """The runs, with the ids that `to` has for the same items. No other item has one of its ids.

    Raises `UnlikeItems` for another version of the task, another score, or other content under
    ids that otherwise hold. With `by_id`, as for two wordings of the same items, those ids match.
    With `fresh`, as for items that each run generates anew, they are other items.
    """
    if not by_id:
        _check_versions(to, runs)
        _check_scores(to, runs)
    shared = set(_benchmarks(runs)) & set(_benchmarks(to))
    known, own = _keys(to, shared), _keys(runs, shared)
    same, moved, changed = match_items(known, own)
    # Where a task's ids are positions, an id says nothing, and nor does other content under it.
    task = dict(zip(own, _benchmarks(runs), strict=True))
    shuffled = {task[item] for item, other in same.items() if _plain(item[0]) != _plain(other[0])}
    changed = [item for item in changed if task[item] not in shuffled]
    if by_id:
        plain = {_plain(item[0]): item for item in known}
        same |= {item: plain[_plain(item[0])] for item in changed}
    elif changed and not fresh:
        raise UnlikeItems(
            f"{to.name} and {runs.name} have other questions or answers under {len(changed):,} of "
            f"the same ids, such as {_plain(changed[0][0])!r}, so they did not run the same items"
        )
    elif not (same or shared or fresh) and any(to.benchmark) and any(runs.benchmark):
        raise UnlikeItems(
            f"{to.name} is of {to.benchmark[0]} and {runs.name} of {runs.benchmark[0]}, and they "
            "share no item"
        )
    taken = set(to.task)
    names = [same[item][0] if item in same else _apart(item, taken) for item in own]
    ids = np.array(names, object)
    note = (
        f"{to.name} and {runs.name} number their items differently, so they are matched by content"
    )
    return replace(
        runs,
        task=ids,
        family=np.where(runs.family == runs.task, ids, runs.family),
        cluster=np.where(runs.cluster == runs.task, ids, runs.cluster),
        notes=[*runs.notes, *[note] * bool(moved)],
    )


def pair(first: Runs, second: Runs, *, by_id: bool = False) -> tuple[Runs, Runs]:
    """Each side's runs of the items that both have a score on, under the first's ids.

    The second's runs are put in the first's order of items, so the two `items()` line up. Clusters
    and strata that only one side declares hold for both.
    """
    second = align(second, first, by_id=by_id)
    scored = [runs.task[~np.isnan(runs.score)] for runs in (first, second)]
    both = set(scored[1])
    order = {name: n for n, name in enumerate(dict.fromkeys(scored[0])) if name in both}
    sides = []
    for runs in (first, second):
        rows = [row for row, name in enumerate(runs.task) if name in order]
        sides.append(runs.take(np.array(sorted(rows, key=lambda row: order[runs.task[row]]), int)))
    clusters, strata = dict[str, str](), dict[str, str]()
    for runs in reversed(sides):
        clusters |= {item: c for item, c in zip(runs.task, runs.cluster, strict=True) if c != item}
        strata |= {item: s for item, s in zip(runs.task, runs.stratum, strict=True) if s}
    one, two = (
        replace(
            runs,
            cluster=np.array([clusters.get(item, item) for item in runs.task], object),
            stratum=np.array([strata.get(item, "") for item in runs.task], object),
        )
        for runs in sides
    )
    return one, two
