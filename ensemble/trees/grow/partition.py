"""Partitioning a node's rows among its children. Each item takes a stretch of them."""

import numpy as np

from ensemble.core.arrays import Int, Ints
from ensemble.data.index import MISSING, RANK, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.grow.nodes import place
from ensemble.trees.state import LEFT, RIGHT, Buffers, Growth, Record, split_of
from ensemble.trees.structure import NUMERIC_TEST


@inlined
def partition_rows(index: Index, growth: Growth, buffers: Buffers, item: Record) -> None:
    """Children at the greatest depth need no lists of rows, so theirs are only marked in `Growth.leaves`."""
    growing, test, sides = growth.growing[item.node], split_of(growth, item.node), buffers.side_of_label
    first_leaf = ~growth.tree.nodes[test.first_child]
    rank, stretch = index.ranking[test.column, RANK], slice(item.first_row, item.end_row)
    rows, target = growth.rows[growing.depth & 1, stretch], growth.rows[1 - (growing.depth & 1), stretch]
    is_last, n_left, gap = growing.depth + 1 == growth.limits[0].max_depth, 0, MISSING
    if test.kind != NUMERIC_TEST:
        subset = growth.subsets[growing.subset_start : growing.subset_end]
        for label in subset:
            sides[label] = LEFT
        sides[-1] = test.missing
        if is_last:
            _mark_by_label(first_leaf, sides, rank, rows, growth.leaves)
        else:
            n_left = _partition_by_label(sides, rank, rows, target)
        for label in subset:
            sides[label] = RIGHT
    elif not is_last:
        n_left, gap = _partition_by_rank(growing.low, test.missing == LEFT, rank, rows, target)
    elif item.node == 0 and growing.end == len(rank):
        gap = _mark_all_by_rank(
            first_leaf, first_leaf + test.missing, growing.low, rank[stretch], growth.leaves[stretch]
        )
    else:
        gap = _mark_by_rank(first_leaf, first_leaf + test.missing, growing.low, rank, rows, growth.leaves)
    item.n_left, item.high = n_left, min(growing.low + 1 + gap, MISSING)


@inlined
def join_partitions(growth: Growth, node: int) -> None:
    """Bring the left rows of all the node's items to the front, and so give each child its place."""
    growing, left = growth.growing[node], np.int64(split_of(growth, node).first_child)
    rows, middle, growing.high = growth.rows[1 - (growing.depth & 1)], growing.start, MISSING
    for position in range(growth.progress[0].n_items):
        item = growth.items[position]
        if item.node == node:
            count, end = min(item.n_left, item.first_row - middle), item.first_row + item.n_left
            _swap(rows[middle : middle + count], rows[end - count : end])
            middle, growing.high = middle + item.n_left, min(growing.high, item.high)
    growth.growing[left].end = growth.growing[left + 1].start = middle


@device_function
def _swap(some: Ints, others: Ints) -> None:
    for at in range(len(some)):
        some[at], others[at] = others[at], some[at]


@inlined
def _gap(rank: int, cut: int) -> np.uint32:
    """How many ranks lie between the cut and this one. Those up to the cut wrap round to beyond a missing value's."""
    return np.uint32(rank - cut - 1)


@device_function
def _partition_by_rank(cut: int, missing_go_left: bool, rank: Ints, rows: Ints, target: Ints) -> tuple[int, int]:
    """Return how many rows went left, and the least gap."""
    n_left: Int = 0
    least, last_on_right = np.uint32(MISSING), _gap(MISSING - missing_go_left, cut)
    for at in range(len(rows)):
        row = rows[at]
        gap = _gap(rank[row], cut)
        place(target, row, at, n_left)
        n_left, least = n_left + np.int64(gap > last_on_right), min(least, gap)
    return n_left, int(least)


@device_function
def _partition_by_label(sides: Ints, rank: Ints, rows: Ints, target: Ints) -> int:
    n_left = 0
    for at in range(len(rows)):
        row = rows[at]
        side = _side_of(rank[row], sides)
        place(target, row, at, n_left)
        n_left += side == LEFT
    return n_left


@device_function
def _mark_by_rank(left: int, missing: int, cut: int, rank: Ints, rows: Ints, leaves: Ints) -> int:
    least = np.uint32(MISSING)
    for at in range(len(rows)):
        own = rank[rows[at]]
        leaves[rows[at]], least = _child(own, cut, left, missing), min(least, _gap(own, cut))
    return int(least)


@device_function
def _mark_all_by_rank(left: int, missing: int, cut: int, rank: Ints, leaves: Ints) -> int:
    """The same for neighbouring rows, which runs in vector registers."""
    least = np.uint32(MISSING)
    for row in range(len(rank)):
        own = rank[row]
        leaves[row], least = _child(own, cut, left, missing), min(least, _gap(own, cut))
    return int(least)


@device_function
def _mark_by_label(left: int, sides: Ints, rank: Ints, rows: Ints, leaves: Ints) -> None:
    for at in range(len(rows)):
        leaves[rows[at]] = left + _side_of(rank[rows[at]], sides)


@inlined
def _child(rank: int, cut: int, left: int, missing: int) -> np.int32:
    return np.int32(missing if rank == MISSING else left + (np.uint32(rank) > np.uint32(cut)))


@inlined
def _side_of(label: int, sides: Ints) -> int:
    return sides[np.uint32(min(label, len(sides) - 1))]
