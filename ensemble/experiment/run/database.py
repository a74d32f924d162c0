"""folds.sqlite: finished folds, and what each output file was when a run wrote it. One run holds it at a time."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import attrs
import numpy as np

from ensemble.core.errors import InputError
from ensemble.experiment.run.tasks import Outcome, Predictions

_SECONDS_TO_WAIT = 1
# A write-ahead log does not work on a network drive. Nor does a save wait for the disk: damage is noticed anyway.
_SETUP = """
    BEGIN EXCLUSIVE;
    PRAGMA locking_mode = EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS folds (key TEXT PRIMARY KEY, outcome TEXT, rows BLOB, codes BLOB, probabilities BLOB);
    CREATE TABLE IF NOT EXISTS outputs (name TEXT PRIMARY KEY, run TEXT, digest TEXT);
    COMMIT;
    PRAGMA journal_mode = DELETE;
    PRAGMA synchronous = OFF;
"""
_KINDS = ("<i4", "<i4", "<f8")
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class DamagedError(Exception):
    """The file as a whole cannot be trusted."""


class Database:
    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT, isolation_level=None)
        self._connection.text_factory = lambda content: content.decode(errors="replace")
        try:
            self._set_up(path)
        except BaseException:
            self.close()
            raise

    def _set_up(self, path: Path) -> None:
        try:
            self._connection.executescript(_SETUP)
            self.saved([""])  # Damage to a table's layout shows only when the table is read.
            self.outputs()
            if self._connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise DamagedError
        except UnicodeDecodeError:  # SQLite's message quotes the damaged text.
            raise DamagedError from None
        except sqlite3.DatabaseError as error:
            if (code := getattr(error, "sqlite_errorcode", 0) & 0xFF) == sqlite3.SQLITE_BUSY:
                advice = "Wait for it to finish, or choose another folder with --out."
                raise InputError(f"Another run is writing to {path.parent}. {advice}") from None
            if code in _SIGNS_OF_DAMAGE:
                raise DamagedError from error
            raise

    def close(self) -> None:
        self._connection.close()

    def saved(self, keys: Iterable[str]) -> dict[str, Outcome]:
        """A fold that is not as it was saved is left out."""
        query = "SELECT outcome, rows, codes, probabilities FROM folds WHERE key = ?"
        rows = ((key, self._connection.execute(query, [key]).fetchone()) for key in keys)
        return {key: outcome for key, row in rows if row and (outcome := _decoded(key, *row))}

    def save(self, key: str, outcome: Outcome) -> None:
        fields = attrs.asdict(outcome, recurse=False)
        arrays = fields.pop("predictions") or ()
        blobs = [array.astype(kind).tobytes() for array, kind in zip(arrays, _KINDS, strict=False)] or [None] * 3
        text = json.dumps(fields | {"checksum": _checksum(key, fields, blobs)})
        self._connection.execute("REPLACE INTO folds VALUES (?, ?, ?, ?, ?)", [key, text, *blobs])

    def outputs(self) -> dict[str, tuple[str, str]]:
        """By file name, the run that wrote it and the digest of its content."""
        rows = self._connection.execute("SELECT name, run, digest FROM outputs")
        return {str(name): (run, digest) for name, run, digest in rows}

    def record_output(self, name: str, run: str, digest: str) -> None:
        self._connection.execute("REPLACE INTO outputs VALUES (?, ?, ?)", [name, run, digest])

    def forget_output(self, name: str) -> None:
        self._connection.execute("DELETE FROM outputs WHERE name = ?", [name])


def _decoded(key: str, text: str, *blobs: bytes | None) -> Outcome | None:
    try:
        fields = json.loads(text)
        if fields.pop("checksum") != _checksum(key, fields, blobs):
            return None
    except ValueError, TypeError, KeyError, AttributeError:
        return None
    if blobs[0] is None:
        return Outcome(**fields)
    rows, codes, probabilities = (np.frombuffer(blob or b"", kind) for blob, kind in zip(blobs, _KINDS, strict=True))
    return Outcome(**fields, predictions=Predictions(rows, codes, probabilities.reshape(len(rows), -1)))


def _checksum(key: str, fields: object, blobs: Iterable[bytes | None]) -> str:
    return hashlib.sha256(b"".join([json.dumps([key, fields]).encode(), *filter(None, blobs)])).hexdigest()
