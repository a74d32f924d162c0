"""Running tasks on this machine: in this process while that is quicker, then in joblib's."""

import functools
import os
import pickle
import signal
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor
from pathlib import Path

from ensemble.core.threads import cores, thread_limit
from ensemble.experiment.material import Material
from ensemble.experiment.tasks import Outcome, Task, failed, run_task

Finished = Iterator[dict[str, Outcome]]

_WORTH_STARTING_WORKERS = 3.0
"""Seconds of work left. Workers take about one to start."""


def run_locally(tasks: list[Task], materials: Mapping[str, Material], jobs: int | None) -> Finished:
    """`jobs` is a number of processes, -1 for one on each core, or None to let the amount of work decide."""
    workers = min(cores() if jobs is None or jobs < 0 else jobs, len(tasks))
    durations: list[float] = []
    done = 0
    while done < len(tasks) and (workers == 1 or (jobs is None and not _much_left(durations, len(tasks) - done))):
        started = time.perf_counter()
        with thread_limit(jobs or -1):
            outcomes = run_task(tasks[done], materials[tasks[done].dataset])
        durations.append(time.perf_counter() - started)
        done += 1
        yield outcomes
    if done < len(tasks):
        yield from _run_in_workers(tasks[done:], materials, workers)


def _much_left(durations: list[float], tasks_left: int) -> bool:
    """The longest task so far is not counted: it has loaded or compiled the kernels."""
    if len(durations) < 2 or tasks_left < 2:
        return False
    recent = sorted(durations[-10:])[:-1]
    return sum(recent) / len(recent) * tasks_left > _WORTH_STARTING_WORKERS


def _run_in_workers(tasks: list[Task], materials: Mapping[str, Material], workers: int) -> Finished:
    from joblib import Parallel, delayed, parallel_config

    with tempfile.TemporaryDirectory(prefix="ensemble-") as folder:
        paths = {name: Path(folder, str(at)) for at, name in enumerate({task.dataset for task in tasks})}
        for name, path in paths.items():
            path.write_bytes(pickle.dumps(materials[name]))
        waiting, hunting = dict(enumerate(tasks)), False
        while waiting:
            # After a worker dies, tasks go one at a time until the one that kills it is found.
            numbers = [next(iter(waiting))] if hunting else list(waiting)
            calls = [delayed(_work)(at, waiting[at], paths[waiting[at].dataset], os.getpid()) for at in numbers]
            with parallel_config("loky", inner_max_num_threads=max(1, cores() // workers)):
                pool = Parallel(workers, return_as="generator_unordered", pre_dispatch="3*n_jobs")
            try:
                for number, outcomes in pool(calls):
                    del waiting[number]
                    yield outcomes
            except BrokenExecutor:
                if hunting:
                    yield failed(
                        waiting.pop(numbers[0]), "The process died: a crash in the learner, or too little memory."
                    )
                hunting = not hunting


def _work(number: int, task: Task, path: Path, parent: int) -> tuple[int, dict[str, Outcome]]:
    _end_with(parent)
    return number, run_task(task, _material_at(path))


@functools.lru_cache(maxsize=2)
def _material_at(path: Path) -> Material:
    """A worker reads and indexes a data set once."""
    return pickle.loads(path.read_bytes())


@functools.cache
def _end_with(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=watch, daemon=True).start()
