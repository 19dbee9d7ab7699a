"""Reads the answer out of a reply. Each function takes time linear in the reply's length."""

import re
from typing import Literal

Extract = Literal["last", "whole"]

# Digits, in groups of three or not, with a sign that is not a binary minus, and with decimals.
_NUMBER = re.compile(
    r"(?P<sign>(?<![^\W_])(?<!\))[-−])?"
    r"(?P<whole>[0-9]{1,3}(?:(?:,|\{,\}|\\,|[\u202f\u2009])[0-9]{3}(?![0-9]))++|[0-9]+)"
    r"(?:\.(?P<fraction>[0-9]+))?"
)
_DRESSING = " \t\r\n*_`$"


def after_thinking(reply: str) -> str:
    """The reply without the reasoning that some open models put first, in <think> tags."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def marked(reply: str) -> str | None:
    """The text in the last <answer> tags or \\boxed{}, if there is one."""
    body, closed, _ = reply.rpartition("</answer>")
    if closed and "<answer>" in body:
        return body.rpartition("<answer>")[2].strip()
    _, opened, rest = reply.rpartition("\\boxed{")
    depth = 1
    for brace in re.finditer("[{}]", rest if opened else ""):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return rest[: brace.start()].strip()
    return None


def number(reply: str, extract: Extract) -> str | None:
    """The reply's number in its shortest spelling: "1,200.0" gives "1200".

    With "whole" the reply must be nothing but a number. With "last" it is the marked answer's last
    number, or else the reply's. It stays text, as a reply may have more digits than `int` takes.
    """
    text, found = after_thinking(reply), None
    if extract == "whole":
        found = _NUMBER.fullmatch(text.removesuffix(".").strip(_DRESSING))
    else:
        for found in _NUMBER.finditer(marked(text) or text):  # noqa: B007
            pass
    if found is None:
        return None
    digits = re.sub("[^0-9]", "", found["whole"]).lstrip("0") or "0"
    size = f"{digits}.{(found['fraction'] or '').rstrip('0')}".removesuffix(".")
    return f"-{size}" if found["sign"] and size != "0" else size


def score_number(answer: object, reply: str, extract: Extract) -> float | None:
    """1 if the reply's number is `answer`, 0 if it is another, and None if it has none."""
    given = number(reply, extract)
    return None if given is None else float(given == str(answer))
