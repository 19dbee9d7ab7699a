"""Keeps standard output for a command's answer, whatever the user's code prints meanwhile."""

import os
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

_answer: list[str | bytes] = []


def printable(text: str) -> str:
    """Escape control characters, so that users' and models' text cannot drive the terminal."""
    return "".join(
        ascii(char)[1:-1]
        if char != "\n" and unicodedata.category(char) in ("Cc", "Cf", "Cs")
        else char
        for char in text
    )


def answer_with(content: str | bytes) -> None:
    """Set what `answer_alone` prints. Text is one line or more; bytes are a file's content."""
    _answer[:] = [content]


@contextmanager
def answer_alone() -> Iterator[None]:
    """Send all output to standard error, that of child processes too. Then print the answer."""
    _answer.clear()
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)
        for content in _answer:
            if isinstance(content, str):
                print(printable(content))
            elif sys.stdout.isatty():
                print(printable(content.decode().replace("\r\n", "\n")), end="")
            else:
                sys.stdout.buffer.write(content)
        sys.stdout.flush()
