"""Finding rows' leaves. A block of rows takes each step together, so that no step waits on a branch."""

from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Ints
from ensemble.data.index import MISSING
from ensemble.data.table import Cells, Table, cell_at
from ensemble.jit.decorators import device_function, inlined, kernel, monomorphic
from ensemble.jit.threads import spread_rows
from ensemble.trees.state import Record
from ensemble.trees.structure import LABEL_LIST, LABEL_MASK, MASK_BITS, MULTIWAY, Tree

BLOCK = 256


class Routes(NamedTuple):
    """What traversal needs of a `Tree`."""

    nodes: Ints
    splits: Array
    labels: Ints
    has_nominal: bool
    """False only if every split is a NUMERIC_TEST."""


def find_leaves(tree: Tree, X: Table) -> Ints:
    routes, leaves = (tree.nodes, tree.splits, tree.labels, bool(X.schema.nominal)), np.empty(len(X), dtype=np.int32)

    def find(run: slice) -> None:
        _find_leaves(*routes, X.cells, X.rows[run], traversal_buffer(), leaves[run])

    spread_rows(find, len(X), 2 * tree.depth)
    return leaves


def traversal_buffer() -> Ints:
    return np.empty((2, BLOCK), dtype=np.int32)


@monomorphic
@kernel
def _find_leaves(
    nodes: Ints, splits: Array, labels: Ints, has_nominal: bool, cells: Cells, rows: Ints, buffer: Ints, leaves: Ints
) -> None:
    for start in range(0, len(rows), BLOCK):
        block = slice(start, start + BLOCK)
        traverse(Routes(nodes, splits, labels, has_nominal), cells, rows[block], buffer[1], leaves[block])


@device_function
def traverse(routes: Routes, cells: Cells, rows: Ints, moving: Ints, leaves: Ints) -> None:
    """Until a row is at its leaf, it is listed in `moving`, and `leaves` has `~split` for it."""
    nodes, splits, labels, has_nominal = routes
    root = nodes[0]
    for position in range(len(rows)):
        leaves[position] = ~root
    if root < 0:
        return
    if has_nominal:
        _traverse(routes, cells, rows, moving, leaves)
    else:  # The constant compiles to a loop that knows nothing of labels, and is twice as fast.
        _traverse(Routes(nodes, splits, labels, False), cells, rows, moving, leaves)


@inlined
def _traverse(routes: Routes, cells: Cells, rows: Ints, moving: Ints, leaves: Ints) -> None:
    n_moving = len(rows)
    while n_moving == len(rows) > 0:  # While all are moving, they need no list.
        n_moving = 0
        for position in range(len(rows)):
            child = child_of(routes, ~leaves[position], cells, rows[position])
            leaves[position], n_moving = ~child, n_moving + (child >= 0)
    if n_moving:
        n_moving = 0
        for position in range(len(rows)):
            moving[np.uint32(n_moving)] = position
            n_moving += leaves[position] < 0
    while n_moving:
        listed, n_moving = moving[:n_moving], 0
        for at in range(len(listed)):
            own = np.uint32(listed[at])
            child = child_of(routes, ~leaves[own], cells, rows[own])
            leaves[own], moving[np.uint32(n_moving)] = ~child, own
            n_moving += child >= 0


@inlined
def child_of(routes: Routes, node: int, cells: Cells, row: int) -> int:
    split = routes.splits[np.uint32(node)]
    value = _value_at(cells, row, split.column)
    branch = branch_of(split, routes.labels, value) if routes.has_nominal else np.int64(value > split.threshold)
    return routes.nodes[np.uint32(split.first_child + (np.int64(split.missing) if value != value else branch))]


@inlined
def _value_at(cells: Cells, row: int, column: int) -> float:
    """The cells may be ranks instead of values."""
    cell = cell_at(cells, row, column)
    return np.nan if not isinstance(cell, float) and cell == MISSING else np.float64(cell)


@inlined
def branch_of(split: Record, labels: Ints, value: float) -> np.int64:
    """For a value that is not missing."""
    if split.kind >= LABEL_LIST and value == value:
        return np.int64(value if split.kind == MULTIWAY else not _is_listed(labels[int(split.threshold) :], int(value)))
    is_mask = split.kind == LABEL_MASK
    mask, label = int(split.threshold if is_mask else 0.0), int(value if 0 <= value < MASK_BITS else MASK_BITS)
    return np.int64((is_mask & (not in_mask(mask, label))) | ((not is_mask) & (value > split.threshold)))


@inlined
def in_mask(mask: int, label: int) -> bool:
    return mask >> min(label, MASK_BITS) & 1 != 0


@inlined
def _is_listed(counted: Ints, label: int) -> bool:
    low, high = 1, 1 + counted[0]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if counted[middle] < label else (low, middle)
    return low <= counted[0] and counted[low] == label
