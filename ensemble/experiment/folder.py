"""The results folder: finished folds, saved at once for resuming, and output files that never replace others' work."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import attrs
import numpy as np

from ensemble.core.errors import EnsembleError, InputError
from ensemble.core.files import write_text
from ensemble.experiment.tasks import Outcome, Predictions

DATABASE = "folds.sqlite"
_TABLES = """
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS folds (key TEXT PRIMARY KEY, outcome TEXT, rows BLOB, codes BLOB, probabilities BLOB);
    CREATE TABLE IF NOT EXISTS outputs (name TEXT PRIMARY KEY, run TEXT, digest TEXT);
"""


@attrs.frozen
class Folder:
    path: Path
    _database: sqlite3.Connection

    @classmethod
    @contextmanager
    def opened(cls, path: Path, outputs: Iterable[str]) -> Iterator["Folder"]:
        """Refuse, before any work, a folder in which one of `outputs` would replace a file of the user's."""
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Results need a folder: choose another with --out.")
        if not (path / DATABASE).exists():
            _refuse_strangers(path, outputs)
        path.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(path / DATABASE, timeout=60, isolation_level=None)) as database:
                _use_log(database)
                database.executescript(_TABLES)
                folder = cls(path, database)
                _refuse_strangers(path, set(outputs) - folder._written().keys())
                yield folder
        except sqlite3.Error as error:
            advice = (
                "Check the disk's space and the file's permissions; if it is damaged, move it away to start afresh."
            )
            raise EnsembleError(f"{path / DATABASE}: {error}. {advice}") from error

    def saved(self, keys: Iterable[str]) -> dict[str, Outcome]:
        query = "SELECT outcome, rows, codes, probabilities FROM folds WHERE key = ?"
        return {key: _decoded(*row) for key in keys if (row := self._database.execute(query, [key]).fetchone())}

    def save(self, key: str, outcome: Outcome) -> None:
        fields = attrs.asdict(outcome, recurse=False)
        arrays = fields.pop("predictions")
        blobs = (
            [array.astype(kind).tobytes() for array, kind in zip(arrays, _KINDS, strict=True)] if arrays else [None] * 3
        )
        self._database.execute("REPLACE INTO folds VALUES (?, ?, ?, ?, ?)", [key, json.dumps(fields), *blobs])

    def publish(self, run: str, files: Mapping[str, str]) -> Path | None:
        """Write output files. Those of another `run`, or edited since, first move to a folder, which is returned."""
        with self._transaction():  # The names are claimed first, so that a kill cannot make them look like the user's.
            self._database.executemany(
                "INSERT OR IGNORE INTO outputs VALUES (?, ?, '')", [(name, run) for name in files]
            )
        with self._transaction():
            earlier = self._set_aside(run, files)
            for name, text in files.items():
                write_text(self.path / name, text)
                self._database.execute("REPLACE INTO outputs VALUES (?, ?, ?)", [name, run, _digest(text.encode())])
        return earlier

    def _set_aside(self, run: str, replaced: Mapping[str, str]) -> Path | None:
        stale = [
            name
            for name, (its_run, digest) in self._written().items()
            if (self.path / name).is_file()
            and (its_run != run or (name in replaced and digest != _digest((self.path / name).read_bytes())))
        ]
        if not stale:
            return None
        earlier = self.path / "earlier" / time.strftime("%Y-%m-%d-%H%M%S")
        while earlier.exists():
            earlier = earlier.with_name(earlier.name + "+")
        earlier.mkdir(parents=True)
        for name in stale:
            (self.path / name).rename(earlier / name)
            self._database.execute("DELETE FROM outputs WHERE name = ?", [name])
        return earlier

    def _written(self) -> dict[str, tuple[str, str]]:
        return {name: (run, digest) for name, run, digest in self._database.execute("SELECT * FROM outputs")}

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """Other runs in this folder wait meanwhile."""
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield


_KINDS = ("<i4", "<i4", "<f8")


def _decoded(fields: str, *blobs: bytes | None) -> Outcome:
    if blobs[0] is None:
        return Outcome(**json.loads(fields))
    rows, codes, probabilities = (np.frombuffer(blob or b"", kind) for blob, kind in zip(blobs, _KINDS, strict=True))
    return Outcome(**json.loads(fields), predictions=Predictions(rows, codes, probabilities.reshape(len(rows), -1)))


def _use_log(database: sqlite3.Connection) -> None:
    """A write-ahead log makes each save quick. If another run is switching to one right now, this run gets it too."""
    try:
        database.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise


def _refuse_strangers(path: Path, names: Iterable[str]) -> None:
    for name in sorted(names):
        if (path / name).exists():
            raise InputError(
                f"{path / name} was not written by a run, and would be replaced. Move it, or use another --out."
            )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
