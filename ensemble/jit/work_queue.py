"""Sharing items of work among threads that are all inside one kernel.

Waking a thread from Python takes as long as a whole tree node does. So a leader posts items on a queue, and helpers
that stay awake for a moment claim them. The leader claims items too, and so never waits for an absent helper.
"""

import ctypes
import functools
import sys

import numpy as np
from numpy.typing import NDArray

from ensemble.jit.decorators import device_function, inlined, intrinsic

Ints = NDArray[np.int64]

PATIENCE = 2_000
"""How often a helper waits for work before it leaves: for about a millisecond in all."""
_LOOKS = 300
"""At the queue, before a waiting thread yields."""
_UNCLAIMED, _UNFINISHED, _YIELD, _ASSIGNED, _POSTED, _ITEMS = 0, 16, 24, 32, 33, 34
"""The places in a thread's row of the queue. Those that threads compete for have a cache line each."""


def new_work_queue(threads: int, most_items: int) -> Ints:
    queue = np.zeros((threads, _ITEMS + most_items + 16), dtype=np.int64)
    queue[:, _YIELD] = _address_of_yield()  # Cached code cannot hold an address, so it reads this one here.
    return queue


@functools.cache
def _address_of_yield() -> int:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@inlined
def assign(queue: Ints, item: int, thread: int) -> None:
    """Queue an item for the thread whose cache is likeliest to hold its data."""
    queue[thread, _ITEMS + queue[thread, _ASSIGNED]] = item
    queue[thread, _ASSIGNED] += 1


@inlined
def post(queue: Ints, count: int) -> None:
    """Let work start on the `count` items that have been assigned."""
    queue[0, _UNFINISHED] = count
    for thread in range(len(queue)):
        own = queue[thread]
        own[_POSTED], own[_ASSIGNED] = own[_ASSIGNED], 0
        atomic_exchange(own[_UNCLAIMED:], own[_POSTED])


@inlined
def claim(queue: Ints, thread: int) -> int:
    """Return the thread's next item, or else another thread's, or -1 if there is none."""
    for turn in range(thread, thread + len(queue)):
        row = queue[turn if turn < len(queue) else turn - len(queue)]
        if atomic_load(row[_UNCLAIMED:]) > 0:
            unclaimed = atomic_add(row[_UNCLAIMED:], -1)
            if unclaimed > 0:
                return row[_ITEMS + row[_POSTED] - unclaimed]
    return -1


@inlined
def finish(queue: Ints) -> None:
    atomic_add(queue[0, _UNFINISHED:], -1)


@inlined
def all_finished(queue: Ints) -> bool:
    return atomic_load(queue[0, _UNFINISHED:]) == 0


@device_function
def wait(queue: Ints, thread: int) -> None:
    """Return once there may be something to do, or else after offering the core to a thread that has."""
    for _ in range(_LOOKS):
        if atomic_load(queue[thread, _UNCLAIMED:]) > 0 or (thread == 0 and all_finished(queue)):
            return
    call_address(queue[thread, _YIELD:])


@intrinsic
def call_address(cell: Ints) -> None:
    """Call the C function at this address, which takes no arguments."""
    ctypes.CFUNCTYPE(None)(int(cell[0]))()


@intrinsic
def atomic_load(cell: Ints) -> int:
    return cell[0]


@intrinsic
def atomic_add(cell: Ints, amount: int) -> int:
    before, cell[0] = cell[0], cell[0] + amount
    return before


@intrinsic
def atomic_exchange(cell: Ints, value: int) -> int:
    before, cell[0] = cell[0], value
    return before
