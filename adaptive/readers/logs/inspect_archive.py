"""Reads the header and the sample summaries of an Inspect `.eval` log, with Inspect's reader."""

import zipfile
from pathlib import Path
from typing import Any

from adaptive.core import limits
from adaptive.core.errors import import_extra
from adaptive.readers.binary import damage
from adaptive.readers.files import check_limit

_TRANSCRIPT = {"messages", "events", "store", "attachments"}  # nearly all of a log


def read_archive(path: Path) -> dict[str, Any]:
    """The log in the shape of Inspect's JSON format."""
    with damage(path, "Inspect log"):
        with zipfile.ZipFile(path) as archive:  # Inspect unpacks each of these whole
            sizes = [
                m.file_size for m in archive.infolist() if not m.filename.startswith("samples/")
            ]
        check_limit(path, max(sizes, default=0), limits.MAX_DOCUMENT_BYTES, "bytes of summaries")
        reader, name = import_extra("inspect_ai.log", "inspect"), str(path.absolute())
        header = reader.read_eval_log(name, header_only=True, format="eval")
        if header.invalidated:  # a summary does not say which samples are
            samples = reader.read_eval_log(name, format="eval", exclude_fields=_TRANSCRIPT).samples
        else:
            samples = reader.read_eval_log_sample_summaries(name, format="eval")
        return header.model_dump(mode="json", exclude={"reductions"}) | {
            "samples": [sample.model_dump(mode="json") for sample in samples or ()]
        }
