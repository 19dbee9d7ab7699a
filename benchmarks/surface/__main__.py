"""Surfaces with known truth: accuracy and speed."""

import argparse

from benchmarks.surface import area, forecasts, picture, speed

PARTS = {
    "speed": speed.main,
    "area": area.main,
    "discrepancy": forecasts.fit,
    "picture": picture.main,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=PARTS, action="append", help="run this part; may be repeated")
parser.add_argument("--quick", action="store_true", help="a smoke run of a few seconds")
parser.add_argument("--aepsych", metavar="PYTHON", help="the Python of AEPsych's environment")
arguments = parser.parse_args()
for part in arguments.only or PARTS:
    print(f"\n{part}")
    PARTS[part](arguments.quick, arguments.aepsych)
