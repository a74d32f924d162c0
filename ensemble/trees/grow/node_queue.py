"""Applying the splits that the search chose, and queueing the children."""

import math

import numpy as np

from ensemble.core.arrays import Floats, Ints
from ensemble.core.ties import TIE
from ensemble.data.index import MAX_BINS, NUMERIC, Index
from ensemble.jit.decorators import device_function, inlined
from ensemble.trees.criteria.criterion import node_totals, quantize_node
from ensemble.trees.grow.nodes import add_node, mark
from ensemble.trees.split.candidates import left_is_heavier
from ensemble.trees.split.histogram import pays_to_bin
from ensemble.trees.split.numeric import pick_rows
from ensemble.trees.state import BATCH, LEFT, MISSING_SIDE, NONE, RIGHT, Growth, Record, rows_of, split_of
from ensemble.trees.structure import LABEL_LIST, LABEL_MASK, MASK_BITS, NUMERIC_TEST

_MOST_TAGS = 255
_LIGHT = 2.0**43
"""Below this fixed-point weight for each √row, rounding could sway a node's costs by a tenth of a tie."""


@inlined
def apply_split(index: Index, growth: Growth, node: int, labels: Ints) -> None:
    """Make the node's cheapest candidate its test, and give it children."""
    growing, progress, node_sums = growth.growing[node], growth.progress[0], growth.node_sums
    winner, cost, cost_before = NONE, np.inf, np.inf
    for position in range(progress.n_items):
        item = growth.items[position]
        if item.node == node and item.cost < cost and cost > growing.good_enough:
            winner, cost, cost_before = position, item.cost, min(cost, item.cost_before)
    if winner == NONE:
        _free_slot(growth, growing.slot)
        return
    if cost_before <= cost + TIE:  # An earlier candidate ties: search again, for the first that does.
        growing.good_enough = cost + TIE
        _push(growth, node)
        return
    item, sides, left = growth.items[winner], growth.best_sides[winner], progress.n_nodes
    for side in range(3 if item.missing == MISSING_SIDE else 2):
        add_node(growth, growing.start, growing.end, growing.depth + 1, growing.unit)
        for k in range(node_sums.shape[1]):
            node_sums[left + side, k] = (
                sides[side, k] if side != MISSING_SIDE else node_sums[node, k] - sides[LEFT, k] - sides[RIGHT, k]
            )
    growing.low, growing.subset_start, growing.subset_end = item.cut, item.subset_start, item.subset_end
    growth.tree.nodes[node], split = progress.n_splits, growth.tree.splits[progress.n_splits]
    progress.n_splits += 1
    split.column, split.first_child, split.saw_missing = item.column, left, item.missing != NONE
    if index.n_labels[item.column] == NUMERIC:
        is_left = left_is_heavier(node_totals(node_sums[left])[0], node_totals(node_sums[left + 1])[0])
        split.kind, split.threshold = NUMERIC_TEST, np.inf
        split.missing = item.missing if item.missing != NONE else LEFT if is_left else RIGHT
    else:
        split.missing = max(RIGHT, item.missing)
        _write_subset(split, growth.subsets[item.subset_start : item.subset_end], progress, labels)


@device_function
def _write_subset(split: Record, subset: Ints, progress: Record, labels: Ints) -> None:
    if subset[-1] < MASK_BITS:
        split.kind, split.threshold = LABEL_MASK, 0
        for label in subset:
            split.threshold += 1 << int(label)
        return
    split.kind, split.threshold, labels[progress.n_labels] = LABEL_LIST, progress.n_labels, len(subset)
    for at in range(len(subset)):
        labels[progress.n_labels + 1 + at] = subset[at]
    progress.n_labels += 1 + len(subset)


@inlined
def queue_children(growth: Growth, node: int, weight: Floats) -> None:
    """The larger child inherits its parent's histogram if it can, so that only the smaller one's rows are summed."""
    growing, left = growth.growing[node], np.int64(split_of(growth, node).first_child)
    rescaled = _rescale_light_children(growth, node, weight)
    if growing.depth + 1 == growth.limits[0].max_depth:
        _free_slot(growth, growing.slot)
        return
    smaller = left + (2 * growth.growing[left].end > growing.start + growing.end)
    larger = 2 * left + 1 - smaller
    if growing.tag and may_split(growth, larger):
        _tag_children(growth, growing.tag, smaller, larger)
    inherits = (
        growing.slot != NONE and not rescaled and may_split(growth, larger) and _pays_to_keep_bins(growth, larger)
    )
    if not inherits:
        _free_slot(growth, growing.slot)
    for child in (smaller, larger):
        if child == larger and inherits:
            _inherit(growth, node, smaller, larger)
        elif may_split(growth, child):
            queue(growth, child)


@inlined
def _rescale_light_children(growth: Growth, node: int, weight: Floats) -> bool:
    split, growing, rescaled = split_of(growth, node), growth.growing[node], False
    for child in range(np.int64(split.first_child), split.first_child + max(RIGHT, split.missing) + 1):
        (fixed_weight, n_channels), own = node_totals(growth.node_sums[child]), growth.growing[child]
        is_unlisted = own.depth == growth.limits[0].max_depth
        if is_unlisted:
            own.start, own.end = growing.start, growing.end
        rows = growth.rows[rows_of(own)]
        if n_channels > 1 and fixed_weight < _LIGHT * math.sqrt(len(rows)):
            leaf = ~growth.tree.nodes[child]
            size = pick_rows(growth.rows[rows_of(growing)], growth.leaves, leaf, rows) if is_unlisted else len(rows)
            own.unit = quantize_node(rows[:size], weight, growth.statistics, growth.node_sums[child])
            rescaled = True
    return rescaled


@inlined
def _tag_children(growth: Growth, tag: int, smaller: int, larger: int) -> None:
    progress, own = growth.progress[0], growth.growing[smaller]
    if progress.n_tags < _MOST_TAGS and (own.end - own.start) * MAX_BINS > len(growth.tags):
        own.tag = progress.n_tags = progress.n_tags + 1
    mark(growth.tags, growth.rows[rows_of(own)], own.tag)
    growth.growing[larger].tag = tag


@inlined
def _inherit(growth: Growth, parent: int, smaller: int, larger: int) -> None:
    """Whichever node does the subtracting goes on top, so that it is not searched after the other."""
    larger_sibling = growth.growing[larger]
    larger_sibling.slot, larger_sibling.parent, larger_sibling.sibling = growth.growing[parent].slot, parent, smaller
    if growth.growing[smaller].slot == NONE:
        larger_sibling.source = smaller
        _push(growth, larger)
    else:
        growth.growing[smaller].larger_sibling, growth.waiting[BATCH + growth.progress[0].n_waiting - 1] = (
            larger,
            larger,
        )
        _push(growth, smaller)


@inlined
def may_split(growth: Growth, node: int) -> bool:
    limits, growing = growth.limits[0], growth.growing[node]
    needed, count = max(limits.min_split, 2 * limits.min_leaf), 0
    if growing.depth == limits.max_depth or limits.n_columns == 0 or node_totals(growth.node_sums[node])[1] < 2:
        return False
    for row in growth.rows[rows_of(growing)][:needed]:
        count += growth.statistics.copies[row]
    return count >= needed


@inlined
def _pays_to_keep_bins(growth: Growth, node: int) -> bool:
    limits, growing = growth.limits[0], growth.growing[node]
    rows = growing.end - growing.start
    return limits.max_features >= limits.n_columns and pays_to_bin(
        rows, limits.mean_bins, node_totals(growth.node_sums[node])[1]
    )


@inlined
def queue(growth: Growth, node: int) -> None:
    progress = growth.progress[0]
    if progress.n_free_slots > 0 and _pays_to_keep_bins(growth, node):
        progress.n_free_slots -= 1
        growth.growing[node].slot, growth.growing[node].source = growth.free_slots[progress.n_free_slots], node
    _push(growth, node)


@inlined
def _push(growth: Growth, node: int) -> None:
    growth.waiting[BATCH + growth.progress[0].n_waiting] = node
    growth.progress[0].n_waiting += 1


@inlined
def _free_slot(growth: Growth, slot: int) -> None:
    if slot != NONE:
        growth.free_slots[growth.progress[0].n_free_slots] = slot
        growth.progress[0].n_free_slots += 1
