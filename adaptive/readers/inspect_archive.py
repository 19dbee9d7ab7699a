"""Unpacks the header and the sample summaries of an Inspect `.eval` log, within the limits.

The transcripts, which are nearly all of a log, are not read.
"""

import struct
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from adaptive.core import limits
from adaptive.core.errors import import_extra
from adaptive.readers.binary import damage, unpack
from adaptive.readers.files import CHUNK, check_limit, parse_json

_ZSTANDARD = 93  # the zip format's number for it; Python reads it only from 3.14 on
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_HEADERS = ("header.json", "_journal/start.json")  # an unfinished log has only the second


def is_archive(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name in _HEADERS for name in archive.namelist())
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False


def read_archive(path: Path) -> dict[str, Any]:
    """The log in the shape of Inspect's JSON format."""
    size = 0

    def load(file: IO[bytes], archive: zipfile.ZipFile, name: str) -> Any:
        nonlocal size
        member, content = archive.getinfo(name), bytearray()
        check_limit(path, member.compress_size, limits.MAX_DOCUMENT_BYTES, "bytes of summaries")
        chunks = unpack(archive, member)
        if member.compress_type == _ZSTANDARD:
            file.seek(member.header_offset)
            file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
            unpacker = import_extra("zstandard", "inspect").ZstdDecompressor()
            stream = unpacker.stream_reader(
                file.read(member.compress_size), read_across_frames=True
            )
            chunks = iter(lambda: stream.read(CHUNK), b"")
        for chunk in chunks:
            size += len(chunk)
            check_limit(path, size, limits.MAX_DOCUMENT_BYTES, "bytes of summaries")
            content += chunk
        if zlib.crc32(content) != member.CRC:
            raise ValueError(f"{name} is damaged")
        return parse_json(content.decode(), f"{path}, {name}")

    with damage(path, "Inspect log"), path.open("rb") as file, zipfile.ZipFile(file) as archive:
        names = dict.fromkeys(archive.namelist())
        header = load(file, archive, _HEADERS[0] if _HEADERS[0] in names else _HEADERS[1])
        parts = [name for name in names if name.startswith("_journal/summaries/")]
        if "summaries.json" in names:
            parts = ["summaries.json"]
        return {**header, "samples": [s for part in parts for s in load(file, archive, part)]}
