"""The lock files beside a journal: one for its writer, and one for those who take turns."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from adaptive.core.errors import JournalError


def is_own(journal: Path) -> bool:
    """Whether files that this process leaves beside the journal are sure to suit its writer."""
    owner = not hasattr(os, "geteuid") or journal.stat().st_uid == os.geteuid()
    return owner and os.access(journal, os.W_OK) and os.access(journal.resolve().parent, os.W_OK)


def _lock(journal: Path, suffix: str) -> BaseFileLock:
    """Taking a lock empties its file, so a file with something in it is somebody's own."""
    path = Path(f"{journal.resolve()}{suffix}")
    with suppress(FileNotFoundError):
        if path.stat().st_size:
            raise JournalError(f"{path} is in the way of the journal: move it, or use another name")
    return FileLock(path, thread_local=False)


def writers_lock(journal: Path) -> BaseFileLock:
    return _lock(journal, ".lock")


@contextmanager
def taking_turn(journal: Path, wait: float) -> Iterator[None]:
    """Wait for the others who ask and tell on this journal.

    The turn is a lock of its own, because it must also cover the making of a new journal.
    """
    turn = _lock(journal, ".turn.lock")
    try:
        turn.acquire(timeout=wait)
    except Timeout:
        raise JournalError(
            f"other commands kept the journal {journal} for {wait:g} s. Nothing was changed: "
            "try again, or raise --wait."
        ) from None
    try:
        yield
    finally:
        turn.release()


def has_writer(journal: Path) -> bool:
    """Whether a living process holds the journal. A writer that starts meanwhile tries twice."""
    if Path((lock := writers_lock(journal)).lock_file).exists():
        try:
            with lock.acquire(timeout=0):
                pass
        except OSError as error:  # in a folder that is not ours to write, nothing is known
            return isinstance(error, Timeout)
    return False


def is_being_run(journal: Path) -> bool:
    """Whether the journal has a writer that does not take turns, such as `adaptive run`."""
    with suppress(JournalError, OSError):
        if is_own(journal) and Path(writers_lock(journal).lock_file).exists():
            with taking_turn(journal, 0):
                return has_writer(journal)
    return False
