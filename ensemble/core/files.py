"""Atomic writing."""

import glob
import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str], *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole.

    `durable` also waits for the disk, so that the file survives a power cut.
    """
    if Path(path).exists() and not Path(path).is_file():  # A device or pipe must be written to, not replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    _remove_abandoned_drafts(target)
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with ExitStack() as held:
            with draft.open("xb") as stream:
                with suppress(OSError):  # Some network drives have no locks.
                    held.enter_context(_locked(draft))
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield stream
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            draft.replace(target)
    except OSError as error:
        if error.errno is not None and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(target: Path) -> None:
    """Those of a process that was killed. A draft that is empty and new may be about to be locked."""
    for draft in target.parent.glob(f".{glob.escape(target.name[:100])}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if draft.stat().st_size or draft.stat().st_mtime < time.time() - 0.2:
                with _locked(draft):
                    draft.unlink()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Raises OSError if another holds it. Windows needs no lock, since it never removes an open file."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    with path.open("ab") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def write_text(path: str | os.PathLike[str], text: str, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as stream:
        stream.write(text.encode())
