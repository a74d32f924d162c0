"""Sending rows down trees. A block of rows takes each step together, so that no step waits on a branch."""

import numpy as np

from ensemble.core.arrays import Array, Ints
from ensemble.data.index import MISSING
from ensemble.data.table import Cells, Table, cell_at
from ensemble.jit.decorators import device_function, inlined, kernel
from ensemble.jit.threads import spread_rows
from ensemble.trees.state import Record
from ensemble.trees.structure import MASK_BITS, Tree

BLOCK = 256
_DEEP = 7
"""Below this depth most rows have reached a leaf, and it pays to list those that have not."""


def find_leaves(tree: Tree, X: Table) -> Ints:
    leaves = np.empty(len(X), dtype=np.int32)

    def find(run: slice) -> None:
        _find_leaves(tree.nodes, tree.labels, tree.depth, X.cells, X.rows[run], traversal_buffer(), leaves[run])

    spread_rows(find, len(X), 2 * tree.depth)
    return leaves


def traversal_buffer() -> Ints:
    return np.empty((2, BLOCK), dtype=np.uint32)


@kernel
def _find_leaves(nodes: Array, labels: Ints, depth: int, cells: Cells, rows: Ints, buffer: Ints, leaves: Ints) -> None:
    for start in range(0, len(rows), BLOCK):
        found = leaves[start : start + BLOCK]
        traverse(nodes, labels, depth, cells, rows[start : start + BLOCK], buffer)
        for position in range(len(found)):
            found[position] = buffer[0, position]


@device_function
def traverse(nodes: Array, labels: Ints, depth: int, cells: Cells, rows: Ints, buffer: Ints) -> None:
    """Leave in `buffer[0]` the leaf of each row."""
    at, moving = buffer[0], buffer[1]
    for position in range(len(rows)):
        at[position], moving[position] = 0, position
    for _ in range(min(depth, _DEEP)):
        for position in range(len(rows)):
            at[position] = _step_down(nodes[at[position]], labels, cells, rows[position])
    n_moving = len(rows) if depth > _DEEP else 0
    while n_moving:
        still_moving = 0
        for position in moving[:n_moving]:
            child = _step_down(nodes[at[position]], labels, cells, rows[position])
            moving[np.uint32(still_moving)] = position
            still_moving += child != at[position]
            at[position] = child
        n_moving = still_moving


@inlined
def _step_down(node: Record, labels: Ints, cells: Cells, row: int) -> np.uint32:
    value = _value_at(cells, row, node.column)
    goes_right = _goes_right(node, labels, value) if len(labels) else value > node.threshold
    return np.uint32(node.missing if value != value else node.left + goes_right)


@inlined
def _value_at(cells: Cells, row: int, column: int) -> float:
    """The cells may be ranks instead of values."""
    cell = cell_at(cells, row, column)
    return np.nan if cells.flat.itemsize == 4 and cell == MISSING else np.float64(cell)


@inlined
def _goes_right(node: Record, labels: Ints, value: float) -> bool:
    is_nominal = node.threshold != node.threshold
    if is_nominal & (value >= MASK_BITS):
        return not contains(labels[node.labels_start : node.labels_end], int(value))
    return (value > node.threshold) | (
        is_nominal & (not in_mask(node.label_mask, int(value if 0 <= value < MASK_BITS else 0.0)))
    )


@inlined
def in_mask(mask: int, label: int) -> bool:
    return mask >> min(label, MASK_BITS) & 1 != 0


@inlined
def contains(ascending: Ints, label: int) -> bool:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < label else (low, middle)
    return low < len(ascending) and ascending[low] == label
