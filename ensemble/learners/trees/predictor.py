"""Sending rows down trees. A block of rows takes each step together, so that no step waits on a branch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ensemble.core.arrays import Array, Floats, Ints
from ensemble.core.compiled import inlined, kernel, step
from ensemble.core.threads import spread_rows
from ensemble.data.table import Cells, Table
from ensemble.learners.trees.state import NONE, Record
from ensemble.learners.trees.tree import MASK_BITS, Tree
from ensemble.learners.trees.workspace import Workspaces

_BLOCK = 256
_DEEP = 7
"""Below this depth most rows have reached a leaf, and it pays to list those that have not."""


def leaves_of(tree: Tree, X: Table) -> Ints:
    """The leaf that each row reaches."""
    return _look_up(tree, X, np.empty(0, np.int32))


def predictions_of(tree: Tree, X: Table) -> Ints:
    """The class of the leaf that each row reaches."""
    return _look_up(tree, X, tree.nodes["prediction"].astype(np.int32))


def _look_up(tree: Tree, X: Table, answers: Ints) -> Ints:
    space = X.shared(Workspaces).current
    known = space.job.node_of if space is not None and space.last_tree is tree else answers[:0]
    found = np.empty(len(X), dtype=np.int32)

    def answer(run: slice) -> None:
        _answer_rows(tree.nodes, tree.labels, tree.depth, X.cells, X.rows[run], known, answers, _room(), found[run])

    spread_rows(answer, len(X), 0 if len(known) else 4 * tree.depth)
    return found


class Forest(NamedTuple):
    """Trees laid end to end, with what each leaf adds to the classes' scores."""

    nodes: Array
    labels: Ints
    extents: Ints
    """[tree]: where its nodes and its labels start, and its depth. A last entry closes the last tree."""
    votes: Floats
    """[node, class], or [node, 1] if each leaf votes for its prediction alone."""

    @classmethod
    def of(cls, trees: Sequence[Tree], votes: Sequence[Floats]) -> "Forest":
        extents = np.zeros((len(trees) + 1, 3), dtype=np.int64)
        extents[1:, :2] = np.cumsum([(len(tree.nodes), len(tree.labels)) for tree in trees], axis=0)
        extents[:-1, 2] = [tree.depth for tree in trees]
        nodes = np.frombuffer(bytearray().join(tree.nodes.data for tree in trees), dtype=trees[0].nodes.dtype)
        return cls(nodes, np.concatenate([tree.labels for tree in trees]), extents, np.concatenate(votes))

    def add_scores(self, X: Table, scores: Floats, start: int, end: int) -> None:
        """Add the votes of trees `start` to `end` to `scores[row, class]`."""
        forest = self._replace(extents=self.extents[start : end + 1]) if end - start < len(self.extents) - 1 else self
        spread_rows(
            lambda run: _add_scores(forest, X.cells, X.rows[run], _room(), scores[run]), len(X), 4 * (end - start)
        )


def _room() -> Ints:
    return np.empty((4, _BLOCK), dtype=np.uint32)


@kernel
def _answer_rows(
    nodes: Array,
    labels: Ints,
    depth: int,
    cells: Cells,
    rows: Ints,
    known: Ints,
    answers: Ints,
    room: Ints,
    out: Ints,
) -> None:
    """The grower has already placed the rows that it trained on: `known` has their leaves.

    `out` gets each row's leaf or, if there are `answers`, that leaf's.
    """
    at, unknown_rows, positions = room[0], room[2], room[3]
    for start in range(0, len(rows), _BLOCK):
        block, found, unknown = rows[start : start + _BLOCK], out[start : start + _BLOCK], 0
        lowest = 0
        for position in range(len(block)):
            found[position] = known[block[position]] if len(known) else NONE
            lowest = min(lowest, found[position])
        for position in range(len(block) if lowest == NONE else 0):
            unknown_rows[np.uint32(unknown)], positions[np.uint32(unknown)] = block[position], position
            unknown += found[position] == NONE
        _descend(nodes, labels, depth, cells, unknown_rows[:unknown], room)
        for position in range(unknown):
            found[positions[position]] = at[position]
        for position in range(len(block) if len(answers) else 0):
            found[position] = answers[np.uint32(found[position])]


@kernel
def _add_scores(forest: Forest, cells: Cells, rows: Ints, room: Ints, scores: Floats) -> None:
    at, extents, n_votes = room[0], forest.extents, forest.votes.shape[1]
    for start in range(0, len(rows), _BLOCK):
        block, totals = rows[start : start + _BLOCK], scores[start : start + _BLOCK]
        for tree in range(len(extents) - 1):
            nodes, votes = forest.nodes[extents[tree, 0] :], forest.votes[extents[tree, 0] :]
            _descend(
                nodes, forest.labels[extents[tree, 1] : extents[tree + 1, 1]], extents[tree, 2], cells, block, room
            )
            if n_votes == 1:
                for position in range(len(block)):
                    totals[position, np.uint32(nodes[at[position]].prediction)] += votes[at[position], 0]
            elif n_votes == 2:
                for position in range(len(block)):
                    totals[position, 0] += votes[at[position], 0]
                    totals[position, 1] += votes[at[position], 1]
            else:
                for position in range(len(block)):
                    for k in range(n_votes):
                        totals[position, k] += votes[at[position], k]


@step
def _descend(nodes: Array, labels: Ints, depth: int, cells: Cells, rows: Ints, room: Ints) -> None:
    """Leave in `room[0]` the leaf of each row."""
    at, moving = room[0], room[1]
    for position in range(len(rows)):
        at[position], moving[position] = 0, position
    for _ in range(min(depth, _DEEP)):
        if len(labels):
            for position, row in enumerate(rows):
                at[position] = _child(nodes[at[position]], labels, cells, row, True)
        else:
            for position, row in enumerate(rows):
                at[position] = _child(nodes[at[position]], labels, cells, row, False)
    n_moving = len(rows) if depth > _DEEP else 0
    while n_moving:
        still_moving = 0
        for position in moving[:n_moving]:
            child = _child(nodes[at[position]], labels, cells, rows[position], len(labels) > 0)
            moving[np.uint32(still_moving)] = position
            still_moving += child != at[position]
            at[position] = child
        n_moving = still_moving


@inlined
def _child(node: Record, labels: Ints, cells: Cells, row: int, may_be_nominal: bool) -> np.uint32:
    value = cells.flat[np.uint64(row * cells.row_step + node.column * cells.column_step)]
    goes_right = value > node.threshold
    if may_be_nominal:
        is_nominal = node.threshold != node.threshold
        label = int(value if is_nominal & (value == value) else 0.0)
        listed = node.label_mask >> min(label, MASK_BITS) & 1
        if label >= MASK_BITS:
            listed = _contains(labels[node.labels_start : node.labels_end], label)
        goes_right |= is_nominal & (listed == 0)
    return node.missing if value != value else np.uint32(node.left + goes_right)


@inlined
def _contains(ascending: Ints, label: int) -> bool:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < label else (low, middle)
    return low < len(ascending) and ascending[low] == label
