"""Input past a limit is refused in words, at the real limits, under a cap on memory and time."""

import gzip
import io
import json
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from adaptive import InputError
from adaptive.core import limits
from adaptive.readers import read_table

MIB = 1 << 20
# The caps come after the imports. What is left is far less than any of these files unpacks to.
CAPPED = """
import resource, sys
from adaptive import InputError
from adaptive.readers import read_release_dates, read_table
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (400 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    (read_release_dates if sys.argv[1].endswith(".yaml") else read_table)(sys.argv[1])
except InputError as error:
    print(error)
"""


def packed(chunk, times, head=b""):
    return gzip.compress(head) + gzip.compress(chunk) * times


def archive(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, data in members.items():
            file.writestr(name, data)
    return content.getvalue()


def lying_workbook():
    """Its directory says that the large member holds 10 bytes."""
    content = bytearray(archive({"[Content_Types].xml": b" " * 129 * MIB}))
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 10)
    return content


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
CASES = {
    "bomb.csv.gz": (lambda: packed(b"1" * MIB, 8192), "1,073,741,824 bytes once unpacked"),
    "line.csv.gz": (lambda: packed(b"x" * MIB, 64, b"a,b\n"), "row 2: more than 16,777,216 char"),
    "open.csv.gz": (lambda: packed(b"x" * MIB + b"\n", 17, b'a,b\n"'), "mark is not matched"),
    "quote.csv": (lambda: b'a,b\n"' + (b"x" * MIB + b"\n") * 17 + b'",1', "in a quoted value"),
    "cells.csv.gz": (lambda: packed(b"1," * 999 + b"1\n", 51_000, b"a," * 999 + b"a\n"), "cells"),
    "rows.csv.gz": (lambda: packed(b"1,2\n" * MIB, 200, b"a,b\n"), "5,000,000 lines"),
    "wide.csv": (lambda: b"a," * 30000 + b"\n" + b"1," * 30000, "20,000 columns"),
    "keys.jsonl": (lambda: json.dumps(dict.fromkeys(range(30000))).encode(), "20,000 columns"),
    "large.json.gz": (lambda: packed(b"[]," * MIB, 50, b"["), "bytes in one JSON document"),
    "deep.json": (lambda: b"[" * MIB, "100 levels of nesting"),
    "deep.jsonl": (lambda: b'{"a":' * 101 + b"1" + b"}" * 101, "row 1: more than 100 levels"),
    "deep.yaml": (lambda: b"[" * 100_000, "100 levels of nesting"),
    "aliases.yaml": (ALIASES.encode, "one 'agent: date' on each line"),
    "bomb.xlsx": (
        lambda: archive({"[Content_Types].xml": b" " * 129 * MIB}),
        "134,217,728 bytes once unpacked",
    ),
    "lying.xlsx": (lying_workbook, "not a readable xlsx workbook"),
    "bomb.eval": (lambda: archive({"header.json": b" " * 129 * MIB}), "bytes of summaries"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("name", CASES)
def test_refusal_under_caps(tmp_path, name):
    make, message = CASES[name]
    (path := tmp_path / name).write_bytes(make())
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True)
    assert message in done.stdout, done.stderr
    assert name in done.stdout


def test_a_huge_file_and_a_device_are_not_read(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="more than 1,073,741,824 bytes"):
        read_table(path)
    with pytest.raises(InputError, match="not an ordinary file"):
        read_table(os.devnull)


def test_a_small_parquet_file_of_too_many_rows(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    nothing = arrow.nulls(limits.MAX_TABLE_ROWS + 1, arrow.int8())
    parquet.write_table(arrow.table({"a": nothing}), tmp_path / "bomb.parquet")
    with pytest.raises(InputError, match="5,000,000 rows"):
        read_table(tmp_path / "bomb.parquet")


@pytest.mark.parametrize("content", ["a,b,c\n" + "1,2,3\n" * 4, '{"a":1,"b":2,"c":3}\n' * 4])
def test_the_limit_on_cells_is_exact(tmp_path, monkeypatch, content):
    (path := tmp_path / "table").write_text(content)
    monkeypatch.setattr(limits, "MAX_TABLE_CELLS", 12)
    assert len(read_table(path)) == 4
    monkeypatch.setattr(limits, "MAX_TABLE_CELLS", 11)
    with pytest.raises(InputError, match="more than 11 cells"):
        read_table(path)


def test_long_and_deep_values_within_the_limits_are_read(tmp_path):
    (tmp_path / "long.csv").write_text(f"a,b\n{'x' * MIB},1\n")
    assert len(read_table(tmp_path / "long.csv").text("a")[0]) == MIB
    (tmp_path / "deep.jsonl").write_text('{"a":' * 100 + json.dumps("[" * 500) + "}" * 100)
    assert read_table(tmp_path / "deep.jsonl").names == ["a"]


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.isupper():
            short = f"{value:g}".replace("e+", "e")
            spellings = [short, f"{value:,}", f"{value / MIB:g} MiB", f"{value / 1024:g} KiB"]
            row = next((line for line in page.splitlines() if f"`{name}`" in line), "")
            assert any(f"| {text} " in row for text in [*spellings, f"{value / 2**30:g} GiB"]), name
