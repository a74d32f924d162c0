"""A tree's nodes from start to finish: the root, each new leaf, and the fitted form."""

import math

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.ties import first_best
from ensemble.data.index import MISSING, ORDER, Index
from ensemble.data.table import Cells
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.state import NONE, Growth, Record, RowStatistics, TrainingRows, rows_of

_FEW_CLASSES = 4


@inlined
def init_root(growth: Growth, sample: TrainingRows, weight: Floats) -> bool:
    """Make the root from the rows that have weight. Fails if a repeated row has two classes."""
    progress = growth.progress[0]
    progress.n_nodes = progress.n_labels = progress.depth = progress.n_waiting = progress.n_batch = 0
    progress.n_free_slots = len(growth.free_slots)
    for position in range(len(growth.free_slots)):
        growth.free_slots[position] = len(growth.histograms) - 1 - position
    for slot in range(len(growth.refined)):
        for column in range(growth.refined.shape[1]):
            growth.refined[slot, column] = NONE
    if not _lay_out(sample, growth.statistics, growth.spread_weight):
        return False
    per_weight = _fixed_per_weight(sample.total_weight)
    size = _weigh_root(weight, per_weight, growth.statistics, growth.tags, growth.rows[0], growth.node_sums[0])
    growth.node_sums[0, -1] = 0
    if growth.limits[0].min_leaf > 1:
        for row in growth.rows[0, :size]:
            growth.node_sums[0, -1] += growth.statistics.copies[row]
    if size < len(weight):
        for at in range(len(weight)):
            growth.leaves[at] = NONE
    add_leaf(progress, growth.nodes[0], growth.growing[0], 0, size, 0, 1 / per_weight)
    progress.n_rows, progress.n_tags, growth.growing[0].tag = size, 1, 1
    return True


@device_function
def _lay_out(sample: TrainingRows, statistics: RowStatistics, weight: Floats) -> bool:
    """Lay a view's classes and weights over the whole table."""
    y, copies, conflicts = statistics.y, statistics.copies, 0
    if len(sample.rows) == 0:
        differing = 0
        for row in range(len(y)):  # Writing what is there already would take it out of the other cores' caches.
            differing |= (y[row] ^ sample.y[row]) | (copies[row] ^ 1)
        if differing:
            for row in range(len(y)):
                y[row], copies[row] = sample.y[row], 1
        return True
    for row in range(len(y)):
        weight[row] = copies[row] = 0
    for position in range(len(sample.rows)):
        row, counts = sample.rows[position], sample.weight[position] > 0
        conflicts += counts & (copies[row] > 0) & (y[row] != sample.y[position])
        y[row] = sample.y[position] if counts else y[row]
        weight[row] += sample.weight[position]
        copies[row] += counts
    return conflicts == 0


@device_function
def _weigh_root(
    weight: Floats, per_weight: float, statistics: RowStatistics, tags: Ints, rows: Ints, sums: Ints
) -> int:
    """Fill the masses, the tags and the root's tally, list the rows that have weight first, and return their number."""
    y, fixed_weight, size, unclaimed = statistics.y, statistics.fixed_weight, 0, 0
    for row in range(len(weight)):
        present = weight[row] > 0
        fixed_weight[row], tags[row], rows[row] = _to_fixed(weight[row], per_weight) * present, present, row
        size, unclaimed = size + present, unclaimed + fixed_weight[row]
    listed = 0
    if size < len(weight):
        for row in range(len(weight)):
            place(rows, row, row, listed)
            listed += tags[row]
    if len(sums) - 1 <= _FEW_CLASSES:  # A pass for each of them runs in vector registers.
        for k in range(1, len(sums) - 1):
            total = 0
            for row in range(len(weight)):
                total += fixed_weight[row] if y[row] == k else 0
            sums[k], unclaimed = total, unclaimed - total
        sums[0] = unclaimed
    else:
        for k in range(len(sums) - 1):
            sums[k] = 0
        for row in rows[:size]:
            sums[y[row]] += fixed_weight[row]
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
def _fixed_per_weight(total_weight: float) -> float:
    """A power of 2, which keeps whole weights exact."""
    return math.ldexp(1.0, min(62 - math.frexp(total_weight)[1], 1000))


@inlined
def _to_fixed(weight: float, per_weight: float) -> int:
    return max(1, int(weight * per_weight + 0.5))


@device_function
def rescale(growing: Record, rows: Ints, weight: Floats, statistics: RowStatistics, sums: Ints) -> None:
    """Give a light node, whose masses have few digits, a finer unit."""
    heaviest, parts = 0.0, 0
    for row in rows:
        heaviest = max(heaviest, weight[row])
    for row in rows:  # A sum of whole numbers does not depend on the order of the rows, as that does on the threads.
        parts += 1 + int(weight[row] / heaviest * 2**30)
    per_weight = _fixed_per_weight(parts / 2**30 * heaviest)
    growing.unit = 1 / per_weight
    for k in range(len(sums) - 1):
        sums[k] = 0
    for row in rows:
        statistics.fixed_weight[row] = _to_fixed(weight[row], per_weight)
        sums[statistics.y[row]] += statistics.fixed_weight[row]


@device_function
def add_leaf(progress: Record, record: Record, growing: Record, start: int, end: int, depth: int, unit: float) -> None:
    record.threshold, record.left, record.missing = np.inf, progress.n_nodes, progress.n_nodes
    record.column = record.labels_start = record.labels_end = record.label_mask = record.saw_missing = 0
    growing.start, growing.end, growing.depth, growing.unit = start, end, depth, unit
    growing.slot = growing.source = growing.larger_sibling = growing.parent = growing.sibling = growing.squares = NONE
    growing.good_enough, growing.limit, growing.tag = -np.inf, np.inf, 0
    progress.n_nodes, progress.depth = progress.n_nodes + 1, max(progress.depth, depth)


@device_function
def node_totals(sums: Ints) -> tuple[int, int]:
    """A node's mass, and how many classes it has."""
    fixed_weight = classes = 0
    for k in range(len(sums) - 1):
        fixed_weight += sums[k]
        classes += sums[k] > 0
    return fixed_weight, classes


@inlined
def finalize(index: Index, growth: Growth, cells: Cells) -> None:
    """Turn ranks into thresholds, and masses into weights and probabilities."""
    node_sums = growth.node_sums
    for node in range(growth.progress[0].n_nodes):
        record, growing, fixed_weight = growth.nodes[node], growth.growing[node], node_totals(node_sums[node])[0]
        record.weight = fixed_weight * growing.unit
        # Only a stump has empty branches. They answer as its third does, or else as its root.
        sums = node_sums[node if fixed_weight else 3 if node_totals(node_sums[3])[0] else 0]
        fixed_weight = fixed_weight or node_totals(sums)[0]
        for k in range(len(sums) - 1):
            growth.distribution[node, k] = sums[k] / fixed_weight
        record.prediction = first_best(growth.distribution[node])
        if record.left == node and growing.depth < growth.limits[0].max_depth:
            mark(growth.leaves, growth.rows[rows_of(growing)], node)
        elif record.left != node and record.threshold == np.inf and growing.high != MISSING:
            order, values = index.ranking[record.column, ORDER], cells.flat[record.column * cells.column_step :]
            record.threshold = _between(
                values[order[growing.low] * cells.row_step], values[order[growing.high] * cells.row_step]
            )


@inlined
def _between(low: float, high: float) -> float:
    middle = (low + high) / 2 if abs(low + high) < np.inf else low / 2 + high / 2
    return middle if low <= middle < high else low
