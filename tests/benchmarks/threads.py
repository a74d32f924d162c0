"""Fits with more threads than cores, as in a container whose quota cannot be seen."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from ensemble.jit import threads
from tests.benchmarks import peers
from tests.benchmarks.timing import duration, heading, in_turn, ratio, row
from tests.benchmarks.workloads import generated, reference


def crowding():
    heading(
        "More threads than cores",
        "Data",
        "Depth",
        "1 thread",
        "32 threads on one core ÷ 1 thread",
        "1 thread ÷ 2 threads on two cores",
    )
    for work, depth in (
        (reference("adult"), 3),
        (generated(20_000), 3),
        (generated(200_000), 1),
        (generated(200_000), 6),
    ):
        if work is not None:
            (alone, crowded), (one, two) = (_apart(work, depth, *setting) for setting in ((32, 1), (2, 2)))
            row(work.title, depth, duration(alone), ratio(crowded / alone), ratio(one / two))


def _apart(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_times, *arguments).result()


def _times(work, depth, n_threads, n_cores):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:n_cores])
    threads.cores = lambda: n_threads
    timed = in_turn({count: partial(peers.ours, work, depth, count) for count in (1, n_threads)})
    return [side.seconds for side in timed.values()]
