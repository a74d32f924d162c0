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
    return np.empty((3, BLOCK), dtype=np.int32)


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
    at, root = leaves[: len(rows)], routes.nodes[0]
    for position in range(len(at)):
        at[position] = root
    all_moving = root >= 0 and len(rows) > 0
    while all_moving and not routes.has_nominal:
        all_moving = _step_all(routes, cells, rows, at)
    n_moving = _list_moving(at, moving)
    while n_moving:
        n_moving = _step_listed(routes, cells, rows, moving[:n_moving], at)
    for position in range(len(at)):
        at[position] = ~at[position]


@device_function
def _step_all(routes: Routes, cells: Cells, rows: Ints, at: Ints) -> bool:
    """Move every row from its NUMERIC_TEST to a child. Return whether none has reached a leaf."""
    for position in range(len(rows)):
        at[position] = child_position(routes, False, at[position], cells, rows[position])
    signs = 0
    for position in range(len(rows)):  # Two short chains of loads overlap better than one long one.
        at[position] = child = routes.nodes[np.uint32(at[position])]
        signs |= child
    return signs >= 0


@device_function
def _list_moving(at: Ints, moving: Ints) -> int:
    """List the positions of the rows that are at a split, and return their number."""
    n_moving, highest = 0, -1
    for position in range(len(at)):
        highest = max(highest, at[position])
    if highest >= 0:
        for position in range(len(at)):
            moving[np.uint32(n_moving)] = position
            n_moving += at[position] >= 0
    return n_moving


@device_function
def _step_listed(routes: Routes, cells: Cells, rows: Ints, moving: Ints, at: Ints) -> int:
    """Move each listed row to a child, and keep in the list those that are still at a split."""
    if routes.has_nominal:
        return _step_each(routes, True, cells, rows, moving, at)
    return _step_each(routes, False, cells, rows, moving, at)  # It compiles to a loop that knows nothing of labels.


@inlined
def _step_each(routes: Routes, has_nominal: bool, cells: Cells, rows: Ints, moving: Ints, at: Ints) -> int:
    n_moving = 0
    for listed in range(len(moving)):
        position = np.uint32(moving[listed])
        at[position] = child = routes.nodes[child_position(routes, has_nominal, at[position], cells, rows[position])]
        moving[np.uint32(n_moving)] = position
        n_moving += child >= 0
    return n_moving


@inlined
def child_position(routes: Routes, has_nominal: bool, node: int, cells: Cells, row: int) -> np.uint32:
    """In `routes.nodes`."""
    split = routes.splits[np.uint32(node)]
    value = _value_at(cells, row, split.column)
    branch = branch_of(split, routes.labels, value) if has_nominal else np.int64(value > split.threshold)
    return np.uint32(split.first_child + (np.int64(split.missing) if value != value else branch))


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
