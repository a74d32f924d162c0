"""Making nodes: the root, and each new child."""

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import load_rows, quantize_root
from ensemble.trees.state import NONE, Growth, TrainingRows


@inlined
def init_root(growth: Growth, sample: TrainingRows, weight: Floats) -> bool:
    """Make the root from the rows that have weight. Fails if a repeated row has two targets."""
    progress = growth.progress[0]
    progress.n_nodes = progress.n_splits = progress.n_labels = progress.n_leaves = progress.depth = 0
    progress.n_waiting = progress.n_batch = 0
    progress.n_free_slots = len(growth.free_slots)
    for position in range(len(growth.free_slots)):
        growth.free_slots[position] = len(growth.histograms) - 1 - position
    for slot in range(len(growth.refined)):
        for column in range(growth.refined.shape[1]):
            growth.refined[slot, column] = NONE
    if not load_rows(sample, growth.statistics, growth.spread_weight):
        return False
    unit = quantize_root(weight, sample.total_weight, growth.statistics, growth.node_sums[0])
    size = _list_rows(weight, growth.tags, growth.rows[0])
    growth.node_sums[0, -1] = 0
    if growth.limits[0].min_leaf > 1:
        for row in growth.rows[0, :size]:
            growth.node_sums[0, -1] += growth.statistics.copies[row]
    if size < len(weight):
        for at in range(len(weight)):
            growth.leaves[at] = NONE
    add_node(growth, 0, size, 0, unit)
    progress.n_rows, progress.n_tags, growth.growing[0].tag = size, 1, 1
    return True


@device_function
def _list_rows(weight: Floats, tags: Ints, rows: Ints) -> int:
    """Tag the rows that have weight, list them first, and return their number."""
    size = listed = 0
    for row in range(len(weight)):
        tags[row], rows[row] = weight[row] > 0, row
        size += weight[row] > 0
    if size < len(weight):
        for row in range(len(weight)):
            place(rows, row, row, listed)
            listed += tags[row]
    return size


@inlined
def place(target: Ints, row: int, n_placed: int, n_in_front: int) -> None:
    """Fill `target` from the front and from the back. The caller counts the front, and writing both spares a branch."""
    target[np.uint64(n_in_front)] = target[np.uint64(len(target) - 1 - n_placed + n_in_front)] = row


@device_function
def mark(marks: Ints, rows: Ints, value: int) -> None:
    for position in range(len(rows)):
        marks[rows[position]] = value


@inlined
def add_node(growth: Growth, start: int, end: int, depth: int, unit: float) -> None:
    """A node at the greatest depth is numbered as a leaf at once, so that partitioning can mark its rows."""
    progress = growth.progress[0]
    growing = growth.growing[progress.n_nodes]
    growing.start, growing.end, growing.depth, growing.unit = start, end, depth, unit
    growing.slot = growing.source = growing.larger_sibling = growing.parent = growing.sibling = growing.squares = NONE
    growing.good_enough, growing.limit, growing.tag = -np.inf, np.inf, 0
    growth.tree.nodes[progress.n_nodes] = ~progress.n_leaves
    progress.n_leaves += depth == growth.limits[0].max_depth
    progress.n_nodes, progress.depth = progress.n_nodes + 1, max(progress.depth, depth)
