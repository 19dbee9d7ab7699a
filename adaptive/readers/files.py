"""Opens files within the limits: gzip, encodings, long lines, deep JSON."""

import codecs
import gzip
import io
import json
import logging
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, TextIO, cast

from adaptive.core import limits
from adaptive.core.errors import InputError

CHUNK = 1 << 20
# A table has too little prose to tell other code pages apart, so those must be named.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NAME_IT = "save it as UTF-8, or give its encoding with --encoding"


def check_limit(place: object, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{place}: more than {limit:,} {what}, which is the limit")


def kind(path: Path) -> str:
    """A file's extension in lower case, looking through .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path, limit: int) -> Iterator[IO[bytes]]:
    """Open a file, unpacking gzip. One that holds over `limit` bytes is refused, in flat memory."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not an ordinary file")
        check_limit(path, path.stat().st_size, limit, "bytes")
        with path.open("rb") as file:
            if not file.peek(2).startswith(b"\x1f\x8b"):
                yield file
                return
            with gzip.GzipFile(fileobj=file) as unpacked:
                while unpacked.read(CHUNK):
                    check_limit(path, unpacked.tell(), limit, "bytes once unpacked")
                unpacked.seek(0)
                yield cast(IO[bytes], unpacked)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip file is damaged or cut off ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


@contextmanager
def as_text(file: IO[bytes], place: object, encoding: str | None = None) -> Iterator[TextIO]:
    """A file as text in `encoding`, or in charset-normalizer's choice, with \\n ending lines."""
    content = _content(file, place)
    encoding = encoding or _encoding(content, place)
    try:
        yield io.TextIOWrapper(io.BytesIO(content), encoding)
    except UnicodeError:
        raise InputError(f"{place}: not valid {encoding} text; {_NAME_IT}") from None


def _encoding(content: bytes, place: object) -> str:
    from charset_normalizer import from_bytes

    # Codes and symbols are not prose: only whether the bytes are valid is to count.
    found = from_bytes(
        content,
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise InputError(f"{place}: not UTF-8 text; {_NAME_IT}")
    return codecs.lookup(found.encoding).name


def _content(file: IO[bytes], place: object) -> bytes:
    """A file's bytes. One of too many lines is refused before it takes up memory."""
    file.seek(0)
    feeds = returns = 0
    while chunk := file.read(CHUNK):
        feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
        check_limit(place, max(feeds, returns) - 1, limits.MAX_TABLE_ROWS, "lines")
    file.seek(0)
    return file.read()


def encoding_notes(text: TextIO, place: object) -> list[str]:
    if codecs.lookup(text.encoding).name in ("ascii", "utf-8", "utf-8-sig"):
        return []
    advice = "--encoding names another, or reading.encoding in a spec"
    return [f"{place}: read as {text.encoding} text; {advice}"]


def read_text(
    path: Path | str, *, limit: int = limits.MAX_DOCUMENT_BYTES, encoding: str | None = None
) -> str:
    """The whole of a text file of at most `limit` bytes, with \\n ending lines."""
    with open_bytes(Path(path), limit) as file, as_text(file, path, encoding) as text:
        if not encoding and encoding_notes(text, path):
            logging.getLogger("adaptive").warning("note: %s: read as %s text", path, text.encoding)
        return text.read().removeprefix("\ufeff")


def lines(text: IO[str], place: object) -> Iterator[str]:
    """The lines of a file from its start, none of them over the limit."""
    text.seek(0)
    limit = limits.MAX_LINE_CHARACTERS
    for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
        if len(line) > limit:
            check_limit(f"{place}, row {number}", len(line), limit, "characters in a line")
        if "\0" in line:
            raise InputError(f"{place}: holds zero bytes. If it is a text file, {_NAME_IT}")
        yield line.lstrip("\ufeff")  # files joined end to end keep their byte-order marks


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if value is not found[key] and value != found[key]:
                raise ValueError(f"the key {key!r:.60} has two values")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


def has_key(path: Path, name: str) -> bool:
    """Whether a JSON file has this key near its start. Nothing is parsed."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return f'"{name}"'.encode() in file.read(CHUNK)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None


def parse_json(text: str, place: object, row: int | None = None) -> Any:
    """Parse a document, or line `row` of a file, refusing deep nesting and doubled keys."""
    where = f"{place}, row {row}" if row else place
    try:
        document = _DECODER.decode(text)
        brackets = text.count("[") + text.count("{")
        depth = _depth(document) if brackets > limits.MAX_NESTING else 0
    except json.JSONDecodeError as error:
        raise InputError(
            f"{place}, row {row or error.lineno}, character {error.colno}: "
            f"not valid JSON ({error.msg})"
        ) from None
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    except RecursionError:
        depth = limits.MAX_NESTING + 1
    check_limit(where, depth, limits.MAX_NESTING, "levels of nesting")
    return document


def _depth(document: Any) -> int:
    depth, level = 0, [document]
    while level := [entry for entry in level if isinstance(entry, list | dict)]:
        depth += 1
        level = [
            inner
            for entry in level
            for inner in (entry.values() if isinstance(entry, dict) else entry)
        ]
    return depth
