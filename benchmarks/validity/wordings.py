"""Live comparisons on replays of the recorded crossed design: sums of two numbers."""

from adaptive import Axis, Stop
from adaptive.subjects import Replay
from adaptive.validity import run_comparison

DIGITS = Axis(name="digits", low=1, high=7, integer=True)
ROWS = {"design": "crossed", "operands": 2}


def replayed(seed: int) -> dict[str, float]:
    arms = {
        name: Replay(table="addition_360m", where=ROWS | {"prompt_variant": name})
        for name in ("calculate", "add_words")
    }
    stop = Stop(max_trials=2000)
    found = run_comparison(arms, axes=[DIGITS], margin=0.5, stop=stop, seed=seed, concurrency=1)
    return {
        "different": found.verdict == "different",
        "difference": found.difference,
        "trials": 2 * found.pairs,
    }


CELLS = {"calculate against add_words": replayed}
