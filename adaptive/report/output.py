"""Writes a file whole or not at all, and replaces only our own earlier output of the same format.

A command makes its `Output` before it starts work, so that a refusal costs nothing, and hands it to
the writer in place of a path. A new format says how to recognise its files, usually by `signature`.
"""

import mmap
import os
import re
import secrets
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from adaptive.core.errors import AdaptiveError, InputError
from adaptive.journal.store import is_journal

StrPath = str | os.PathLike[str]

_JOURNAL_SIDE_FILES = ("-wal", "-shm", "-journal", ".lock")


class Format(NamedTuple):
    """A sort of output: its name in a message, and a test of whether we wrote a file."""

    name: str
    recognises: Callable[[Path], bool]


def signature(pattern: bytes) -> Callable[[Path], bool]:
    """Recognises the files that match a regular expression from their first byte."""

    def matches(path: Path) -> bool:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return bool(re.match(pattern, data, re.DOTALL))

    return matches


PAGE = Format(
    "a report",
    signature(rb"\s*<!doctype html>.*<footer>Made by adaptive [^<]*</footer>\s*</body>\s*</html>"),
)
PNG = Format(
    "a plot",
    signature(
        rb"\x89PNG\r\n\x1a\n....IHDR(?:.{21}tEXtSoftware\0adaptive"
        # Release 0.1 wrote no text chunk. Its one plot is 1536 by 576 pixels, at 160 to the inch.
        rb"|\0\0\x06\0\0\0\x02\x40\x08\x06.{11}pHYs\0\0\x18\x9b.{13}IDAT)"
    ),
)


class Output:
    """A path that has been checked, and may be written in this format.

    `force` allows any other file to be replaced, except a journal or one of `inputs`.
    """

    def __init__(
        self,
        path: StrPath,
        format: Format,
        inputs: Iterable[StrPath | None] = (),
        *,
        force: bool = False,
    ) -> None:
        self.path, self._format, self._force = Path(path), format, force
        self.check(inputs)

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    def check(self, inputs: Iterable[StrPath | None] = ()) -> None:
        """Raise InputError if writing would destroy something of the user's."""
        real = self.path.resolve()
        exists = real.exists()
        if exists and not real.is_file():
            raise self._refusal("it is not a regular file. Name a file.")
        stems = [str(real).removesuffix(suffix) for suffix in _JOURNAL_SIDE_FILES]
        if any(Path(stem).is_file() and is_journal(stem) for stem in stems):
            raise self._refusal("it belongs to a journal. Choose another name.")
        for source in map(Path, filter(None, inputs)):
            if source.resolve() == real or (exists and source.exists() and real.samefile(source)):
                raise self._refusal("it is an input. Choose another name.")
        if exists and not self._force and real.stat().st_size and not self._is_ours(real):
            raise self._refusal(
                f"it exists, and is not {self._format.name} that adaptive wrote. "
                "Choose another name, or give --force to replace it."
            )

    def _is_ours(self, path: Path) -> bool:
        try:
            return self._format.recognises(path)
        except AdaptiveError:
            raise
        except Exception:  # a file that its reader refuses, for any reason, is not ours
            return False

    def _refusal(self, cause: object) -> InputError:
        return InputError(f"cannot write {self.path}: {cause}")

    def write(self, content: bytes) -> Path:
        """Write beside the path, then rename, so that a failure leaves the old file as it was."""
        self.check()  # a file may have appeared during the work
        real = self.path.resolve()
        partial = real.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            real.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(content)
                partial.replace(real)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise self._refusal(error.strerror) from error
        return self.path
