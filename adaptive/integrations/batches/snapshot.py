"""How long the tables near a study were at an ask, which does not know where results will go."""

import hashlib
import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

# By the hash of its path: a file's size and the hash of its end, or for a folder whether its own
# entries are here.
Snapshot = dict[str, str]

_GROWING = {".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json"}  # rows can be added at the end
_LISTED, _UNKNOWN = "listed", "unknown"
_MOST_ENTRIES, _END_BYTES = 300, 65_536  # these keep an ask quick, in any folder


def name_of(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:12]


def _mark(path: Path, size: int) -> str:
    with path.open("rb") as file:
        file.seek(start := max(size - _END_BYTES, 0))
        return f"{size}:{hashlib.sha256(file.read(size - start)).hexdigest()[:12]}"


def _length(path: Path) -> int:
    """Of the part that stays when rows are added. A JSON list's closing bracket does not."""
    size = path.stat().st_size
    if path.suffix.lower() != ".json":
        return size
    with path.open("rb") as file:
        file.seek(start := max(size - _END_BYTES, 0))
        return start + len(file.read().rstrip().removesuffix(b"]").rstrip())


def take(folder: Path) -> Snapshot:
    """Look at the folder and those below it, the nearest first."""
    found, folders, left = Snapshot(), [folder], _MOST_ENTRIES
    for each in folders:
        with suppress(OSError):  # it stays unknown
            if (left := left - len(paths := list(islice(each.iterdir(), left + 1)))) < 0:
                break
            for path in paths:
                growing = path.suffix.lower() in _GROWING and path.is_file()
                found.setdefault(name_of(path), _mark(path, _length(path)) if growing else _UNKNOWN)
                folders += [path] * (path.is_dir() and not path.name.startswith("."))
            found[name_of(each)] = _LISTED
    return found


def was_absent(snapshot: Snapshot, path: Path) -> bool:
    """Whether the file is known not to have existed."""
    places = (path.resolve(), *path.resolve().parents)
    return next(filter(None, (snapshot.get(name_of(each)) for each in places)), None) == _LISTED


def was_measured(snapshot: Snapshot, path: Path) -> bool:
    return ":" in snapshot.get(name_of(path), "")


def earlier_bytes(snapshot: Snapshot, path: Path) -> bytes | None:
    """What the file held, if it is known to have been only appended to since."""
    if not was_measured(snapshot, path):
        return None
    size = int((mark := snapshot[name_of(path)]).partition(":")[0])
    if _mark(path, size) != mark:
        return None
    with path.open("rb") as file:
        start = file.read(size)
    return start + b"]" * (path.suffix.lower() == ".json" and start.lstrip().startswith(b"["))
