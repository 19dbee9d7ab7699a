"""How time and memory grow with ten times the input: reading, fitting, resuming and reporting.

python -m benchmarks.scaling [--only JOB ...] [--quick]

Each job runs in a fresh process, after a tiny one of its kind that loads the libraries. Time is
CPU time, and memory is the rise in the peak resident size, which Linux reports.
"""

import argparse
import csv
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from adaptive import Axis, Outcome, Stop, Study
from adaptive.horizon import fit_horizons
from adaptive.readers import read_runs
from adaptive.report.study import write_report

AGENTS, REPEATS, FAMILY = 10, 5, 25  # the number of tasks grows with the table; these stay
TINY = 100
AXES = [Axis(name="minutes", low=0.25, high=4096, scale="log")]


def _runs(size: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(0)
    for task in range(size // AGENTS // REPEATS):
        x = rng.uniform(-2, 10)
        for run, luck in enumerate(rng.logistic(size=AGENTS * REPEATS)):
            yield {
                "alias": f"agent-{run % AGENTS}",
                "task_id": f"task-{task}",
                "task_family": f"family-{task // FAMILY}",
                "human_minutes": 2**x,
                "score_binarized": int(luck < 0.7 * (run % AGENTS - x)),
            }


def _write_journal(path: Path, size: int) -> None:
    rng = np.random.default_rng(0)
    with Study(AXES, Stop(width=None, max_trials=size), journal=path) as study:
        while trial := study.ask():
            score = float(rng.logistic() < 0.6 * (5 - np.log2(trial.context["minutes"])))
            study.tell(trial, Outcome(score=score, cost=1.0, reply="word " * 40))


def write(path: Path, size: int) -> None:
    if path.suffix == ".db":
        _write_journal(path, size)
    elif path.suffix == ".parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(_runs(size))), path)
    elif path.suffix == ".xlsx":
        import openpyxl

        sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        sheet.append(list(next(_runs(size))))
        for run in _runs(size):
            sheet.append(list(run.values()))
        book.save(path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(run) + "\n" for run in _runs(size)))
    else:
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(next(_runs(size))))
            writer.writeheader()
            writer.writerows(_runs(size))


def resume(path: Path) -> None:
    with Study.open(path, write=True) as study:
        study.result()


def report(path: Path) -> None:
    write_report(path.with_suffix(".html"), Study.open(path))


# Each job's function, kind of file, and smaller size, in runs or trials.
JOBS: dict[str, tuple[Callable[[Path], object], str, int]] = {
    "read-csv": (read_runs, ".csv", 100_000),
    "read-jsonl": (read_runs, ".jsonl", 20_000),
    "read-parquet": (read_runs, ".parquet", 20_000),
    "read-xlsx": (read_runs, ".xlsx", 5_000),
    "horizon": (fit_horizons, ".csv", 100_000),
    "resume": (resume, ".db", 1_000),
    "report": (report, ".db", 1_000),
}


def _peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def measure(job: str, tiny: Path, path: Path) -> tuple[float, float]:
    JOBS[job][0](tiny)
    memory, start = _peak_megabytes(), time.process_time()
    JOBS[job][0](path)
    return time.process_time() - start, _peak_megabytes() - memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    rows = ["| Job | Size | Seconds | Ratio | MB |", "|---|---|---|---|---|"]
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for job in options.only:
            _, suffix, size = JOBS[job]
            size = max(TINY, size // 100) if options.quick else size
            paths = {n: Path(folder, f"{n}{suffix}") for n in (TINY, size, 10 * size)}
            for count, path in paths.items():
                if not path.exists():
                    write(path, count)
            (short, small), (long, large) = (
                pool.submit(measure, job, paths[TINY], paths[n]).result() for n in (size, 10 * size)
            )
            rows.append(
                f"| {job} | {size:,} → {10 * size:,} | {short:.2f} → {long:.2f} "
                f"| {long / short:.1f} | {small:.0f} → {large:.0f} |"
            )
    Path("out").mkdir(exist_ok=True)
    Path("out/scaling.md").write_text(text := "\n".join(rows))
    print(text)


if __name__ == "__main__":
    main()
