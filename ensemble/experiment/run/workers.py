"""Processes that run one task at a time, so that a crash costs that task alone."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from ensemble.core.errors import InputError, warn
from ensemble.experiment.run.datasets import LoadedDataset
from ensemble.experiment.run.tasks import Outcome, Task, failed, run_task
from ensemble.registry.specs import specs_in
from ensemble.registry.types import BUILT_IN, class_named

_THREAD_COUNTS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_held: dict[str, LoadedDataset] = {}
"""In a worker: the last data set, which it so receives and indexes once."""


def plug_ins_of(task: Task) -> set[str]:
    return {inner["type"] for spec in task.specs.values() for inner in specs_in(spec)} - BUILT_IN.keys()


class Worker:
    """Its process starts with its first task, and again after a crash."""

    def __init__(self, datasets: Mapping[str, LoadedDataset], threads: int) -> None:
        self._datasets, self._threads = datasets, threads
        self._executor: Any = None
        self._dataset: str | None = None
        self._queue: deque[tuple[Task, Future[Any]]] = deque()

    def start(self, task: Task) -> None:
        """Queue a task behind any that are not finished."""
        from joblib.externals.loky import ProcessPoolExecutor

        if self._executor is None:
            limits = {name: str(self._threads) for name in _THREAD_COUNTS[1:] if name not in os.environ}
            limits[_THREAD_COUNTS[0]] = str(self._threads)
            self._executor = ProcessPoolExecutor(1, initializer=_end_with, initargs=(os.getpid(),), env=limits)
        loaded = None if task.dataset == self._dataset else self._datasets[task.dataset]
        self._dataset = task.dataset
        try:
            future = self._executor.submit(_work, task, loaded)
        except BrokenExecutor as error:
            (future := Future()).set_exception(error)
        self._queue.append((task, future))

    @property
    def current(self) -> Future[Any] | None:
        return self._queue[0][1] if self._queue else None

    def finish(self) -> dict[str, Outcome]:
        """Wait for the current task."""
        task, future = self._queue[0]
        try:
            outcomes, warned = future.result()
        except BrokenExecutor:
            behind = [other for other, _ in self._queue][1:]
            self.close()
            for other in behind:
                self.start(other)
            return failed(task, "The process died: a crash in the learner, or too little memory.")
        self._queue.popleft()
        for message, category in warned:
            warn(message, category)
        return outcomes or run_task(task, self._datasets[task.dataset])

    def close(self) -> None:
        if self._executor is not None:
            is_busy = not all(future.done() for _, future in self._queue)
            self._executor.shutdown(wait=is_busy, kill_workers=is_busy)
        self._executor = self._dataset = None
        self._queue.clear()


def _work(task: Task, loaded: LoadedDataset | None) -> tuple[dict[str, Outcome], set[tuple[str, type[Warning]]]]:
    """The outcomes and the warnings. Neither, for a plug-in that only the parent knows, such as a notebook's."""
    if loaded is not None:
        _held.clear()
        _held[task.dataset] = loaded
    try:
        for name in plug_ins_of(task):
            class_named(name)
    except InputError:
        return {}, set()
    with warnings.catch_warnings(record=True) as caught:
        return run_task(task, _held[task.dataset]), {(str(one.message), one.category) for one in caught}


def _end_with(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def watch() -> None:
        while os.getppid() == first_parent:
            time.sleep(0.2)
        os._exit(1)

    # On Windows a launcher may stand between the two.
    first_parent = os.getppid() if os.name == "nt" else parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
