"""Checking a tree. An ensemble may have a million, each of a few nodes, so the checks are compiled."""

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.data.schema import Schema
from ensemble.jit.decorators import device_function, kernel
from ensemble.storage.validation.requirements import require, require_numbers
from ensemble.trees.state import Record
from ensemble.trees.structure import LABEL_LIST, LABEL_MASK, MASK_BITS, MULTIWAY, NUMERIC_TEST, SPLIT, Tree

_FAULTS = (
    "",
    "a tree tests an unknown column",
    "a label is unknown",
    "a node's children are misplaced",
    "a tree's depth is wrong",
    "a leaf's values are misplaced",
    "a class is unknown",
    "a weight is negative",
)
_SOUND, _COLUMN, _LABEL, _CHILDREN, _DEPTH, _VALUES, _OUTPUT, _WEIGHT = range(len(_FAULTS))


def check_tree(tree: Tree, schema: Schema, n_outputs: int) -> None:
    (start, outputs, values, width), n_leaves = tree.leaf_values, len(tree.predictions)
    whole_numbers = (tree.nodes, tree.labels, start, outputs, tree.predictions)
    require(all(one.dtype == np.int32 and one.ndim == 1 for one in whole_numbers), "an array has the wrong shape")
    require(tree.splits.dtype == SPLIT and tree.splits.ndim == 1, "an array has the wrong shape")
    require(0 < n_leaves == len(start) - 1 <= len(tree.nodes) - len(tree.splits), "a tree has too few nodes")
    require(width == n_outputs and 0 < tree.total_weight < np.inf, "a tree has the wrong width, or no weight")
    require_numbers(values, len(outputs))
    require_numbers(tree.leaf_weights, n_leaves)
    depths = np.zeros(len(tree.splits), np.int64)
    fault = _fault_in_splits(tree.nodes, tree.splits, tree.labels, schema.label_start, n_leaves, tree.depth, depths)
    fault = fault or _fault_in_leaves(start, outputs, width, tree.predictions, tree.leaf_weights)
    require(fault == _SOUND, _FAULTS[fault])


@kernel
def _fault_in_splits(
    nodes: Ints, splits: Array, labels: Ints, label_start: Ints, n_leaves: int, depth: int, depths: Ints
) -> int:
    """`depths` starts as 0. A split's becomes that of its children, when its one parent is reached."""
    if nodes[0] >= min(1, len(splits)) or ~nodes[0] >= n_leaves or (len(splits) > 0 and nodes[0] < 0):
        return _CHILDREN
    deepest, first = 0, 1
    for number in range(len(splits)):
        split, own_depth = splits[number], depths[number] if number else 1
        end = np.int64(splits[number + 1].first_child) if number + 1 < len(splits) else len(nodes)
        if split.column >= len(label_start) - 1:
            return _COLUMN
        n_labels = label_start[split.column + 1] - label_start[split.column]
        if not _is_sound_test(split, labels, n_labels):
            return _LABEL
        n_branches = max(n_labels if split.kind == MULTIWAY else 2, np.int64(split.missing) + 1)
        is_placed = split.first_child == first and 2 <= n_branches == end - first and end <= len(nodes)
        if not is_placed or not own_depth or split.missing > (n_labels if split.kind == MULTIWAY else 2):
            return _CHILDREN
        for child in nodes[first:end]:
            if ~child >= n_leaves or (child >= 0 and (not number < child < len(splits) or depths[child] > 0)):
                return _CHILDREN
            if child >= 0:
                depths[child] = own_depth + 1
        deepest, first = max(deepest, own_depth), int(end)
    return _CHILDREN if first != len(nodes) else _DEPTH if deepest != depth else _SOUND


@device_function
def _is_sound_test(split: Record, labels: Ints, n_labels: int) -> bool:
    held = split.threshold
    if split.kind in (NUMERIC_TEST, MULTIWAY):
        return held == held and (n_labels == 0) == (split.kind == NUMERIC_TEST)
    if split.kind == LABEL_MASK:
        return 1 <= held < 2.0 ** min(n_labels, MASK_BITS)
    if split.kind != LABEL_LIST or not 0 <= held < len(labels) or not 0 < labels[int(held)] < len(labels) - int(held):
        return False
    previous = -1
    for label in labels[int(held) + 1 :][: labels[int(held)]]:
        if not previous < label < n_labels:
            return False
        previous = label
    return True


@kernel
def _fault_in_leaves(start: Ints, outputs: Ints, width: int, predictions: Ints, weights: Floats) -> int:
    if start[0] != 0 or start[-1] != len(outputs):
        return _VALUES
    for leaf in range(len(predictions)):
        if not start[leaf] <= start[leaf + 1] <= len(outputs):
            return _VALUES
        previous = -1
        for output in outputs[start[leaf] : start[leaf + 1]]:
            if not previous < output < width:
                return _OUTPUT
            previous = output
        if not 0 <= predictions[leaf] < width:
            return _OUTPUT
        if weights[leaf] < 0:
            return _WEIGHT
    return _SOUND
