"""Sharing work among threads. Kernels release the GIL, so threads are enough."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context

from ensemble.jit.decorators import IS_INTERPRETED

_allowed: ContextVar[int | None] = ContextVar("threads", default=None)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)

WORTH_A_THREAD = 150_000
"""Cells of work that take longer than waking a thread does."""


@functools.cache
def cores() -> int:
    """The cores that this process may use, within any quota. A process pool sets its share in NUMBA_NUM_THREADS."""
    from joblib import cpu_count

    if IS_INTERPRETED:  # Its atomic steps are not.
        return 1
    share = os.environ.get("NUMBA_NUM_THREADS", "").strip()
    return max(1, min(cpu_count(), int(share)) if share.isdecimal() else cpu_count())


def threads_for(cells: int) -> int:
    """How many threads to use, here and now, on that much work."""
    wanted = min(_allowed.get() or cells, cells // WORTH_A_THREAD)
    return min(wanted, cores()) if wanted > 1 else 1  # Counting the cores takes longer than a small fit.


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[None]:
    """Allow at most `n_jobs` threads; -1 is all, -2 all but one. An inner limit never raises an outer one."""
    allowed = _allowed.get()
    if n_jobs != -1:
        outer = allowed or cores()
        allowed = max(1, min(outer, 1 if n_jobs is None else n_jobs if n_jobs > 0 else outer + 1 + n_jobs))
    token = _allowed.set(allowed)
    try:
        yield
    finally:
        _allowed.reset(token)


def spread[Result](work: Callable[[int], Result], count: int, threads: int) -> list[Result]:
    """Return `[work(0), ..., work(count - 1)]`, computed by this thread and `threads - 1` others."""
    if threads == 1 or count <= 1:
        return [work(item) for item in range(count)]
    results: dict[int, Result] = {}
    waiting = list(range(count))[::-1]

    def take_turns() -> None:
        token = _allowed.set(1)
        try:
            while True:
                try:
                    item = waiting.pop()
                except IndexError:
                    return
                results[item] = work(item)
        finally:
            waiting.clear()  # After an error or Ctrl-C, the other threads stop at their next item.
            _allowed.reset(token)

    def help_out() -> None:
        _abandoned.set(abandoned)
        take_turns()

    abandoned = threading.Event()
    helpers = [in_background(copy_context().run, help_out) for _ in range(min(threads, count) - 1)]
    try:
        take_turns()
    except BaseException:
        abandoned.set()
        raise
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return [results[item] for item in range(count)]


def stop_if_abandoned() -> None:
    """Only the main thread hears Ctrl-C. Long work calls this now and then, so that the other threads stop too."""
    if (abandoned := _abandoned.get()) is not None and abandoned.is_set():
        raise CancelledError


def in_background[Result](work: Callable[..., Result], *arguments: object) -> Future[Result]:
    return _pool(os.getpid()).submit(work, *arguments)


def spread_rows[Result](work: Callable[[slice], Result], n_rows: int, cells_per_row: int) -> list[Result]:
    """Call `work` on runs of rows that cover them all, each short enough for Ctrl-C to be heard."""
    cells = n_rows * cells_per_row
    if cells < 2 * WORTH_A_THREAD:
        return [work(slice(0, n_rows))]
    threads = threads_for(cells)
    runs = max(1 if threads == 1 else min(4 * threads, cells // (8 * WORTH_A_THREAD)), threads, cells // 50_000_000)
    return spread(lambda run: work(slice(n_rows * run // runs, n_rows * (run + 1) // runs)), runs, threads)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(cores(), thread_name_prefix="ensemble")
