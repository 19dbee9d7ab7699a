"""What `ask`, `tell` and `status` do with a study's URL in place of a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adaptive.cli.common import Exit, exit_code, note
from adaptive.core.errors import InputError
from adaptive.registry import provided

if TYPE_CHECKING:
    from adaptive.server.client import RemoteStudy


def remote_study(source: Path, wait: float, subject: str | None = None) -> "RemoteStudy | None":
    """The served study that the argument names, or None if it names a file."""
    if not str(source).lower().startswith(("http:", "https:")):
        return None
    from adaptive.server.client import RemoteStudy, as_url

    if subject is not None:
        raise InputError("--subject picks one of a spec's subjects; give its own URL instead")
    return RemoteStudy(as_url(source) or str(source), wait, note)


def checked_link(url: str | None) -> str | None:
    from adaptive.core.trial import Outcome
    from adaptive.report.trials import links

    if url is not None and not links(Outcome(score=0, data=url)):
        raise InputError(f"--transcript must be an http or https address, not {url!r:.80}")
    return url


def remote_status(
    studies: Sequence["RemoteStudy"], *, check: bool
) -> tuple[dict[str, Any], str, Exit]:
    """The JSON, the text and the exit code of `status`."""
    from adaptive.cli.answers import gravest, listed, result_text
    from adaptive.core.result import Result, ThresholdResult

    each, codes, several = {}, {Exit.OK}, len(studies) > 1
    for study in studies:
        with study:
            whole = study.status()
            several |= "subjects" in whole
            for document in whole.get("subjects", [whole]):
                own = Path(document["journal"]).stem
                known = document.keys() & ThresholdResult.model_fields.keys()
                if document["summary"]["kind"] not in provided("summaries"):
                    known.remove("summary")  # its kind is installed only on the server
                result = Result.model_validate({key: document[key] for key in known})
                text = result_text(result, document["answer"], journaled=True)
                name = document.pop("name", own)
                each[study.url if name in each else name] = document, text
                if check:
                    stop = study.stop(own if "subjects" in whole else None)
                    codes.add(exit_code(result, stop))
    document, text = listed(each) if several else next(iter(each.values()))
    return document, text, gravest(codes)
