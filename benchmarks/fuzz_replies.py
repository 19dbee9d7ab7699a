"""Fuzzes all that reads a reply, guided by coverage. It needs `pip install atheris`.

tests/subjects/test_replies.py holds the properties, and tries them on a few seeded inputs.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import atheris

WORDS = (
    "<think> </think> <answer> </answer> \\boxed{ {,} choices message content refusal usage type "
    "text finish_reason stop_reason length prompt_tokens completion_tokens input_tokens "
    "output_tokens score error cost flag reply data retry_after permanent null true 1e999 NaN"
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    runs = 2_000 if parser.parse_args().quick else 200_000
    with atheris.instrument_imports(include=["adaptive.subjects", "adaptive.tasks"]):
        from tests.subjects.test_replies import SAMPLES, read_every_way
    with tempfile.TemporaryDirectory() as folder:
        for number, sample in enumerate([*map(json.dumps, SAMPLES), *WORDS.split()]):
            Path(folder, str(number)).write_text(sample)
        atheris.Setup(
            [sys.argv[0], folder, f"-runs={runs}", "-seed=1", "-max_len=600", "-timeout=10"],
            lambda data: read_every_way(data.decode(errors="replace")),
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
