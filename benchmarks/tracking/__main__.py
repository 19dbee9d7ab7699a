"""python -m benchmarks.tracking TABLE [REPEATS]"""

import argparse
import time

from benchmarks.tracking import gates, monitor, scores, series

TABLES = {
    "boundary": gates.boundary,
    "threshold": gates.threshold,
    "horizon": gates.horizon,
    "halves": scores.halves,
    "drops": scores.drops,
    "deterministic": scores.deterministic,
    "chain": scores.chain,
    "delay": monitor.delay,
    "false-alarms": monitor.false_alarms,
    "series": series.marks,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", choices=TABLES)
parser.add_argument("repeats", type=int, nargs="*")
arguments = parser.parse_args()
for row in TABLES[arguments.table](*arguments.repeats):
    print("| " + " | ".join(map(str, row)) + " |", flush=True)
print(f"{time.process_time():.0f} CPU seconds")
