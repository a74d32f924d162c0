"""Sending rows down trees. A block of rows takes each step together, so that no step waits on a branch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.compiled import inlined, kernel, step
from ensemble.core.threads import spread_rows
from ensemble.data.table import Cells, Table
from ensemble.learners.trees.state import NONE, Record
from ensemble.learners.trees.tree import MASK_BITS, NODE, Tree
from ensemble.learners.trees.workspace import Workspaces

_BLOCK = 256
_DEEP = 7
"""Below this depth most rows have reached a leaf, and it pays to list those that have not."""
_SMALL = 64
"""Up to this many nodes, it is quicker to put every test to every row, in vector registers, than to follow paths."""
_NONE_KNOWN = np.empty(0, np.int32)


def leaves_of(tree: Tree, X: Table) -> Ints:
    """The leaf that each row reaches. The grower has already placed the rows that it trained on."""
    grown, known, all_known = X.shared(Workspaces).last or (None, _NONE_KNOWN, False)
    if grown is not tree:
        known = _NONE_KNOWN
    elif all_known and X.is_whole:
        return known
    leaves = np.empty(len(X), dtype=np.int32)

    def find(run: slice) -> None:
        _find_leaves(tree.nodes, tree.labels, tree.depth, X.cells, X.rows[run], known, _room(), leaves[run])

    spread_rows(find, len(X), 0 if len(known) else 2 * tree.depth)
    return leaves


class Forest(NamedTuple):
    """Trees laid end to end, with what each leaf adds to the classes' scores."""

    nodes: Array
    labels: Ints
    extents: Ints
    """[tree]: where its nodes and its labels start, and its depth. A last entry closes the last tree."""
    votes: Floats
    """[node, class], or [node, 1] if each leaf votes for its prediction alone."""
    tested: Ints
    """The columns that small trees test."""
    place: Ints
    """[column]: its position in `tested`."""

    @classmethod
    def of(cls, trees: Sequence[Tree], votes: Sequence[Floats]) -> "Forest":
        extents = np.zeros((len(trees) + 1, 3), dtype=np.int64)
        extents[1:, :2] = np.cumsum([(len(tree.nodes), len(tree.labels)) for tree in trees], axis=0)
        extents[:-1, 2] = [tree.depth for tree in trees]
        nodes = np.frombuffer(bytearray().join(tree.nodes.view(np.uint8).data for tree in trees), NODE)
        sizes = np.diff(extents[:, 0])
        is_test = nodes["left"] != np.arange(len(nodes)) - np.repeat(extents[:-1, 0], sizes)
        tested = np.unique(nodes["column"][is_test & np.repeat(sizes <= _SMALL, sizes)]).astype(np.int64)
        place = np.searchsorted(tested, np.arange(tested.max(initial=0) + 1))
        return cls(nodes, np.concatenate([tree.labels for tree in trees]), extents, np.concatenate(votes), tested, place)

    def add_scores(self, X: Table, scores: Floats, start: int, end: int) -> None:
        """Add the votes of trees `start` to `end` to `scores[row, class]`."""
        forest = self
        if end - start < len(self.extents) - 1:  # Gathering columns pays only for many trees.
            forest = self._replace(extents=self.extents[start : end + 1], tested=self.tested[:0])

        def add(run: slice) -> None:
            rows = X.rows[run]
            block = np.empty((len(forest.tested) + scores.shape[1], min(_BLOCK, len(rows))))
            _add_scores(forest, X.cells, rows, _room(), block, scores[run])

        spread_rows(add, len(X), 2 * (end - start))


def _room() -> Ints:
    return np.empty((4, _BLOCK), dtype=np.uint32)


@kernel
def _find_leaves(nodes: Array, labels: Ints, depth: int, cells: Cells, rows: Ints, known: Ints, room: Ints, out: Ints) -> None:
    at, unknown_rows, positions = room[0], room[2], room[3]
    for start in range(0, len(rows), _BLOCK):
        block, found, unknown = rows[start : start + _BLOCK], out[start : start + _BLOCK], 0
        for position in range(len(block)):
            found[position] = leaf = known[block[position]] if len(known) else NONE
            unknown_rows[np.uint32(unknown)], positions[np.uint32(unknown)] = block[position], position
            unknown += leaf == NONE
        _descend(nodes, labels, depth, cells, unknown_rows[:unknown], room)
        for position in range(unknown):
            found[positions[position]] = at[position]


@kernel
def _add_scores(forest: Forest, cells: Cells, rows: Ints, room: Ints, block: Floats, scores: Floats) -> None:
    """`block` holds, for a block of rows, the tested columns and then each class's score."""
    extents, tested, totals = forest.extents, forest.tested, block[len(forest.tested) :]
    for start in range(0, len(rows), _BLOCK):
        own, at = rows[start : start + _BLOCK], room[0, : min(_BLOCK, len(rows) - start)]
        by_vectors = len(tested) > 0 and len(own) >= 16
        for column in range(len(tested) if by_vectors else 0):
            for position in range(len(own)):
                block[column, position] = _cell(cells, own[position], tested[column])
        for k in range(len(totals)):
            for position in range(len(own)):
                totals[k, position] = scores[start + position, k]
        for tree in range(len(extents) - 1):
            nodes, votes = forest.nodes[extents[tree, 0] : extents[tree + 1, 0]], forest.votes[extents[tree, 0] :]
            labels = forest.labels[extents[tree, 1] : extents[tree + 1, 1]]
            if by_vectors and len(nodes) <= _SMALL:
                _sweep(nodes, labels, block, forest.place, at)
            else:
                _descend(nodes, labels, extents[tree, 2], cells, own, room)
            _add_votes(nodes, votes, at, totals)
        for k in range(len(totals)):
            for position in range(len(own)):
                scores[start + position, k] = totals[k, position]


@step
def _add_votes(nodes: Array, votes: Floats, at: Ints, totals: Floats) -> None:
    if votes.shape[1] < len(totals):
        for position in range(len(at)):
            totals[nodes[at[position]].prediction, position] += votes[at[position], 0]
    elif len(nodes) <= 4:  # Choosing among three votes runs in vector registers, and looking them up does not.
        for k in range(len(totals)):
            first, second, third = votes[min(1, len(nodes) - 1), k], votes[min(2, len(nodes) - 1), k], votes[len(nodes) - 1, k]
            for position in range(len(at)):
                totals[k, position] += first if at[position] == 1 else second if at[position] == 2 else third
    else:
        for k in range(len(totals)):
            for position in range(len(at)):
                totals[k, position] += votes[at[position], k]


@step
def _sweep(nodes: Array, labels: Ints, columns: Floats, place: Ints, at: Ints) -> None:
    """Leave in `at` the leaf of each row. Children follow their parents, so one pass over the tests is enough."""
    for position in range(len(at)):
        at[position] = 0
    for number in range(len(nodes)):
        node, here = nodes[number], np.uint32(number)
        if node.left == here:
            continue
        values, threshold, left, missing = columns[place[node.column]], node.threshold, node.left, node.missing
        if threshold == threshold:
            for position in range(len(at)):
                child = _child(values[position], values[position] > threshold, left, missing)
                at[position] = child if at[position] == here else at[position]
        elif labels[node.labels_end - 1] < MASK_BITS:
            mask = node.label_mask
            for position in range(len(at)):
                child = _child(values[position], not _in_mask(mask, values[position]), left, missing)
                at[position] = child if at[position] == here else at[position]
        else:
            for position in range(len(at)):
                if at[position] == here:
                    at[position] = _child(values[position], _goes_right(node, labels, values[position]), left, missing)


@step
def _descend(nodes: Array, labels: Ints, depth: int, cells: Cells, rows: Ints, room: Ints) -> None:
    """Leave in `room[0]` the leaf of each row."""
    at, moving = room[0], room[1]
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
    value = _cell(cells, row, node.column)
    return _child(value, _goes_right(node, labels, value) if len(labels) else value > node.threshold, node.left, node.missing)


@inlined
def _cell(cells: Cells, row: int, column: int) -> float:
    return cells.flat[np.uint64(row * cells.row_step + column * cells.column_step)]


@inlined
def _child(value: float, goes_right: bool, left: int, missing: int) -> np.uint32:
    return np.uint32(missing if value != value else left + goes_right)


@inlined
def _goes_right(node: Record, labels: Ints, value: float) -> bool:
    is_nominal = node.threshold != node.threshold
    if is_nominal & (value >= MASK_BITS):
        return not _contains(labels[node.labels_start : node.labels_end], int(value))
    return (value > node.threshold) | (is_nominal & (not _in_mask(node.label_mask, value)))


@inlined
def _in_mask(mask: int, label: float) -> bool:
    return mask >> (np.int32(abs(label) if abs(label) < MASK_BITS else MASK_BITS)) & 1 != 0


@inlined
def _contains(ascending: Ints, label: int) -> bool:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < label else (low, middle)
    return low < len(ascending) and ascending[low] == label
