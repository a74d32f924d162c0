"""Text for the terminal. Results go to standard output, and everything about them to standard error."""

import os
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ensemble.core.text import printable

_NOTES_SHOWN = 8
_SECONDS_BETWEEN_LOG_LINES = 5


def width() -> int:
    return shutil.get_terminal_size().columns


def say(text: object = "") -> None:
    try:
        print(_safe(text), flush=True)
    except BrokenPipeError:  # Nobody reads on, which is no reason to give up a model half made.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tell(text: object = "") -> None:
    print(_safe(text), file=sys.stderr, flush=True)


def tell_notes(kind: str, notes: Sequence[str]) -> None:
    for note in notes[:_NOTES_SHOWN]:
        tell(
            textwrap.fill(
                f"{kind}: {note}", width(), subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
            )
        )
    if len(notes) > _NOTES_SHOWN:
        tell(f"... and {len(notes) - _NOTES_SHOWN:,} more, in results.csv")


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
