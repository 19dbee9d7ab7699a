"""A horizon replay for `adaptive replay`."""

from functools import partial

from adaptive.kinds.horizon.replay import report as pages
from adaptive.kinds.horizon.replay.savings import BUDGETS, replay
from adaptive.kinds.replays import Replayed, Replayer, ReplayRequest
from adaptive.readers import read_runs


def _run(request: ReplayRequest) -> Replayed:
    table = read_runs(request.runs, tasks=request.tasks, skip_incomplete=request.skip_incomplete)
    found = replay(
        table,
        table.released | request.released,
        agents=request.agents,
        strategies=request.strategies,
        budgets=request.budgets or BUDGETS,
        repeats=request.repeats,
        level=request.level,
        confidence=request.confidence,
        seed=request.seed,
        progress=request.progress,
    )
    plot = partial(pages.replay_plot, found)
    return Replayed(
        found, pages.describe(found), found.notes, plot, partial(pages.write_replay, replay=found)
    )


REPLAYER = Replayer(needs=("minutes",), run=_run)
