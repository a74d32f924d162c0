"""Turning a grown tree's ranks into thresholds, and its leaves' sums into weights and values."""

import numpy as np

from ensemble.core.arrays import Floats
from ensemble.core.ties import first_best
from ensemble.data.index import MISSING, ORDER, Index
from ensemble.data.table import Cells, cell_at
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import leaf_value, node_totals
from ensemble.trees.grow.nodes import mark
from ensemble.trees.state import MISSING_SIDE, Growth, is_split, rows_of, split_of
from ensemble.trees.structure import NUMERIC_TEST, Tree


@inlined
def finalize(index: Index, growth: Growth, cells: Cells) -> None:
    progress, tree, max_depth = growth.progress[0], growth.tree, growth.limits[0].max_depth
    for are_numbered in (True, False):  # Leaves are written in the order of their numbers.
        for node in range(progress.n_nodes):
            if not is_split(growth, node) and (growth.growing[node].depth == max_depth) == are_numbered:
                _finalize_leaf(growth, node, are_numbered)
    for node in range(progress.n_nodes):
        growing = growth.growing[node]
        if is_split(growth, node) and split_of(growth, node).kind == NUMERIC_TEST and growing.high != MISSING:
            split = split_of(growth, node)
            order, column = index.ranking[split.column, ORDER], split.column
            split.threshold = _between(
                cell_at(cells, order[growing.low], column), cell_at(cells, order[growing.high], column)
            )
    progress.n_entries = tree.leaf_values.start[progress.n_leaves]
    progress.total_weight = node_totals(growth.node_sums[0])[0] * growth.growing[0].unit


@inlined
def _finalize_leaf(growth: Growth, node: int, is_numbered: bool) -> None:
    """A leaf that has no number yet takes that of a recent one that is just like it, if there is one."""
    progress, growing, tree, sums = growth.progress[0], growth.growing[node], growth.tree, growth.node_sums
    leaf, fixed_weight = ~tree.nodes[node] if is_numbered else progress.n_leaves, node_totals(sums[node])[0]
    # Only a stump has empty branches. They answer as its third does, or else as its root.
    answering = node
    if not fixed_weight:
        answering = 1 + MISSING_SIDE if node_totals(sums[1 + MISSING_SIDE])[0] else 0
    leaf_value(sums[answering], growth.leaf_value)
    _write_leaf(tree, leaf, fixed_weight * growing.unit, growth.leaf_value)
    slot = _hash_of(tree, leaf) % len(growth.recent_leaves)
    recent = growth.recent_leaves[slot]
    if not is_numbered:
        leaf = recent if recent < leaf and _are_alike(tree, recent, leaf) else leaf
        tree.nodes[node], progress.n_leaves = ~leaf, max(progress.n_leaves, leaf + 1)
        mark(growth.leaves, growth.rows[rows_of(growing)], leaf)
    growth.recent_leaves[slot] = leaf


@device_function
def _write_leaf(tree: Tree, leaf: int, weight: float, value: Floats) -> None:
    start, outputs, values, _ = tree.leaf_values
    end = start[leaf]
    for k in range(len(value)):
        outputs[end], values[end] = k, value[k]
        end += value[k] != 0
    start[leaf + 1], tree.leaf_weights[leaf], tree.predictions[leaf] = end, weight, first_best(value)


@inlined
def _hash_of(tree: Tree, leaf: int) -> int:
    """Of its weight, its prediction and how many values it has."""
    start, weight_bits = tree.leaf_values.start, np.float64(tree.leaf_weights[leaf]).view(np.int64) >> 32
    return int(weight_bits) + 257 * int(tree.predictions[leaf]) + 65_537 * int(start[leaf + 1] - start[leaf])


@device_function
def _are_alike(tree: Tree, one: int, other: int) -> bool:
    start, outputs, values, _ = tree.leaf_values
    size = start[one + 1] - start[one]
    if tree.leaf_weights[one] != tree.leaf_weights[other] or size != start[other + 1] - start[other]:
        return False
    for at in range(size):
        mine, theirs = start[one] + at, start[other] + at
        if outputs[mine] != outputs[theirs] or values[mine] != values[theirs]:
            return False
    return True


@inlined
def _between(low: float, high: float) -> float:
    middle = (low + high) / 2 if abs(low + high) < np.inf else low / 2 + high / 2
    return middle if low <= middle < high else low
