"""Sets up the study that picks the best of several candidates."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import get_args

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.gate import Better, check_better
from adaptive.core.identity import Identity
from adaptive.core.limits import MAX_CANDIDATES
from adaptive.core.pool import Pool
from adaptive.core.stop import Stop
from adaptive.kinds.selection.settings import CANDIDATE, Preference
from adaptive.kinds.selection.target import Selection
from adaptive.pools.reading import read_benchmark
from adaptive.pools.settings import IntervalKind
from adaptive.readers import Source
from adaptive.readers.history import Histories
from adaptive.study.study import Study


def selection_study(
    items: Source | Pool,
    candidates: Iterable[str],
    history: Histories | None = None,
    margin: float = 0.02,
    stop: Stop | None = None,
    interval: IntervalKind = "design",
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    *,
    prefer: Preference = "best",
    better: Better | None = None,
    predictors: Sequence[str] = (),
    weight: str | None = None,
    by: str | None = None,
    runs: int | None = None,
    cost_aware: bool = True,
    columns: Mapping[str, str] | None = None,
    identity: Identity | None = None,
) -> Study:
    """A study of which candidate would score best in a full run of a benchmark.

    Each trial names its candidate in `context["candidate"]`. The study stops when its pick,
    `summary.best`, is within `margin` of the best at the stop's confidence, or else at a limit of
    the `stop`. With `prefer="cheapest"`, the pick is the cheapest candidate within the margin.
    With `better="lower"`, as for a rate of harm, the best score is the lowest. The other arguments
    are those of `score_study`.
    """
    names = _checked(candidates)
    if not isinstance(margin, Real) or not 0 <= margin < 1:
        raise InputError(f"margin is in score, such as 0.02 for 2 points; it is {margin!r:.80}")
    if prefer not in (known := get_args(Preference)):
        raise InputError(f"there is no preference {prefer!r}: {suggest(str(prefer), known)}")
    check_better(better)
    read = read_benchmark(
        items,
        history,
        interval,
        runs,
        columns,
        journal,
        weight=weight,
        by=by,
        predictors=predictors,
    )
    shared = [replace(i, max_uses=(i.max_uses or 1) * len(names)) for i in read.pool.items]
    return Study(
        [Axis(name=CANDIDATE, levels=names, ordered=False)],
        stop,
        seed=seed,
        journal=journal,
        pool=Pool(items=shared),
        target=Selection(
            **dict(read.settings), margin=margin, prefer=prefer, better=better or "higher"
        ),
        cost_aware=cost_aware,
        identity=identity,
    )


def _checked(candidates: Iterable[str]) -> list[str]:
    if isinstance(candidates, str) or not isinstance(candidates, Iterable):
        raise InputError(f'candidates is a list such as ["a", "b"], not {candidates!r:.80}')
    names = list(candidates)
    if not 2 <= len(names) <= MAX_CANDIDATES:
        raise InputError(f"a selection takes 2 to {MAX_CANDIDATES} candidates, not {len(names):,}")
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"each candidate is a name in text, not {name!r:.80}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"the candidate {name!r} is listed {count} times")
    return sorted(names) if isinstance(candidates, set | frozenset) else names
