"""Prints how often each kind's 95% intervals hold the truth. Exits with 1 if a row falls short."""

import argparse
import logging
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.audit import quick, table
from benchmarks.audit.coverage import LEAST, Coverage
from benchmarks.audit.rows import Row, all_rows
from benchmarks.audit.running import Kept
from benchmarks.published import MissingData


def parser() -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(prog="python -m benchmarks.audit", description=__doc__)
    flags.add_argument(
        "rows", nargs="*", help='run the rows whose "kind: subject; condition" holds one of these'
    )
    size = flags.add_mutually_exclusive_group()
    size.add_argument(
        "--studies",
        type=int,
        help="at least this many in each row; by default, enough for a standard error of 1.5 "
        "points. 0 prints what is kept",
    )
    size.add_argument("--quick", action="store_true", help="the seeded part that CI runs")
    flags.add_argument("--jobs", type=int, default=1, help="processes")
    flags.add_argument("--out", type=Path, default=Path("out/audit"), help="keeps the studies")
    flags.add_argument("--fresh", action="store_true", help="discard the rows' kept studies")
    flags.add_argument("--write", action="store_true", help="put the rows in the docs' table")
    return flags


def studies_of(row: Row, kept: Kept, options: argparse.Namespace) -> list:
    if options.fresh or (options.studies != 0 and kept.outdated()):
        kept.clear()
    if options.quick:
        kept.extend(row.quick)
        return kept.studies[: row.quick]
    if options.studies is None:
        kept.complete()
    else:
        kept.extend(options.studies)
    return kept.studies


def main(arguments: list[str] | None = None) -> int:
    flags = parser()
    options, rows = flags.parse_args(arguments), all_rows()
    if options.quick and options.write:
        flags.error("the quick audit has too few studies for the docs: leave out --write")
    offered = [row for row in rows if row.quick or not options.quick]
    for text in options.rows:
        if not any(text in row.name for row in offered):
            flags.error(f"no row holds {text!r}; --studies 0 lists them")
    chosen = [row for row in offered if any(text in row.name for text in options.rows or [""])]
    found, faults = {}, []
    print(table.HEADER, end="")
    with ProcessPoolExecutor(options.jobs) as pool:
        for row in chosen:
            kept = Kept(row, options.out, pool.map if options.jobs > 1 else map)
            try:
                found[row.name] = studies_of(row, kept, options)
            except MissingData as error:
                print(f"{row.name}: {error}", file=sys.stderr)
                if os.environ.get("ADAPTIVE_REQUIRE_ALL"):
                    faults.append(f"{row.name} was not run")
            print(table.line(row, found.get(row.name, [])), flush=True)
    for name, studies in found.items():
        if (covered := Coverage.of(studies)).clearly_below(LEAST):
            faults.append(f"{name} covers {covered}%, clearly below {LEAST:.0%}")
    if options.quick:
        faults += quick.faults(chosen, found)
    if options.write:
        table.write(rows, found)
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    logging.getLogger("adaptive").setLevel(logging.ERROR)  # or each study repeats its notes
    sys.exit(main())
