"""The results folder: finished folds, saved at once for resuming, and output files that never replace others' work."""

import hashlib
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import attrs

from ensemble.core.errors import EnsembleError, InputError
from ensemble.core.files import write_text
from ensemble.experiment.run.database import DamagedError, Database

DATABASE = "folds.sqlite"


@attrs.frozen
class ResultStore:
    path: Path
    database: Database
    set_aside: Path | None = None
    """Where a damaged database went, with the output files that it could no longer vouch for."""

    @classmethod
    @contextmanager
    def opened(cls, path: Path, outputs: Collection[str]) -> Iterator[ResultStore]:
        """Refuse, before any work, a folder that another run holds, or where `outputs` would replace a user's file."""
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Results need a folder: choose another with --out.")
        if not (path / DATABASE).exists():
            _refuse_strangers(path, outputs)
        path.mkdir(parents=True, exist_ok=True)
        try:
            store = cls._held(path, outputs)
            with closing(store.database):
                _refuse_strangers(path, set(outputs) - store.database.outputs().keys())
                yield store
        except sqlite3.Error as error:
            advice = "Check the disk's space and the file's permissions."
            raise EnsembleError(f"{path / DATABASE}: {error}. {advice}") from error

    @classmethod
    def _held(cls, path: Path, outputs: Collection[str]) -> ResultStore:
        file = path / DATABASE
        try:
            if file.is_file() and not file.stat().st_size and any((path / name).exists() for name in outputs):
                raise DamagedError
            return cls(path, Database(file))
        except DamagedError:
            earlier = _new_earlier_folder(path)
            for name in (DATABASE, f"{DATABASE}-journal", f"{DATABASE}-wal", f"{DATABASE}-shm", *outputs):
                if (path / name).is_file():
                    (path / name).rename(earlier / name)
            return cls(path, Database(file), earlier)

    def publish(self, run: str, files: Mapping[str, str]) -> Path | None:
        """Write output files. Those of another `run`, or edited since, first move to a folder, which is returned."""
        try:
            earlier = self._set_aside(run, files)
            for name, text in files.items():
                # The name is claimed first, so that a kill cannot make the file look like the user's.
                self.database.record_output(name, run, _digest(text.encode()))
                write_text(self.path / name, text)
        except PermissionError as error:
            advice = "If it is open in Excel or another program, close it. The folds are saved, so a rerun is quick."
            raise EnsembleError(f"{error.filename}: {error.strerror}. {advice}") from error
        return earlier

    def _set_aside(self, run: str, replaced: Mapping[str, str]) -> Path | None:
        stale = [
            name
            for name, (its_run, digest) in self.database.outputs().items()
            if (self.path / name).is_file()
            and (its_run != run or (name in replaced and digest != _digest((self.path / name).read_bytes())))
        ]
        if not stale:
            return None
        earlier = _new_earlier_folder(self.path)
        for name in stale:
            (self.path / name).rename(earlier / name)
            self.database.forget_output(name)
        return earlier


def _new_earlier_folder(path: Path) -> Path:
    earlier = path / "earlier" / time.strftime("%Y-%m-%d-%H%M%S")
    while earlier.exists():
        earlier = earlier.with_name(earlier.name + "+")
    earlier.mkdir(parents=True)
    return earlier


def _refuse_strangers(path: Path, names: Iterable[str]) -> None:
    for name in sorted(names):
        if (path / name).exists():
            raise InputError(
                f"{path / name} was not written by a run, and would be replaced. Move it, or use another --out."
            )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
