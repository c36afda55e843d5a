"""Where encoded pairs wait for the next fold, worker or run."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock

from sklearn_discourse.utils.cache import BoundedCache
from sklearn_discourse.utils.files import PathLike

MOST_BYTES_IN_MEMORY = 2**30
MOST_BYTES_ON_DISK = 4 * 2**30
_BYTES_BESIDE_A_STATE = 400


class Encoding(NamedTuple):
    """A pair's state, and whether the pair was trimmed to get it."""

    state: np.ndarray
    is_trimmed: bool


recent_encodings: BoundedCache[Encoding] = BoundedCache(MOST_BYTES_IN_MEMORY)


class EncodingStore:
    """The cache of this process, and behind it a database where there is one."""

    def __init__(self, database: sqlite3.Connection | None) -> None:
        self._database = database

    def get(self, keys: Iterable[bytes]) -> dict[bytes, Encoding]:
        """Return what is known of these keys, and leave it in both places."""
        found, unsaved = {}, {}
        for key in keys:
            recent, saved = recent_encodings.get(key), self._read(key)
            if encoding := recent or saved:
                found[key] = encoding
                if recent is None:
                    _remember(key, encoding)
                if saved is None:
                    unsaved[key] = encoding
        self._write(unsaved)
        return found

    def put(self, encodings: Mapping[bytes, Encoding]) -> None:
        """Keep new encodings. Each call is one transaction, so a stopped run loses one batch."""
        for key, encoding in encodings.items():
            _remember(key, encoding)
        self._write(encodings)

    def _read(self, key: bytes) -> Encoding | None:
        query = "SELECT state, is_trimmed FROM encodings WHERE key = ?"
        row = self._database and self._database.execute(query, [key]).fetchone()
        return Encoding(np.frombuffer(row[0], "<f4"), bool(row[1])) if row else None

    def _write(self, encodings: Mapping[bytes, Encoding]) -> None:
        if self._database is None or not encodings:
            return
        rows = [
            (key, e.state.astype("<f4").tobytes(), e.is_trimmed) for key, e in encodings.items()
        ]
        most_rows = MOST_BYTES_ON_DISK // (len(rows[0][1]) + _BYTES_BESIDE_A_STATE)
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO encodings VALUES (?, ?, ?)", rows)
            self._database.execute(
                "DELETE FROM encodings WHERE rowid <= (SELECT max(rowid) FROM encodings) - ?",
                [most_rows],
            )


@contextmanager
def open_store(folder: PathLike | None, name: str) -> Iterator[EncodingStore]:
    """Yield the store of one encoder's settings. Workers take turns, so none repeats another."""
    if folder is None:
        yield EncodingStore(None)
        return
    path = Path(folder, f"encodings-{name}.sqlite").expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")), closing(sqlite3.connect(path)) as database:
        try:
            database.execute(
                "CREATE TABLE IF NOT EXISTS encodings (key BLOB PRIMARY KEY, state, is_trimmed)"
            )
            yield EncodingStore(database)
        except sqlite3.DatabaseError as error:
            raise OSError(f"The cache {path} is unusable ({error}). You may delete it.") from error


def _remember(key: bytes, encoding: Encoding) -> None:
    recent_encodings.put(key, encoding, encoding.state.nbytes + _BYTES_BESIDE_A_STATE)
