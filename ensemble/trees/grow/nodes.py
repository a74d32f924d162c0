"""A tree's nodes from start to finish: the root, each new leaf, and the fitted form."""

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.ties import first_best
from ensemble.data.index import MISSING, ORDER, Index
from ensemble.data.table import Cells, cell_at
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import leaf_value, load_rows, node_totals, quantize_root
from ensemble.trees.state import NONE, Growth, Record, TrainingRows, rows_of


@inlined
def init_root(growth: Growth, sample: TrainingRows, weight: Floats) -> bool:
    """Make the root from the rows that have weight. Fails if a repeated row has two targets."""
    progress = growth.progress[0]
    progress.n_nodes = progress.n_labels = progress.depth = progress.n_waiting = progress.n_batch = 0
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
    add_leaf(progress, growth.nodes[0], growth.growing[0], 0, size, 0, unit)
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


@device_function
def add_leaf(progress: Record, record: Record, growing: Record, start: int, end: int, depth: int, unit: float) -> None:
    record.threshold, record.left, record.missing = np.inf, progress.n_nodes, progress.n_nodes
    record.column = record.labels_start = record.labels_end = record.label_mask = record.saw_missing = 0
    growing.start, growing.end, growing.depth, growing.unit = start, end, depth, unit
    growing.slot = growing.source = growing.larger_sibling = growing.parent = growing.sibling = growing.squares = NONE
    growing.good_enough, growing.limit, growing.tag = -np.inf, np.inf, 0
    progress.n_nodes, progress.depth = progress.n_nodes + 1, max(progress.depth, depth)


@inlined
def finalize(index: Index, growth: Growth, cells: Cells) -> None:
    """Turn ranks into thresholds, and sums into weights and values."""
    node_sums = growth.node_sums
    for node in range(growth.progress[0].n_nodes):
        record, growing, fixed_weight = growth.nodes[node], growth.growing[node], node_totals(node_sums[node])[0]
        record.weight = fixed_weight * growing.unit
        # Only a stump has empty branches. They answer as its third does, or else as its root.
        answering = node if fixed_weight else 3 if node_totals(node_sums[3])[0] else 0
        leaf_value(node_sums[answering], growth.distribution[node])
        record.prediction = first_best(growth.distribution[node])
        if record.left == node and growing.depth < growth.limits[0].max_depth:
            mark(growth.leaves, growth.rows[rows_of(growing)], node)
        elif record.left != node and record.threshold == np.inf and growing.high != MISSING:
            order, column = index.ranking[record.column, ORDER], record.column
            low, high = cell_at(cells, order[growing.low], column), cell_at(cells, order[growing.high], column)
            record.threshold = _between(low, high)


@inlined
def _between(low: float, high: float) -> float:
    middle = (low + high) / 2 if abs(low + high) < np.inf else low / 2 + high / 2
    return middle if low <= middle < high else low
