"""Sharing items of work among threads that are all inside one kernel.

Waking a thread from Python takes as long as a whole tree node does. So a leader posts items on a *board*, and helpers
that stay awake for a moment claim them. The leader claims items too, and so never waits for an absent helper.
"""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.compiled import atomic, inlined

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


@atomic
def load(cell: Ints) -> int:
    return cell[0]


@atomic
def add(cell: Ints, amount: int) -> int:
    before, cell[0] = cell[0], cell[0] + amount
    return before


@atomic
def xchg(cell: Ints, value: int) -> int:
    before, cell[0] = cell[0], value
    return before
