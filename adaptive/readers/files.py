"""Opens files within the limits: gzip, encodings, long lines, deep JSON."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from adaptive.core import limits
from adaptive.core.errors import InputError

CHUNK = 1 << 20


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


def _encodings(head: bytes) -> tuple[str, ...]:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return ("utf-32",)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    if head.startswith(codecs.BOM_UTF8):
        return ("utf-8-sig",)
    # UTF-16 with no mark: most characters of a table are ASCII, so every other byte is zero.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4:
        return ("utf-16-be" if even > odd else "utf-16-le",)
    return ("utf-8", "cp1252")


def as_text(file: IO[bytes], place: object) -> IO[str]:
    """Decode a file by the first encoding that fits the whole of it. Line endings are kept."""
    file.seek(0)
    encodings = _encodings(file.read(4096))
    for encoding in encodings:
        file.seek(0)
        decoder = codecs.getincrementaldecoder(encoding)()
        feeds = returns = 0
        try:
            while chunk := file.read(CHUNK):
                text = decoder.decode(chunk)
                if "\0" in text:
                    raise InputError(f"{place}: holds zero bytes, so it is not a text file")
                feeds, returns = feeds + text.count("\n"), returns + text.count("\r")
                check_limit(place, max(feeds, returns) - 1, limits.MAX_TABLE_ROWS, "lines")
            decoder.decode(b"", final=True)
        except UnicodeError:
            continue
        file.seek(0)
        return io.TextIOWrapper(file, encoding, newline="")
    raise InputError(f"{place}: not valid {' or '.join(encodings)} text; save it as UTF-8")


def read_text(path: Path | str, *, limit: int = limits.MAX_DOCUMENT_BYTES) -> str:
    """The whole of a text file of at most `limit` bytes, in any encoding, with \\n ending lines."""
    with open_bytes(Path(path), limit) as file, as_text(file, path) as text:
        return text.read().replace("\r\n", "\n").replace("\r", "\n")


def lines(text: IO[str], place: object) -> Iterator[str]:
    """The lines of a file from its start, none of them over the limit."""
    text.seek(0)
    limit, number = limits.MAX_LINE_CHARACTERS, 0
    while line := text.readline(limit + 1):
        number += 1
        if len(line) > limit:
            check_limit(f"{place}, row {number}", len(line), limit, "characters in a line")
        yield line


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if value is not found[key] and value != found[key]:
                raise ValueError(f"the key {key!r:.60} has two values")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object)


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
