"""Features kept between runs, by the hash of a sequence and of what computed them.

The cache only ever saves time. Whatever goes wrong with it, the features are computed instead.
"""

import hashlib
import logging
import os
import shutil
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from profund.errors import UsageError
from profund.folders import cache_folder, make_private

DEFAULT_GIGABYTES = 5.0

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB);
"""
_LOCK_SECONDS = 10
_EVICTED_AT_ONCE = 200
_SPARE_BYTES = 200_000_000  # of the disk, which the output may need
# Damage to the schema shows as a plain error, or as a message that is not text.
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

logger = logging.getLogger(__name__)


def size_limit() -> int:
    text = os.environ.get("PROFUND_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        return int(float(text) * 1e9)
    except (ValueError, OverflowError):
        raise UsageError(f"PROFUND_CACHE_GB must be a number, not {text!r}") from None


@dataclass
class FeatureCache:
    """An SQLite file that many processes can share. Past `limit` bytes the oldest entries go."""

    path: Path = field(default_factory=lambda: cache_folder("features", "features.sqlite"))
    limit: int = field(default_factory=size_limit)
    _warned: bool = False
    _patience: float = _LOCK_SECONDS
    _written: int = 0

    def get(self, source: str, sequences: Sequence[str]) -> dict[str, bytes]:
        found = {}
        with self._tolerating_failure(), self._transaction() as database:
            database.execute("BEGIN")  # one lock for all: each costs a round trip on a network
            for sequence in sequences:
                key = _key(source, sequence)
                rows = database.execute("SELECT checksum, value FROM features WHERE key = ?", [key])
                match rows.fetchone():
                    case (checksum, bytes(value)) if checksum == zlib.crc32(key + value):
                        found[sequence] = value
        return found

    def put(self, source: str, values: Mapping[str, bytes]) -> None:
        keyed = ((_key(source, sequence), value) for sequence, value in values.items())
        rows = ((key, zlib.crc32(key + value), value) for key, value in keyed)
        with self._tolerating_failure(), self._transaction() as database:
            if shutil.disk_usage(self.path.parent).free < _SPARE_BYTES:
                raise OSError("its disk is nearly full")
            before = _size(database)
            database.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?)", rows)
            self._count(_size(database) - before)
            self._evict(database)

    def usage(self) -> tuple[int, int]:
        """The number of entries, and their size in bytes."""
        with self._tolerating_failure(), self._transaction() as database:
            return database.execute("SELECT count(*) FROM features").fetchone()[0], _size(database)
        return 0, 0

    def clear(self) -> None:
        for path in (self.path, self.path.with_name(f"{self.path.name}-journal")):
            path.unlink(missing_ok=True)

    def _count(self, added: int) -> None:
        if 0 < self._written <= self.limit < self._written + added:
            logger.warning(
                "this run has outgrown the cache's %g GB, so it would start again if stopped: "
                "raise PROFUND_CACHE_GB, or split the input",
                self.limit / 1e9,
            )
        self._written += added

    def _evict(self, database: sqlite3.Connection) -> None:
        oldest = f"SELECT rowid FROM features ORDER BY rowid LIMIT {_EVICTED_AT_ONCE}"
        while _size(database) > self.limit:
            if not database.execute(f"DELETE FROM features WHERE rowid IN ({oldest})").rowcount:
                break

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        make_private(self.path.parent)
        # SQLite's default journal, unlike its write-ahead log, works on network mounts.
        with closing(sqlite3.connect(self.path, timeout=self._patience)) as database, database:
            if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                with suppress(OSError):  # the folder may be one that others can read
                    self.path.chmod(0o600)
                database.executescript(_SCHEMA)
            yield database
        self._patience = _LOCK_SECONDS

    @contextmanager
    def _tolerating_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            if not self._warned:
                logger.warning(
                    "going on without the feature cache in %s: %s", self.path.parent, error
                )
            self._warned = True
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGED or isinstance(error, UnicodeDecodeError):
                with suppress(OSError):
                    self.clear()
            elif code == sqlite3.SQLITE_BUSY:  # a lock that nobody frees must not stall every step
                self._patience = 0


def _key(source: str, sequence: str) -> bytes:
    return hashlib.blake2b(f"{source}\0{sequence}".encode(), digest_size=16).digest()


def _size(database: sqlite3.Connection) -> int:
    pages, free, page_size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * page_size
