"""Text for the terminal. Results go to standard output, and everything about them to standard error."""

import errno
import io
import os
import shutil
import sys
import textwrap
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from ensemble.core.errors import DataWarning
from ensemble.core.text import printable

_NOTES_SHOWN = 8
_SECONDS_BETWEEN_LOG_LINES = 5


def width() -> int:
    return shutil.get_terminal_size().columns


def prepare_streams() -> None:
    """Redirected text is UTF-8, whatever the system's code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def say(text: object = "") -> None:
    _print(text, sys.stdout)


def tell(text: object = "") -> None:
    _print(text, sys.stderr)


def _print(text: object, stream: TextIO) -> None:
    try:
        print(_safe(text), file=stream, flush=True)
    except OSError as error:  # If nobody reads on, that is no reason to give up a model half made.
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows says the latter.
            raise
        with suppress(OSError, AttributeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tell_notes(kind: str, notes: Sequence[str]) -> None:
    for note in notes[:_NOTES_SHOWN]:
        _tell_note(kind, note)
    if len(notes) > _NOTES_SHOWN:
        tell(f"... and {len(notes) - _NOTES_SHOWN:,} more, in results.csv")


def _tell_note(kind: str, note: str) -> None:
    wrapper = textwrap.TextWrapper(width(), subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    tell(wrapper.fill(f"{kind}: {note}") if sys.stderr.isatty() else f"{kind}: {note}")


@contextmanager
def warnings_as_text() -> Iterator[None]:
    """Tell each once. A `DataWarning` is a note."""
    told = set()

    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if str(message) not in told:
            told.add(str(message))
            _tell_note("Note" if issubclass(category, DataWarning) else "Warning", str(message))

    with warnings.catch_warnings(action="always", category=DataWarning):
        warnings.showwarning = show
        yield


def _safe(text: object) -> str:
    return "\n".join(map(printable, str(text).split("\n")))


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """A bar in a terminal, and otherwise a line now and then."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import console, progress

    columns: list[Any] = [
        "Fitting",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        "left",
    ]
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _progress_lines() -> Callable[[int, int], None]:
    started = last = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal started, last
        now = time.monotonic()
        if done <= 1:  # The first fit may include compiling, which says nothing about the others.
            started = last = now
        elif now - last > _SECONDS_BETWEEN_LOG_LINES:
            tell(f"{done:,}/{total:,} fits, about {(now - started) / (done - 1) * (total - done):,.0f} s left")
            last = now

    return log
