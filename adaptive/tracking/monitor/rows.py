"""Which rows of a production log were read before, through growth, rotation, sorting and edits."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from adaptive.core.errors import InputError

# Two stretches of rows are the same rows if chance would make them agree once in 2 ** this many
# times. A score that differs takes the second number of bits away.
_SURE_BITS, _EDIT_BITS = 24.0, 6.0
_DOUBTFUL_BITS = 10.0  # with this many, they are too alike to be taken for new ones
_MOST_EDITED = 0.1  # beyond this share of changed scores, the rows are of another run
_ADVICE = "Give each row a request_id or its exact time"


class LogRow(NamedTuple):
    """`place` is a hash of a row's time, item and context, which no review changes.

    `score` is None until it has one or an error, and -1 for an error. `cells` holds a hash of each
    filled cell. `run` is its own identity, if it has one.
    """

    place: str
    score: float | None
    cells: str
    at: float | None
    run: str


Pairs = dict[int, int]  # of each row that was there at the last reading, where it was


def _kept_its_cells(old: LogRow, new: LogRow) -> bool:
    return set(old.cells.split()) <= set(new.cells.split())


def _find(wanted: Sequence[Hashable], among: Sequence[Hashable]) -> int | None:
    """Where the `wanted` first stand together."""
    codes = {key: f" {code:8x}" for code, key in enumerate({*wanted, *among})}
    part, whole = ("".join(map(codes.__getitem__, keys)) for keys in (wanted, among))
    return None if (start := whole.find(part)) < 0 else start // (len(part) // len(wanted))


def _is_telling(
    old: Sequence[LogRow], rows: Sequence[LogRow], *, cells: bool = True, places: int = 1
) -> bool:
    """Whether a subject that went on as in the `old` rows would seldom repeat them in the `rows`.

    Passes never tell, however many, since that subject would pass again. Their other `cells` may.
    Chance has a try at each of the `places` where a repeat was looked for.
    """
    own, both = Counter(row[:2] for row in old), [*old, *rows]
    alike, same = Counter(row[:2] for row in both), Counter(both)
    odds = [len(old) / own[row[:2]] for row in old]
    odds += [alike[row[:2]] / same[row] for row in old if cells]
    return sum(map(math.log2, odds)) - math.log2(places) >= _DOUBTFUL_BITS


class _Comparison:
    """The rows of the last reading and of this one."""

    def __init__(self, old: Sequence[LogRow], new: Sequence[LogRow]) -> None:
        self.old, self.new = old, new
        self._counts = Counter(row[:2] for row in (*old, *new))

    def _bits(self, row: LogRow) -> float:
        return math.log2((len(self.old) + len(self.new)) / self._counts[row[:2]])

    def is_unlikely(self, places: int = 1) -> bool:
        """Whether chance would seldom repeat the old rows at any of so many given places."""
        return sum(map(self._bits, self.old)) - math.log2(places) >= _DOUBTFUL_BITS

    def _agree(self, pairs: Pairs, *, whole: bool) -> bool:
        """Where scores and places say little, as when all pass, the other cells must agree."""
        rows = [(self.old[was], self.new[now]) for now, was in pairs.items()]
        if not rows or any(old.place != new.place for old, new in rows):
            return False
        edited = sum(old.score not in (None, new.score) for old, new in rows)
        bits = sum(self._bits(old) for old, new in rows if old.score == new.score)
        if bits - _EDIT_BITS * edited >= _SURE_BITS:
            return edited <= _MOST_EDITED * len(rows)
        return whole and not edited and 2 * sum(_kept_its_cells(*two) for two in rows) >= len(rows)

    def pairs(self) -> Pairs:
        found = self.in_sequence() or self.by_cells() or self.within(len(self.old))
        return found or self.after_last() or {}

    def in_sequence(self) -> Pairs | None:
        """The file grew at its end or at its start, or was cut short."""
        for shift in dict.fromkeys((0, len(self.new) - len(self.old))):
            pairs = {
                was + shift: was for was in range(len(self.old)) if 0 <= was + shift < len(self.new)
            }
            if self._agree(pairs, whole=len(pairs) == len(self.old)):
                return pairs
        return None

    def by_cells(self) -> Pairs | None:
        """Nearly all old rows are distinct, and are there, perhaps sorted or filled in."""
        old = [frozenset(row.cells.split()) for row in self.old]
        if len(set(old)) < (most := (1 - _MOST_EDITED) * len(old)):
            return None
        uses, by_rarest = Counter(cell for cells in old for cell in cells), defaultdict(list)
        for was, cells in enumerate(old):
            by_rarest[min(sorted(cells), key=uses.__getitem__, default="")].append(was)
        pairs = {}
        for now, row in enumerate(self.new):
            own = set(row.cells.split())
            fits = [(was, c) for c in own for was in by_rarest.get(c, ()) if old[was] <= own]
            if fits:
                pairs[now], cell = max(sorted(fits), key=lambda fit: len(old[fit[0]]))
                by_rarest[cell].remove(pairs[now])
        return pairs if len(pairs) >= most and self._agree(pairs, whole=False) else None

    def within(self, size: int) -> Pairs | None:
        """The last `size` old rows stand together somewhere, and chance would not put them so."""
        old, new = ([row[:2] for row in rows] for rows in (self.old[-size:], self.new))
        bits = sum(map(self._bits, self.old[-size:])) - math.log2(len(self.new))
        if bits < _SURE_BITS or (first := _find(old, new)) is None:
            return None
        return {first + n: len(self.old) - size + n for n in range(size)}

    def after_last(self) -> Pairs | None:
        """Rows were cut from the start or the middle. All up to the old last rows are old."""
        bits = accumulate(map(self._bits, reversed(self.old)))
        size = next((n for n, sure in enumerate(bits, 1) if sure >= 2 * _SURE_BITS), 0)
        if not (size and (found := self.within(size))):
            return None
        end = max(found) + 1
        return {now: max(len(self.old) - end + now, 0) for now in range(end)}


def _take(rows: Sequence[LogRow], among: Sequence[int], counted: Sequence[LogRow]) -> Iterator[int]:
    """Those that a counted row accounts for: one with its place and score, or else its place."""
    free = list(counted)
    keys: list[Callable[[LogRow], Hashable]] = [lambda row: row[:2], lambda row: row.place]
    for key in keys:
        alike, rest = defaultdict(list), []
        for row in free:
            alike[key(row)].append(row)
        for number in among:
            if rows[number].score is not None and (found := alike.get(key(rows[number]))):
                found.pop()
                yield number
            else:
                rest.append(number)
        among, free = rest, [row for each in alike.values() for row in each]


def _by_time(rows: Sequence[LogRow], counted: Sequence[LogRow]) -> set[int]:
    """Rows before the latest time counted are known by their time.

    Those at that time may follow a rotation, if it is coarse like a date. They are known only in a
    file that still has earlier rows, or where the time is one row's alone.
    """
    times = [row.at for row in counted if row.at is not None]
    latest = max(times, default=-math.inf)
    before = [n for n, row in enumerate(rows) if row.at is not None and row.at < latest]
    found = set(_take(rows, before, counted))
    edge = [n for n, row in enumerate(rows) if row.at == latest]
    if found or len(edge) == times.count(latest) == 1:
        found.update(_take(rows, edge, counted))
    return found


def already_counted(
    rows: Sequence[LogRow], readings: Sequence[Sequence[LogRow]], counted: Sequence[LogRow]
) -> tuple[set[int], list[str]]:
    """The numbers of the rows that must not count again, and a note on each guess that this took.

    The latest of the `readings` is last.
    """
    if all(row.run for row in rows) and len({row.run for row in rows}) == len(rows):
        runs = {row.run for row in counted}
        return {number for number, row in enumerate(rows) if row.run in runs}, []
    *earlier, last = readings
    two = _Comparison(last, rows)
    pairs = two.pairs() if last else {}
    matches = [(last, pairs)]
    latest = max((row.at for row in counted if row.at is not None), default=-math.inf)
    # An archive that is read again, or a file that was sorted. Earlier times need no such search.
    rotated = [old for old in earlier if any(row.at in (latest, None) for row in old)]
    for old in rotated:
        two = _Comparison(old, rows)
        matches.append((old, two.by_cells() or two.within(len(old)) or {}))
    found, sure = set[int](), set[int]()
    for old, again in matches:
        scored = {now: old[was] for now, was in again.items() if old[was].score is not None}
        found.update(scored)
        kept = all(_kept_its_cells(was, rows[now]) for now, was in scored.items())
        if _is_telling(list(scored.values()), rows, cells=kept):
            sure.update(scored)
    timed = _by_time(rows, counted)
    found |= {n for n in timed if not pairs or (n not in pairs and rows[n].at != latest)}
    _refuse_doubtful(rows, [*rotated, last], found, grown=pairs.get(0) == 0)
    notes = []
    if guessed := found - sure - timed:
        notes.append(
            f"left out {len(guessed):,} rows as counted before, though they are so few or so alike "
            f"that they may be new. {_ADVICE}"
        )
    if (added := len(pairs) - len(last)) > 0 and pairs.keys() - timed:
        notes.append(
            f"left out {added:,} rows that were added among those counted before, since nothing "
            f"shows which they are. {_ADVICE}"
        )
    if repeats := _repeats(rows, rotated if pairs or not last else [*rotated, last], found):
        notes.append(
            f"counted {repeats:,} rows as new, though they equal a file that was read before. They "
            f"are so few or so alike that chance may explain it. {_ADVICE}"
        )
    return found, notes


def _repeats(rows: Sequence[LogRow], readings: Sequence[Sequence[LogRow]], found: set[int]) -> int:
    """How many of the new rows repeat a whole reading. A telling repeat is refused.

    A long log holds any short reading somewhere by chance, so that is passed over, unless it stands
    at a seam, where files would be joined: first or last in a stretch of new rows.
    """
    new = [None if number in found else row for number, row in enumerate(rows)]
    count = 0
    for old in sorted(readings, key=len, reverse=True):
        scored = sum(row.score is not None for row in old)
        if not scored or (start := _find(old, new)) is None:
            continue
        ends = _find([None, *old], [None, *new]), _find([*old, None], [*new, None])
        seams = [number for number in ends if number is not None]
        start, places = (seams[0], 2) if seams else (start, len(rows))
        places *= len(readings)
        if _is_telling(old, [*rows[:start], *rows[start + len(old) :]], places=places):
            raise _doubt(f"{len(old):,} rows from row {start + 1:,}")
        if seams or _Comparison(old, rows).is_unlikely(places):
            new[start : start + len(old)] = [None] * len(old)
            count += scored
    return count


def _doubt(which: str) -> InputError:
    return InputError(
        f"the log's {which} equal rows that were counted before it was rotated, and nothing in "
        f"them shows whether they are new. {_ADVICE}, or give only new rows"
    )


def _archives(
    rows: Sequence[LogRow], readings: Sequence[Sequence[LogRow]], *, grown: bool
) -> Iterator[tuple[int, list[LogRow]]]:
    """Where earlier readings would start in an archive of them, and their rows.

    A file that has `grown` starts with the last reading, so the earlier ones would end it.
    """
    *earlier, last = readings
    for first, old in enumerate(earlier):
        if not grown:
            yield 0, list(old if rows == old else chain(*readings[first:]))
            continue
        for files in earlier[first:], earlier[first:][::-1]:
            older = list(chain(*files))
            start = len(rows) - len(older)
            if start == len(last) or (start > len(last) and _Comparison(older, rows).is_unlikely()):
                yield start, older


def _refuse_doubtful(
    rows: Sequence[LogRow], readings: Sequence[Sequence[LogRow]], found: set[int], *, grown: bool
) -> None:
    """Refuse a file that reads as an archive of earlier ones, where chance could explain that."""
    for start, archive in _archives(rows, readings, grown=grown):
        scored = {number for number, row in enumerate(archive, start) if row.score is not None}
        if rows[start : start + len(archive)] == archive and scored - found:
            raise _doubt(f"{'last' if start else 'first'} {len(archive):,} rows")
