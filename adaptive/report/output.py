"""Writes a report or an export whole or not at all, and never over something of value."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from adaptive.core.errors import InputError
from adaptive.journal.store import is_journal

StrPath = str | os.PathLike[str]

_JOURNAL_SIDE_FILES = ("-wal", "-shm", ".lock")


def check_output(path: StrPath, inputs: Iterable[StrPath | None] = ()) -> Path:
    """Refuse a path that is a folder, a journal or one of `inputs`. Call it before slow work."""
    target = Path(path)
    real = target.resolve()
    if real.exists() and not real.is_file():
        raise InputError(f"cannot write {target}: it is not a regular file. Name a file.")
    stems = [str(real).removesuffix(suffix) for suffix in _JOURNAL_SIDE_FILES]
    if any(Path(stem).is_file() and is_journal(stem) for stem in stems):
        raise InputError(f"cannot write {target}: it belongs to a journal. Choose another name.")
    for source in map(Path, filter(None, inputs)):
        if source.resolve() == real or (
            real.exists() and source.exists() and real.samefile(source)
        ):
            raise InputError(f"cannot write {target}: it is an input. Choose another name.")
    return target


def write_output(path: StrPath, content: bytes, inputs: Iterable[StrPath | None] = ()) -> Path:
    """Write beside `path`, then rename, so that a failure leaves the old file as it was."""
    target = check_output(path, inputs)
    real = target.resolve()
    partial = real.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    return target
