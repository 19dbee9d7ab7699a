"""An append-only list of events in one SQLite file, with one writer and any number of readers."""

import gc
import logging
import os
import sqlite3
import sys
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import BaseFileLock, Timeout
from pydantic import ValidationError

from adaptive.core.errors import JournalError
from adaptive.journal.events import EVENT, Asked, Event, encode
from adaptive.journal.locks import is_own, writers_lock
from adaptive.journal.signals import uninterrupted

# Each format adds events, fields and targets. An event of an earlier one is migrated as it is read.
FORMAT_VERSION = 3
_APPLICATION_ID = int.from_bytes(b"ADPT")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE events (seq INTEGER PRIMARY KEY, body TEXT NOT NULL, crc INTEGER NOT NULL);
COMMIT;
"""
# A checkpoint waits for every open read. Readers fetch this many events at a time, which takes
# milliseconds, and a writer waits this long for a reader that is another program's.
_EVENTS_PER_READ = 1000
_CHECKPOINT_WAIT_MS = 5000
# The log keeps this much room, so that the outcomes in flight can be saved once the disk is full.
_LOG_RESERVE_BYTES = 256 * 1024
# How SQLite's own side files begin. Each may also begin with zeros.
_SIDE_FILES = {
    "-wal": b"\x37\x7f\x06",
    "-shm": (3007000).to_bytes(4, sys.byteorder),
    "-journal": b"\xd9\xd5\x05",
}


def is_journal(path: str | os.PathLike[str]) -> bool:
    """Whether the file's header is a journal's. Reading it changes nothing."""
    # Closing any descriptor of a file drops this process's SQLite locks on it, so SQLite itself
    # reads the header. `immutable` keeps it from creating side files or rolling anything back.
    try:
        with closing(_connect(Path(path), "mode=ro&immutable=1")) as db:
            db.execute("PRAGMA writable_schema = ON")  # read the header of a cut-off file too
            return bool(db.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID)
    except sqlite3.Error:
        return False


def _connect(path: Path, options: str) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?{options}"
    return sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None, check_same_thread=False)


def _insert(db: sqlite3.Connection, rows: list[tuple[int, str, int]]) -> None:
    with db:
        db.execute("BEGIN")
        db.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)


class Journal:
    """A journal file. `wait` is how many seconds to wait for another writer to finish.

    `cursor` is the number of the last event that this object has read or saved.
    """

    def __init__(self, path: str | os.PathLike[str], *, wait: float = 0.0) -> None:
        self.path = Path(path).absolute()
        self.wait = wait
        self.cursor = 0
        self._last_crc: int | None = None
        self._behind = False  # the log holds events that the file does not
        self._failure: sqlite3.Error | None = None  # why the last checkpoint could not write
        self._unsaved: list[str] = []
        self._deferring = self._closing = False
        self._lock: BaseFileLock | None = None
        self._db: sqlite3.Connection | None = None
        self._held = ExitStack()
        weakref.finalize(self, self._held.close)

    @contextmanager
    def _explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            damaged = type(error) is sqlite3.DatabaseError
            cause = f"it is damaged ({error})" if damaged else str(error)
            if damaged and Path(f"{self.path.resolve()}-wal").exists():
                cause += (
                    ". If it is a restored copy, move away the -wal file of the run it replaced"
                )
            raise JournalError(f"cannot {doing} the journal {self.path}: {cause}") from error

    def _is_new(self) -> bool:
        return not self.path.exists() or (self.path.is_file() and self.path.stat().st_size == 0)

    def _refuse_foreign(self) -> None:
        if not self._is_new() and not is_journal(self.path):
            raise JournalError(
                f"{self.path} is not an adaptive journal, or its header is damaged. "
                "It was left untouched."
            )

    def lock(self) -> None:
        """Become the one writer, until `close`. The system frees the lock if the process dies."""
        if self._lock and self._lock.is_locked:
            return
        with self._explained("write"):
            if self._db and not os.path.samestat(self._opened, self.path.stat()):
                self.close()  # the file has been replaced since the last turn
            if not self._db:
                self._refuse_foreign()
            if (lock := self._lock) is None:
                lock = self._lock = writers_lock(self.path)
                self._held.callback(lock.release)
            try:
                lock.acquire(timeout=self.wait)
            except Timeout:
                gc.collect()  # a Study that nothing refers to any more may still hold it
                try:
                    lock.acquire(timeout=0)
                except Timeout:
                    raise JournalError(
                        f"the journal {self.path} already has a writer. Wait for that run to "
                        "end, or call close() on the Study that has it open."
                    ) from None

    def unlock(self) -> None:
        """Let another writer in, but keep the file open, which makes the next turn quicker."""
        if self._lock:
            self._lock.release()

    def read(self, after: int = 0) -> list[Event]:
        """The events past number `after`, each checked to be neither missing nor altered.

        Pass `cursor` to get what is new, at a cost that does not depend on the journal's length.
        """
        with self._explained("read"):
            if not after:
                if self._is_new():
                    return []
                self._refuse_foreign()
            with closing(self._reader()) as db:
                crc = self._check(db, after)
                events: list[Event] = []
                while rows := db.execute(
                    "SELECT seq, CAST(body AS BLOB), crc FROM events WHERE seq > ? "
                    "ORDER BY seq LIMIT ?",
                    (after + len(events), _EVENTS_PER_READ),
                ).fetchall():
                    first, crc = after + len(events) + 1, rows[-1][2]
                    events += [_decode(number, *row) for number, row in enumerate(rows, first)]
        self.cursor, self._last_crc = after + len(events), crc
        return events

    def _reader(self) -> sqlite3.Connection:
        """Only the owner makes side files, since another user's would lock the owner out.

        Where there are none, no writer is active either, and no lock is needed.
        """
        real = self.path.resolve()
        if is_own(real) or Path(f"{real}-shm").exists():
            return _connect(self.path, "mode=ro")
        if not Path(f"{real}-wal").exists():
            return _connect(self.path, "mode=ro&immutable=1")
        db = _connect(
            self.path, "mode=ro&vfs=" + ("win32-none" if os.name == "nt" else "unix-none")
        )
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the log's index in memory
        return db

    def _check(self, db: sqlite3.Connection, after: int) -> int | None:
        """Refuse a file that cannot be read on from event `after`. Returns that event's CRC."""
        version = db.execute("PRAGMA user_version").fetchall()[0][0]
        if version > FORMAT_VERSION:
            raise JournalError(
                f"the journal {self.path} has format {version}, newer than this release "
                f"reads ({FORMAT_VERSION}). Upgrade adaptive to open it."
            )
        if not after:
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchall()[0][0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            return None
        found = db.execute("SELECT crc FROM events WHERE seq = ?", (after,)).fetchall()
        if not found or (after == self.cursor and found[0][0] != self._last_crc):
            raise JournalError(
                f"the journal {self.path} no longer holds event {after} as it was read, so it has "
                "been replaced. Open it again."
            )
        return int(found[0][0])

    def append(self, event: Event) -> Event:
        """Add an event, and return it as stored. Unless `deferred`, it is on disk by then."""
        if isinstance(event, Asked):
            self._require_room()
        event, body = encode(event)
        self._unsaved.append(body)
        if not self._deferring:
            try:
                self._save()
            except BaseException:
                self._unsaved.pop()
                raise
        return event

    def _require_room(self) -> None:
        """Hand out no trial whose outcome might not be saved."""
        if self._failure and self._db:
            self._checkpoint(self._db)
            if self._failure:
                raise JournalError(
                    f"cannot write the journal {self.path}: {self._failure}. Keep the -wal file "
                    "beside it, which has the latest trials"
                )

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Save the events added inside in one commit. If it fails, the next commit takes them."""
        self._deferring, self._closing = True, False
        try:
            yield
        finally:
            self._deferring = False
            if self._unsaved:
                with uninterrupted():
                    self._save()
            if self._closing:
                self.close()

    def _save(self) -> None:
        numbered = enumerate(self._unsaved, self.cursor + 1)
        rows = [(seq, body, zlib.crc32(body.encode())) for seq, body in numbered]
        with self._explained("write"):
            self.lock()
            if first := not self._db and self._is_new():
                self._create(rows)
            db = self._db or self._open()
            try:
                if not first:
                    _insert(db, rows)
            except sqlite3.IntegrityError:
                self.close()
                raise JournalError(
                    f"another run has written to the journal {self.path} since this study "
                    "stopped. Open it again."
                ) from None
        self._unsaved, self.cursor, self._last_crc = [], rows[-1][0], rows[-1][2]
        self._checkpoint(db)

    def _checkpoint(self, db: sqlite3.Connection) -> None:
        """Copy the log into the file, so that the file alone is the whole journal.

        The commit stands even if this fails, and the next commit tries again without waiting.
        """
        was_behind, self._behind = self._behind, True
        self._failure = None
        try:
            mode = "PASSIVE" if was_behind else "FULL"
            _, logged, copied = db.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
            self._behind = not 0 <= logged == copied
        except sqlite3.Error as error:
            self._failure = error
        if self._behind:
            with suppress(OSError), Path(f"{self.path.resolve()}-wal").open("rb+") as log:
                os.fsync(log)
        if self._behind and not (was_behind or self._failure):
            logging.getLogger("adaptive").warning(
                "Another program is reading %s. Until that ends, the latest trials "
                "are only in the -wal file beside it: copy the two together.",
                self.path,
            )

    def _open(self) -> sqlite3.Connection:
        self._clear_readers_files()
        db = self._held.enter_context(closing(_connect(self.path, "mode=rw")))
        db.execute("PRAGMA synchronous = NORMAL")  # the checkpoint after each commit syncs it
        db.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
        if db.execute("PRAGMA user_version").fetchall()[0][0] < FORMAT_VERSION:
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")  # new events may need it
        with suppress(OSError), Path(f"{self.path.resolve()}-wal").open("ab") as log:
            log.write(bytes(max(0, _LOG_RESERVE_BYTES - log.tell())))  # SQLite ignores the zeros
        self._db, self._opened = db, self.path.stat()
        return db

    def _clear_readers_files(self) -> None:
        """Another user's read with another program leaves side files that we cannot write."""
        log, index = (Path(f"{self.path.resolve()}{end}") for end in ("-wal", "-shm"))
        locked = any(path.exists() and not os.access(path, os.W_OK) for path in (log, index))
        if locked and os.access(self.path, os.W_OK) and not (log.exists() and log.stat().st_size):
            log.unlink(missing_ok=True)
            index.unlink(missing_ok=True)

    def _create(self, rows: list[tuple[int, str, int]]) -> None:
        """Build the journal aside, so that neither a reader nor a crash meets half of one."""
        final = self.path.resolve()
        stale = {Path(f"{final}{end}"): start for end, start in _SIDE_FILES.items()}
        for path in filter(Path.exists, stale):  # left by a killed run whose journal was deleted
            with path.open("rb") as file:
                if any(start := file.read(4)) and not start.startswith(stale[path]):
                    raise JournalError(
                        f"{path} is in the way of the journal: move it, or use another name"
                    )
        with TemporaryDirectory(prefix=".adaptive-", dir=final.parent) as aside:
            with closing(_connect(partial := Path(aside, "new"), "mode=rwc")) as db:
                db.executescript(_SCHEMA)
                _insert(db, rows)
                db.execute("PRAGMA journal_mode = WAL")
            for path in stale:
                path.unlink(missing_ok=True)
            partial.replace(final)

    def close(self) -> None:
        """Close the file, and let another writer in."""
        if self._deferring:
            self._closing = True
            return
        self._db = self._lock = None
        self._held.close()


def _decode(number: int, seq: int, body: bytes | None, crc: int) -> Event:
    if seq != number or body is None or zlib.crc32(body) != crc:
        raise sqlite3.DatabaseError(f"event {number} is missing or altered")
    try:
        return EVENT.validate_json(body)
    except ValidationError as error:
        raise sqlite3.DataError(
            f"event {number} is not one that this release knows: {error.errors()[0]['msg']}"
        ) from None
