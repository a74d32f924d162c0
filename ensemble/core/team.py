"""Sharing items of work among threads that are all inside one kernel.

Waking a thread from Python takes as long as a whole tree node does. So a leader posts items on a *board*, and helpers
that stay awake for a moment claim them. The leader claims items too, and so never waits for an absent helper.
"""

import numpy as np

from ensemble.core.arrays import CACHE_LINE, Array, Ints
from ensemble.core.compiled import inlined, instruction, step

PATIENCE = 2_000_000
"""How often a helper looks at an empty board before it leaves: for about a millisecond."""
_UNCLAIMED, _UNFINISHED, _POSTED = 0, 16, 32  # Each on a cache line of its own.


def new_board() -> Ints:
    return np.zeros(48, dtype=np.int64)


@inlined
def post(board: Ints, count: int) -> None:
    board[_POSTED] = board[_UNFINISHED] = count
    xchg(board[_UNCLAIMED:], count)


@inlined
def claim(board: Ints) -> int:
    """Return the next item's number, or -1 if there is none."""
    if load(board[_UNCLAIMED:]) <= 0:
        return -1
    unclaimed = add(board[_UNCLAIMED:], -1)
    return board[_POSTED] - unclaimed if unclaimed > 0 else -1


@inlined
def finish(board: Ints) -> None:
    add(board[_UNFINISHED:], -1)


@inlined
def all_finished(board: Ints) -> bool:
    return load(board[_UNFINISHED:]) == 0


@step
def reclaim(array: Array) -> None:
    """Call this before overwriting an array that another thread has read. Its contents are lost.

    A plain store must first ask the other core to give its cache line up, which can take ten times as long.
    """
    per_line = CACHE_LINE // array.itemsize
    for start in range(
        -np.int64(array.ctypes.data) % CACHE_LINE // array.itemsize, len(array) - per_line + 1, per_line
    ):
        stream_zeros(array[start : start + per_line])


@instruction
def stream_zeros(line: Array) -> None:
    """The store bypasses the caches."""
    line[:] = 0


@instruction
def load(cell: Ints) -> int:
    """This and the next two are atomic."""
    return cell[0]


@instruction
def add(cell: Ints, amount: int) -> int:
    before, cell[0] = cell[0], cell[0] + amount
    return before


@instruction
def xchg(cell: Ints, value: int) -> int:
    before, cell[0] = cell[0], value
    return before
