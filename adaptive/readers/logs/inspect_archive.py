"""Reads the header and the sample summaries of an Inspect `.eval` log, with Inspect's reader."""

import json
import re
import zipfile
from pathlib import Path
from typing import Any

from adaptive.core import limits
from adaptive.core.errors import import_extra
from adaptive.readers.binary import damage
from adaptive.readers.files import check_limit
from adaptive.readers.logs.inspect import sample_content

_ASKED = ("input", "choices", "target")
TRANSCRIPT = {"messages", "events", "store"}  # nearly all of a log
_SHORTENED = re.compile(r'\(content truncated\)"|"\([A-Z]\w+\)"')  # a summary's text, or "(Image)"
_AT_ONCE = 32  # whole samples in memory


def read_archive(path: Path) -> dict[str, Any]:
    """The log in the shape of Inspect's JSON format."""
    with damage(path, "Inspect log"):
        check_sizes(path, samples=False)
        reader, name = import_extra("inspect_ai.log", "inspect"), str(path.absolute())
        header = reader.read_eval_log(name, header_only=True, format="eval")
        summaries = reader.read_eval_log_sample_summaries(name, format="eval")
        samples = {(each.id, each.epoch): each.model_dump(mode="json") for each in summaries}
        # A summary does not say whether its sample was invalidated, and shortens its input.
        unclear = [
            key
            for key, sample in samples.items()
            if header.invalidated or _SHORTENED.search(json.dumps([sample[n] for n in _ASKED]))
        ]
        if unclear:
            check_sizes(path, samples=True)
        for start in range(0, len(unclear), _AT_ONCE):
            for each in reader.read_eval_log_samples_by_id(
                name, unclear[start : start + _AT_ONCE], format="eval", exclude_fields=TRANSCRIPT
            ):
                whole = each.model_dump(
                    mode="json", include={*_ASKED, "attachments", "invalidation"}
                )
                samples[each.id, each.epoch] |= {
                    "item_hash": sample_content(whole),
                    "invalidation": whole["invalidation"],
                }
        return header.model_dump(mode="json", exclude={"reductions"}) | {
            "samples": list(samples.values())
        }


def check_sizes(path: Path, *, samples: bool) -> None:
    """Inspect unpacks each member of the archive whole."""
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if m.filename.startswith("samples/") == samples]
    largest = max((member.file_size for member in members), default=0)
    what = "bytes in one sample" if samples else "bytes of summaries"
    check_limit(path, largest, limits.MAX_DOCUMENT_BYTES, what)
