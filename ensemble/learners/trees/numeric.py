"""Offering the thresholds of a numeric column, from the lowest up."""

import numpy as np

from ensemble.core.arrays import Ints
from ensemble.core.compiled import inlined, step
from ensemble.learners.trees.impurity import cost_of, offer
from ensemble.learners.trees.sorting import rank_in, row_in
from ensemble.learners.trees.state import LEFT, RIGHT, Record

_STRIDE = 8
"""Rows that one test can pass over."""


@inlined
def move_bins(sides: Ints, histogram: Ints, column: int, start: int, end: int, channels: Ints) -> None:
    """Move a run of bins from the right side to the left."""
    for k in channels:
        moved = 0
        for mass in histogram[k, column, start:end]:
            moved += mass
        sides[LEFT, k] += moved
        sides[RIGHT, k] -= moved


@inlined
def _move_row(sides: Ints, row: np.uint32, y: Ints, mass: Ints, copies: Ints, counting: bool, sign: int) -> None:
    k, amount = np.uint32(y[row]), sign * mass[row]
    sides[LEFT, k] += amount
    sides[RIGHT, k] -= amount
    if counting:
        sides[LEFT, -1] += sign * copies[row]
        sides[RIGHT, -1] -= sign * copies[row]


@step
def scan_rows(
    search: Record, keys: Ints, y: Ints, mass: Ints, copies: Ints, sides: Ints, classes: Ints, best_sides: Ints
) -> None:
    """Move sorted rows from the right side to the left, and offer the threshold after each distinct value."""
    counting = search.min_leaf > 1
    for start in range(0, len(keys), _STRIDE):
        end = min(start + _STRIDE, len(keys))
        if len(keys) > 2 * _STRIDE:
            # Leaving these rows out of both sides costs no more than any way of sharing them out does.
            left_cost = cost_of(search, sides[LEFT], classes)
            for key in keys[start:end]:
                _move_row(sides, row_in(key), y, mass, copies, counting, 1)
            if left_cost + cost_of(search, sides[RIGHT], classes) + search.fixed_cost > search.limit:
                continue
            for key in keys[start:end]:
                _move_row(sides, row_in(key), y, mass, copies, counting, -1)
        for position in range(start, end):
            _move_row(sides, row_in(keys[position]), y, mass, copies, counting, 1)
            if position + 1 == len(keys) or rank_in(keys[position + 1]) != rank_in(keys[position]):
                offer(search, sides, classes, rank_in(keys[position]), best_sides)
