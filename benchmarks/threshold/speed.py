"""CPU time of an ask plus a tell: beside questplus, as trials add up, and on a large pool."""

import math
import random
import resource
import statistics
import time

from adaptive import Item, Pool, Study
from benchmarks.threshold.harness import header, parser, row
from benchmarks.threshold.peers import add_peer_flag, ask_peer
from benchmarks.threshold.truths import HIGH, LOW, MINUTES


def timed(study, trials, seed):
    """The CPU seconds of each ask, and of each ask plus its tell."""
    rng, asks, both = random.Random(seed), [], []
    for _ in range(trials):
        start = time.process_time()
        trial = study.ask()
        asks.append(time.process_time() - start)
        study.tell(
            trial, rng.random() < 1 / (1 + (trial.context["minutes"] / 32) ** (0.6 / math.log(2)))
        )
        both.append(time.process_time() - start)
    return asks, both


def main():
    flags = parser(__doc__, runs=10)
    add_peer_flag(flags)
    options, mean = flags.parse_args(), statistics.fmean
    runs = [timed(Study([MINUTES], seed=seed), 3000, seed)[1] for seed in range(options.runs)]
    ours = mean(mean(run[:300]) for run in runs)
    header("Measure", "Value")
    row("Ask plus tell, mean of the first 300 trials", f"{1e3 * ours:.2f} ms")
    if options.peers:
        theirs = ask_peer(options.peers, {"trials": 10 * options.runs})
        row("questplus, 101×21×5×61 grid", f"{1e3 * theirs:.1f} ms: {theirs / ours:.0f}× ours")
    early, late = (mean(mean(run[end - 200 : end]) for run in runs) for end in (400, 3000))
    row("A trial near 3,000 over one near 300", f"{late / early:.2f}×")
    rng = random.Random(0)
    items = [
        Item(str(index), {"minutes": 2 ** rng.uniform(LOW, HIGH)}, f"family {index % 1000}")
        for index in range(100_000)
    ]
    asks, _ = timed(Study([MINUTES], pool=Pool(items=items)), 300, 0)
    row("One ask on a pool of 100,000 items", f"{1e3 * mean(asks):.2f} ms")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    row("Peak memory of the whole process", f"{peak:.0f} MB")


if __name__ == "__main__":
    main()
