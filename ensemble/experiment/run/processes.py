"""Running tasks on this machine: one at a time while that is quicker, then in a process for each core."""

import time
from collections.abc import Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack, closing

from ensemble.experiment.run.datasets import LoadedDataset
from ensemble.experiment.run.tasks import Outcome, Task, run_task
from ensemble.experiment.run.workers import Worker, plug_ins_of
from ensemble.jit.threads import cores, thread_limit

Finished = Generator[dict[str, Outcome]]

_MANY = 20
_WORTH_STARTING_WORKERS = 3.0
"""Seconds of work left. Workers take about one to start."""


def run_locally(tasks: list[Task], datasets: Mapping[str, LoadedDataset], jobs: int | None) -> Finished:
    """`jobs` is a number of processes, -1 for one on each core, or None to let the amount of work decide."""
    allowed = cores() if jobs is None or jobs < 0 else jobs
    workers = min(allowed, len(tasks))
    durations: list[float] = []
    done = 0
    with closing(Worker(datasets, min(allowed, cores()))) as apart:
        while done < len(tasks) and (workers == 1 or (jobs is None and not _much_left(durations, len(tasks) - done))):
            task, started = tasks[done], time.perf_counter()
            with thread_limit(jobs or -1):
                if plug_ins_of(task):  # It may crash, or exit, and must not take the run along.
                    apart.start(task)
                    outcomes = apart.finish()
                else:
                    outcomes = run_task(task, datasets[task.dataset])
            durations.append(time.perf_counter() - started)
            done += 1
            yield outcomes
    if done < len(tasks):
        yield from _run_in_workers(tasks[done:], datasets, workers)


def _much_left(durations: list[float], tasks_left: int) -> bool:
    """The longest task so far is not counted: it has loaded or compiled the kernels."""
    if len(durations) < 2 or tasks_left < 2:
        return False
    recent = sorted(durations[-10:])[:-1]
    return sum(recent) / len(recent) * tasks_left > _WORTH_STARTING_WORKERS


def _run_in_workers(tasks: list[Task], datasets: Mapping[str, LoadedDataset], count: int) -> Finished:
    waiting = iter(tasks)
    with ExitStack() as stack:
        workers = [stack.enter_context(closing(Worker(datasets, max(1, cores() // count)))) for _ in range(count)]
        # A second task in each queue hides the time that messages take. Few long ones are better shared out singly.
        for worker, task in zip(workers * (1 + (len(tasks) > _MANY * count)), waiting, strict=False):
            worker.start(task)
        while busy := {worker.current: worker for worker in workers if worker.current is not None}:
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                outcomes = busy[future].finish()
                if (following := next(waiting, None)) is not None:
                    busy[future].start(following)
                yield outcomes
